# The programs that tests/run and tests/run-gpu drive.

SIM := $(BUILD)/sim/libcuda.so.1
SUPPORT := $(call objects,tests/support/*.c)

$(SIM): $(call objects,tests/sim/*.c)
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^ -Wl,-soname,libcuda.so.1,-Bsymbolic-functions
$(call objects,tests/sim/*.c): COMPILE += -fvisibility=hidden

$(BUILD)/tests/contract: $(call objects,tests/contract/*.c) $(SUPPORT)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -ldl
