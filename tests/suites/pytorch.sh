# Profiles of a stand-in for PyTorch, on the simulated driver.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" pytorch-programs
check_pytest tests/pytorch/test_tensors.py
check_pytest tests/pytorch/test_out_of_memory.py
check_pytest tests/pytorch/test_outputs.py tests/pytorch/test_backward.py
check_pytest tests/pytorch/test_hooks.py tests/pytorch/test_random.py
