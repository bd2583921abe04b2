# The lists that suites loop over. A list that is empty, cut short or stale fails the run.
# shellcheck disable=SC2154 # the variables are shared with tests/run

# listed COMMAND...: prints what the command prints, which must succeed and print something.
listed() {
    { list=$("$@") && [ -n "$list" ] && echo "$list"; } || fail "no list came from $*" >&2
}

# cases_of PROGRAM [EXCEPTIONS]: prints the program's cases less the exceptions, which must exist.
cases_of() {
    cases=$(listed "$programs/$1")
    for exception in ${2:-}; do
        echo "$cases" | grep -qxF "$exception" || fail "$1 has no case $exception" >&2
    done
    [ -z "$cases" ] || echo "$cases" | listed grep -vxF "$(echo "${2:-}" | tr ' ' '\n')"
}

# The sources say which tests there are, as the build folder may hold programs that are gone.
unit_tests() {
    listed ls tests/unit/*.c | sed 's,.*/,,; s,.c$,,'
}

# check_cases PROGRAM LABEL COMMAND...: runs each of a program's cases after the command.
check_cases() {
    program=$1 label=$2
    shift 2
    for case in $(cases_of "$program"); do
        check "$case, $label" "$@" "$programs/$program" "$case"
    done
}

# The cases in which a report or a stack meets an awkward thread, with stacks on.
check_reporting_cases() {
    for case in $(cases_of pooled | listed grep '^reporting_'); do
        check "$case, with stacks" pooled GPUPOOL_STACKS=16 "$programs/pooled" "$case"
    done
}

# A profile's recorder goes on while the process's GPU memory is in a checkpoint.
check_profiled_checkpoints() {
    for case in $(cases_of reclaim | listed grep 'is_checkpointed\|checkpoints_itself'); do
        check "$case, profiled" pooled GPUPOOL_PROFILE="$folder/p.%p" "$programs/reclaim" "$case"
    done
}
