# The opt-in modes on the real driver.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/modes/checks.sh
. tests/modes/checks.sh

runner=pooled operations=100000 exceptions_must_fail=
check_promises
check_each_mode
check_every_mode_at_once
