# The pool's core and the parsers.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
for test in $(unit_tests); do
    check "$test" stock "$programs/unit/$test"
done
