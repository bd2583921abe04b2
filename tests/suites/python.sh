# Python frames, against each interpreter's own view of its stack.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
check_pytest tests/stacks/test_python.py
