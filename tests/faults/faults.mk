# Each program twice: $(T)/faults for the simulated runtime, and $(T)/gpu-faults by nvcc.

FAULTS := $(filter-out plugin,$(basename $(notdir $(wildcard tests/faults/*.c)))) plugin.so \
	clean-shared late-shared leak-shared double_free-shared plugin-shared.so
FAULT_OBJECTS := $(BUILD)/obj/tests/faults
RUNTIME := $(call objects,tests/runtime/*.c) $(SUPPORT)
SHARED_RUNTIME := $(BUILD)/sim/libcudart.so

include tests/stacks/stacks.mk

sim-programs: $(addprefix $(T)/faults/,$(FAULTS))
gpu-programs: $(addprefix $(T)/gpu-faults/,$(FAULTS))

# As nvcc builds host code by default; and optimised, as NVIDIA ships the runtime.
$(call objects,tests/faults/*.c): COMPILE += -O0 -g
$(call objects,tests/runtime/*.c): COMPILE += -O2 -fno-optimize-sibling-calls

$(SHARED_RUNTIME): $(RUNTIME)
	$(LINK_SHARED) -Wl,-soname,$(@F)
$(T)/faults/%: $(FAULT_OBJECTS)/%.o $(RUNTIME)
	$(LINK_PROGRAM)
$(T)/faults/%-shared: $(FAULT_OBJECTS)/%.o $(SHARED_RUNTIME)
	$(LINK_PROGRAM)
$(T)/faults/%.so: $(FAULT_OBJECTS)/%.o $(RUNTIME)
	$(LINK_SHARED)
$(T)/faults/%-shared.so: $(FAULT_OBJECTS)/%.o $(SHARED_RUNTIME)
	$(LINK_SHARED)

$(T)/gpu-faults/%: override NVCCFLAGS = -g -x cu
$(T)/gpu-faults/%: tests/faults/%.c
	$(COMPILE_CUDA)
$(T)/gpu-faults/%-shared: tests/faults/%.c
	$(COMPILE_CUDA) -cudart shared
$(T)/gpu-faults/%.so: tests/faults/%.c
	$(COMPILE_CUDA) -shared -Xcompiler -fPIC
$(T)/gpu-faults/%-shared.so: tests/faults/%.c
	$(COMPILE_CUDA) -shared -Xcompiler -fPIC -cudart shared
