B := $(BUILD)/bench

.PHONY: demo bench bench-programs bench-sim-programs

demo: $(LIBRARY) $(SIM) $(B)/demo
	@bench/run-demo $(BUILD)

# BENCH takes the arguments of bench/run.py. With no job named, this rewrites docs/performance.md.
bench: bench-programs
	@bench/run.py $(BUILD) $(BENCH)

bench-programs: $(LIBRARY) $(COMMAND) $(addprefix $(B)/,demo hooked records render calls copies costs crowd kinds sizes thrust) $(T)/gpu/leaks
	@$(MAKE) -s $(B)/calls-rmm || { rm -f $(B)/calls-rmm; echo "RMM is left out."; }

bench-sim-programs: $(LIBRARY) $(COMMAND) $(SIM) $(B)/demo $(B)/hooked

# The demo's loops over host memory should be vectorised, as a real program's would be.
$(BUILD)/obj/bench/demo.o: COMPILE += -O3
$(B)/demo: $(BUILD)/obj/bench/demo.o $(SUPPORT)
	$(LINK_PROGRAM)
$(B)/hooked: $(call objects,bench/hooked/*.c) $(SUPPORT)
	$(LINK_PROGRAM)
$(B)/records: $(BUILD)/obj/bench/records.o $(call folders,base config pool)
	$(LINK_PROGRAM)
# An optimiser would merge the frames that make its stacks differ.
$(BUILD)/obj/bench/render.o: COMPILE += -O0 -g
$(B)/render: $(BUILD)/obj/bench/render.o $(REPORT_OBJECTS)
	$(LINK_PROGRAM) $(CORE_LIBRARIES)

$(addprefix $(B)/,calls copies costs crowd kinds sizes thrust): $(BUILD)/%: %.cu $(wildcard bench/*.cuh)
	$(COMPILE_CUDA)
$(B)/calls-rmm: bench/calls.cu $(wildcard bench/*.cuh) | $(DEPS)/rmm.found
	$(COMPILE_CUDA) -std=c++20 -DWITH_RMM -cudart shared -L$(DEPS)/lib -lrmm -lrapids_logger \
		$(addprefix -I$(DEPS)/rmm/,librmm/include/rapids librmm/include rapids_logger/include)
