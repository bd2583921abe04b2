# The programs that take stacks where that is hard.

ODD_FRAMES := $(call objects,tests/stacks/odd_*.[cS])

sim-programs gpu-programs: $(addprefix $(T)/stacks/,callers hosted.so plugin_host)

$(call objects,tests/stacks/*.c): COMPILE += -O0 -g
$(T)/stacks/callers: $(BUILD)/obj/tests/stacks/callers.o $(ODD_FRAMES) $(SUPPORT)
	$(LINK_PROGRAM)

$(T)/stacks/plugin_host: $(BUILD)/obj/tests/stacks/plugin_host.o $(CHECK)
	$(LINK_PROGRAM)

$(T)/hooks/unwinding: $(ODD_FRAMES)
$(T)/hooks/unwinding: private LINK += -Wl,--wrap=syscall

$(T)/stacks/hosted.so: $(BUILD)/obj/tests/stacks/hosted.o $(ODD_FRAMES) $(SUPPORT)
	$(LINK_SHARED)
