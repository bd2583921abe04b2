# gpupool plot.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
check_pytest tests/traces/test_plot.py
