# What was written against an earlier release still works. tests/released has a folder for each.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# The tests state what their release's manual promised. They leave out wording, and figures that
# depend on the pool's policy.
build_for_sim "$root" sim-programs
for file in $(listed ls tests/released/*/test_*.py); do
    check_pytest "$file"
done
