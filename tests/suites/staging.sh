# When copies are staged, by how many threads, and when the slots and the threads go.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" case-programs
check_cases staging pooled pooled
