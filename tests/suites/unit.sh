# The engine and the parsers.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
for test in "$programs"/unit/*_test; do
    check "${test##*/}" stock "$test"
done
