# Leaks of every kind, which the leaks and gpu-leaks suites both check.
# shellcheck disable=SC2154 # the variables are shared with tests/run

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

# leaks_unless_freed WAY
leaks_unless_freed() {
    set -- "$programs/leaks/kinds" "$1"
    gpupool check "$@" free && never_says leak swept && fails_with 1 check "$@" leave &&
        lines 1 leak: && says "leak: $(cat "$out")( 0)?: 4 MiB in" "#[0-9] $2 .*kinds.c:" &&
        ends_with 7 GPUPOOL_EXITCODE=7 "$@" leave
}

# Virtual, stream-ordered and graph memory belong to no context.
a_reset_sweeps() {
    set -- "$programs/leaks/kinds" "$1" reset
    case $2 in
    *mapp* | *handle | virtual* | stream* | in_a_* | graph*) fails_with 1 check "$@" && never_says swept ;;
    *) gpupool check "$@" && lines 1 swept && fails_with 1 check --swept=fail "$@" ;;
    esac
}

a_graphs_leak_names_the_captured_call() {
    fails_with 1 check "$programs/leaks/kinds" graph_that_is_launched leave &&
        says '#0 capture_allocation .*kinds.c:'
}

a_block_that_is_freed_after_its_context_counts_as_freed() {
    set -- "$programs/leaks/kinds" stream_ordered_across_contexts
    pooled "$@" free && says 'stream-ordered 0: 1 allocation, .* 1 free$' 'everything was freed' &&
        pooled "$@" leave && says ' 0 frees$' 'never freed: 4 MiB in 1 block$'
}

check_leaks() {
    check a_graphs_leak_names_the_captured_call
    check a_block_that_is_freed_after_its_context_counts_as_freed
    for way in $(cases_of leaks/kinds); do
        check "$way" leaks_unless_freed "$way"
        check "$way, reset" a_reset_sweeps "$way"
    done
}
