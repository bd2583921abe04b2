# The stand-in for PyTorch, against real wheels.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" pytorch-programs
check_pytest tests/pytorch/test_wheels.py
