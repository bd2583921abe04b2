# The stand-in for PyTorch, once for each release that stand_in/stand_in.h describes.

.PHONY: pytorch-programs

STAND_IN := tests/pytorch/stand_in
RELEASES := new old unknown
TORCH := $(T)/pytorch/%/site-packages/torch
NEW_TORCH := $(subst %,new,$(TORCH))
FLAGS_OF_old := -DOLD
FLAGS_OF_unknown := -DUNKNOWN

COMPILE_CXX = $(call step,CXX) $(CXX) -std=gnu++17 -I. -isystem $(DEPS)/include -Wall -Wextra \
	-Wshadow -Wconversion $(WERROR) -pthread $(CPPFLAGS) -o $@
# As in PyTorch's wheels, there is no debug information, and calls are bound lazily.
BUILD_TORCH = $(COMPILE_CXX) $(FLAGS_OF_$*) -fPIC -shared $(BESIDE) -Wl,-z,lazy,-z,relro,-soname,$(@F) \
	$(filter-out %.h,$^)

pytorch-programs: $(LIBRARY) $(COMMAND) $(BUILD)/sim/libnvidia-ml.so.1 $(T)/pytorch/native \
	$(RELEASES:%=$(TORCH)/__init__.py) $(RELEASES:%=$(TORCH)/lib/libtorch_python.so)

$(TORCH)/__init__.py: $(STAND_IN)/torch.py
	$(call step,CP) cp $< $@
$(TORCH)/lib/libc10.so: $(STAND_IN)/c10.cpp $(STAND_IN)/stand_in.h
	$(BUILD_TORCH)
$(TORCH)/lib/libc10_cuda.so: $(STAND_IN)/c10_cuda.cpp $(TORCH)/lib/libc10.so $(SIM)
	$(BUILD_TORCH)
$(TORCH)/lib/libtorch_cpu.so: $(STAND_IN)/torch_cpu.cpp $(TORCH)/lib/libc10.so
	$(BUILD_TORCH)
$(TORCH)/lib/libnccl.so: $(STAND_IN)/nccl.cpp $(SIM)
	$(BUILD_TORCH)
$(TORCH)/lib/libtorch_cuda.so: $(STAND_IN)/torch_cuda.cpp $(SIM) \
	$(addprefix $(TORCH)/lib/lib,c10_cuda.so c10.so torch_cpu.so nccl.so)
	$(BUILD_TORCH)
# Like PyTorch's, this library has no code, and only brings in the others.
$(TORCH)/lib/libtorch.so: $(TORCH)/lib/libtorch_cpu.so $(TORCH)/lib/libtorch_cuda.so
	$(BUILD_TORCH)
$(TORCH)/lib/libtorch_python.so: $(STAND_IN)/torch_python.cpp $(TORCH)/lib/libtorch.so \
	$(addprefix $(TORCH)/lib/lib,torch_cpu.so torch_cuda.so c10_cuda.so c10.so)
	$(BUILD_TORCH)

$(T)/pytorch/native: tests/pytorch/native.cpp $(addprefix $(NEW_TORCH)/lib/lib,torch.so torch_cpu.so c10_cuda.so)
	$(COMPILE_CXX) -g -Wl,--no-as-needed,-rpath,$(abspath $(NEW_TORCH)/lib),-rpath-link,$(dir $(SIM)) $^
