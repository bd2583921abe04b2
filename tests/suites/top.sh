# gpupool top, as plain text and in tmux, on the simulated driver and NVML.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" top-programs
check_pytest tests/top/test_screen.py
check_pytest tests/top/test_once.py
