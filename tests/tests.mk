# The programs that tests/run drives.

NVCC ?= nvcc
NVCCFLAGS ?= -O2 -arch=native

LINK_PROGRAM = $(call step,LD) $(LINK) -o $@ $^ -ldl
LINK_SHARED = $(LINK_PROGRAM) -shared -Wl,-Bsymbolic-functions
COMPILE_CUDA = $(call step,NVCC) $(NVCC) $(NVCCFLAGS) -I. $< -o $@

T := $(BUILD)/tests
SIM := $(BUILD)/sim/libcuda.so.1
SUPPORT := $(call objects,tests/support/*.c)
CHECK := $(call objects,tests/support/check.c)
HARNESS := $(call objects,$(addprefix tests/contract/,main.c helpers.c importer.c)) $(SUPPORT)
UNIT := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))

.PHONY: test test-slow test-gpu sim-programs case-programs hook-programs gpu-programs fuzz-programs \
	symbols-programs top-programs

# The suites build what they need. Those with the longest checks come first.
RUN_SUITES = MAKE="$(MAKE)" CC="$(CC)" exec tests/run $(BUILD)

test:
	+@$(RUN_SUITES) $(or $(SUITES),tune python top plot profile pytorch contract command released \
		traces reclaim staging modes stress hooks unit settings policy reports faults stacks leaks automation \
		kinds sizes suppressions headers api compare messages runner layers bench)

test-slow:
	+@$(RUN_SUITES) $(or $(SUITES),symbols wheel fuzz sanitizers install aarch64 pytorch-wheel)

test-gpu: gpu-programs
	@exec tests/run $(BUILD) $(or $(SUITES),gpu-contract gpu-reclaim gpu-modes gpu-programs \
		gpu-faults gpu-leaks gpu-profile gpu-tensors gpu-frameworks gpu-ucx gpu-command gpu-stress \
		gpu-exits)

hook-programs: $(LIBRARY) $(SIM) $(BUILD)/sim-11.8/libcuda.so.1 \
	$(addprefix $(T)/hooks/,routes linked bystander unwinding plugin.so neighbour.so \
	neighbour-dlsym.so stand_in.so beneath.so libucm.so global_dlsym.so deep_neighbour.so opener \
	consumer.so consumer-relro.so consumer-owner.so variables_user variables_user.so)

case-programs: $(LIBRARY) $(COMMAND) $(SIM) $(BUILD)/sim/libnvidia-ml.so.1 $(UNIT) $(T)/steps \
	$(addprefix $(T)/,contract pooled reclaim staging idle_host.so modes api stress copy_stress profile/planted)

sim-programs: hook-programs case-programs $(BUILD)/sim-12.0/libcuda.so.1 $(T)/steps $(T)/traces/churn \
	$(T)/command/interrupted_report $(T)/sizes $(T)/leaks/kinds $(T)/profile/service \
	$(T)/reports/copier $(BUILD)/sim/libnvidia-ml.so.1

gpu-programs: hook-programs $(COMMAND) $(BUILD)/bench/demo \
	$(addprefix $(T)/,contract reclaim modes api steps stress copy_stress) \
	$(addprefix $(T)/,traces/churn leaks/kinds profile/planted profile/service reports/copier) \
	$(addprefix $(T)/gpu/,runtime-static runtime-shared runtime-per-thread runtime12 libraries \
	exit leaks service bugs starved ucx)

# initial-exec: a dlopen()ed library's thread-locals are otherwise on the heap, where glibc frees
# them from another thread under a lock that TSan cannot see, which it reports as a race.
$(call objects,tests/sim/*.c): COMPILE += -fvisibility=hidden -ftls-model=initial-exec
$(SIM): $(call objects,tests/sim/*.c)
	$(LINK_SHARED) -Wl,-soname,libcuda.so.1
$(BUILD)/sim/libnvidia-ml.so.1: $(call objects,tests/sim/nvml/*.c)
	$(LINK_SHARED)
$(BUILD)/sim-%/libcuda.so.1: $(call objects,tests/sim/*.c)
	$(LINK_SHARED) -Wl,-soname,libcuda.so.1,--version-script=tests/sim/driver-$*.map

$(call objects,tests/unit/*.c): | $(DEPS)/cmocka.found
$(UNIT): $(BUILD)/%: $(BUILD)/obj/%.o $(VERB_OBJECTS)
	$(LINK_PROGRAM) $(VERB_LIBRARIES) -Wl,-rpath,$(abspath $(DEPS)/lib) -lcmocka

$(T)/contract: $(call objects,tests/contract/*.c) $(SUPPORT)
	$(LINK_PROGRAM)
# An optimiser would merge the call sites that make its stacks differ.
$(BUILD)/obj/tests/pooled/service.o: COMPILE += -O0
$(T)/pooled: $(call objects,tests/pooled/*.c) $(HARNESS)
	$(LINK_PROGRAM) -lrt
$(T)/reclaim: $(call objects,tests/reclaim/*.c) $(HARNESS)
	$(LINK_PROGRAM)
$(T)/staging: $(call objects,tests/staging/*.c) $(HARNESS)
	$(LINK_PROGRAM)
$(T)/idle_host.so: $(BUILD)/obj/tests/staging/host.o $(CHECK)
	$(LINK_SHARED)
$(T)/modes: $(call objects,tests/modes/*.c) $(HARNESS)
	$(LINK_PROGRAM)
$(T)/copy_stress: $(call objects,tests/copy_stress/*.c) $(SUPPORT)
	$(LINK_PROGRAM)
$(T)/api: $(call objects,tests/api/cases.c) $(HARNESS)
	$(LINK_PROGRAM)
$(call objects,tests/leaks/*.c tests/profile/*.c tests/reports/*.c): COMPILE += -O0 -g
$(T)/command/interrupted_report: private LINK += -rdynamic
$(T)/command/interrupted_report $(T)/steps $(T)/sizes $(T)/stress $(T)/traces/churn $(T)/leaks/kinds $(T)/profile/planted \
	$(T)/profile/service $(T)/reports/copier: $(BUILD)/%: $(BUILD)/obj/%.o $(SUPPORT) $(call folders,base config)
	$(LINK_PROGRAM)

top-programs: $(LIBRARY) $(COMMAND) $(SIM) $(BUILD)/sim/libnvidia-ml.so.1 $(T)/top/no_records.so
$(T)/top/no_records.so: $(BUILD)/obj/tests/top/no_records.o
	$(LINK_SHARED)

symbols-programs: sim-programs $(T)/symbols/parent
$(call objects,tests/symbols/*.c): COMPILE += -O0 -g
$(T)/symbols/parent: $(BUILD)/obj/tests/symbols/parent.o $(call objects,tests/runtime/*.c) $(SUPPORT)
	$(LINK_PROGRAM)

$(T)/hooks/routes $(T)/hooks/bystander: $(BUILD)/%: $(BUILD)/obj/%.o $(CHECK)
	$(LINK_PROGRAM)
$(T)/hooks/unwinding: $(BUILD)/obj/tests/hooks/unwinding.o $(CHECK) $(CORE_OBJECTS)
	$(LINK_PROGRAM) $(CORE_LIBRARIES)
$(T)/hooks/linked: $(BUILD)/obj/tests/hooks/linked.o $(CHECK) $(SIM)
	$(LINK_PROGRAM)
$(T)/hooks/stand_in.so: private LINK += -Wl,--no-as-needed
$(T)/hooks/stand_in.so: $(BUILD)/obj/tests/hooks/stand_in.o $(SIM)
	$(LINK_SHARED)
$(T)/hooks/opener: $(BUILD)/obj/tests/hooks/opener.o $(SUPPORT)
	$(LINK_PROGRAM)
$(T)/hooks/consumer.so: private LINK += -Wl,-z,lazy
$(T)/hooks/consumer-relro.so: private LINK += -Wl,-z,now,-z,relro
$(T)/hooks/consumer.so $(T)/hooks/consumer-relro.so: $(BUILD)/obj/tests/hooks/consumer.o $(CHECK) $(SIM)
	$(LINK_SHARED)
# Only the library that brings this consumer in is linked with the driver.
$(T)/hooks/consumer-unlinked.so: $(BUILD)/obj/tests/hooks/consumer.o $(CHECK)
	$(LINK_SHARED) -Wl,-soname,$(@F)
BESIDE := -Wl,--no-as-needed,-rpath,'$$ORIGIN'
$(T)/hooks/consumer-owner.so: private LINK += $(BESIDE)
$(T)/hooks/consumer-owner.so: $(T)/hooks/consumer-unlinked.so $(SIM)
	$(LINK_SHARED)
$(T)/hooks/variables.so: private LINK += -Wl,-soname,variables.so,--hash-style=sysv
$(T)/hooks/variables_user.so: $(BUILD)/obj/tests/hooks/variables_user.o $(CHECK) $(T)/hooks/variables.so
	$(LINK_SHARED) $(BESIDE)
# Code that is not position-independent has its own copy of a library's variables.
$(T)/hooks/variables_user: tests/hooks/variables_user.c $(CHECK) $(T)/hooks/variables.so
	$(call step,CC) $(COMPILE) -fno-pic -no-pie -o $@ $^ -ldl $(BESIDE)
# Its dlsym must end in a jump, or RTLD_NEXT would start from the wrong library.
$(BUILD)/obj/tests/hooks/global_dlsym.o: COMPILE += -O2
$(T)/hooks/%.so: $(BUILD)/obj/tests/hooks/%.o $(CHECK)
	$(LINK_SHARED)
$(BUILD)/obj/tests/hooks/neighbour-dlsym.o: tests/hooks/neighbour.c | $(DEPS)/cuda.found
	$(call step,CC) $(COMPILE) -fno-sanitize=all -DHOOKS_DLSYM -c $< -o $@

include tests/pytorch/pytorch.mk

# Built by the fuzz suite, with Clang and SANITIZE=fuzzer-no-link,address,undefined.
$(T)/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(VERB_OBJECTS) $(call objects,tests/fuzz/fuzz.c)
	$(LINK_PROGRAM) $(VERB_LIBRARIES) -fsanitize=fuzzer -Wl,--wrap=log_to_stderr
fuzz-programs: $(addprefix $(T)/fuzz/,settings suppressions traces records)

$(T)/gpu/runtime-static: tests/gpu/runtime.cu
	$(COMPILE_CUDA)
$(T)/gpu/runtime-shared: tests/gpu/runtime.cu
	$(COMPILE_CUDA) -cudart shared
$(T)/gpu/runtime-per-thread: tests/gpu/runtime.cu
	$(COMPILE_CUDA) -default-stream per-thread
$(T)/gpu/libraries: tests/gpu/libraries.cu
	$(COMPILE_CUDA) -lcublas -lcufft -lcusolver
$(T)/gpu/starved: tests/gpu/starved.cu
	$(COMPILE_CUDA) -lcuda
$(T)/gpu/ucx: tests/gpu/ucx.cu | $(DEPS)/ucx.found
	$(COMPILE_CUDA) -I$(DEPS)/ucx/libucx/include -L$(DEPS)/ucx/libucx/lib -lucp -luct -lucs -lucm
$(T)/gpu/leaks $(T)/gpu/service: override NVCCFLAGS = -g
$(T)/gpu/exit $(T)/gpu/leaks $(T)/gpu/service $(T)/gpu/bugs: $(BUILD)/%: %.cu
	$(COMPILE_CUDA)
$(T)/gpu/runtime12: $(BUILD)/obj/tests/gpu/runtime12.o $(CHECK) | $(DEPS)/cudart12.found
	$(LINK_PROGRAM) -L$(DEPS)/lib -l:libcudart.so.12
