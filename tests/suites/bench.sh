# The benchmarks' own code. No figure of the simulated driver's is judged.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" bench-sim-programs
check_pytest tests/bench
