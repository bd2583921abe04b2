# How the cache goes back, on the real driver.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

check_cases reclaim pooled pooled
