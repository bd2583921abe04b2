# Python frames, against each interpreter's own view of its stack.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
# The tests of one call run in turn, so three calls share the versions.
oldest='3.10 or 3.11' newest='3.14 or 3.15'
for selection in "$oldest" "$newest" "not ($oldest or $newest)"; do
    check_pytest tests/stacks/test_python.py -k "$selection"
done
