# Leaks of every kind of memory, on the simulated driver.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/leaks/checks.sh
. tests/leaks/checks.sh

build_for_sim "$root" sim-programs
check_leaks
