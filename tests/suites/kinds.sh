# Arrays, managed and stream-ordered memory in reports, traces and the command.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

build_for_sim "$root" sim-programs
steps=$programs/steps

set_up() {
    trace=$scratch/trace.csv
}

opt_in() {
    export GPUPOOL_ARRAY_CACHE_LIMIT=auto GPUPOOL_MANAGED_CACHE_LIMIT=auto
}

what_is_not_freed_of_these_kinds_fails_a_check() {
    fails_with 1 check "$steps" managed:4M async:1M && lines 2 'never freed' && lines 2 leak:
}

# pairs COUNT STEP [SETTING...]
pairs() {
    count=$1 step=$2
    shift 2
    # shellcheck disable=SC2046 # one word for each step
    pooled "$@" "$steps" $(yes "$step" | head -n "$count")
}

small_managed_blocks_are_recommended_only_if_they_recur() {
    pairs 200 pair-managed:64K && says 'more to gain: .*LIMIT=auto with GPUPOOL_MANAGED_MIN_SIZE=0' \
        'not pooled: 200 managed' && opt_in &&
        pairs 200 pair-managed:64K && says 'more to gain: .*; GPUPOOL_MANAGED_MIN_SIZE=0' &&
        pairs 200 pair-managed:64K GPUPOOL_MANAGED_MIN_SIZE=0 && says ' 199 hits ' && never_says 'to gain' &&
        pairs 200 managed:64K && never_says 'more to gain' &&
        pairs 20 pair-managed:64K && never_says 'more to gain' &&
        pairs 200 pair-managed:64K GPUPOOL_POOLING=off && never_says 'more to gain'
}

reuse_is_suggested_only_where_it_would_save_time() {
    pairs 900 pair-array:64 && says 'more to gain: .*GPUPOOL_ARRAY_CACHE_LIMIT=auto' ' 0 hits ' &&
        never_says 'little to gain' && pairs 90 pair-array:64 && never_says 'more to gain' &&
        pairs 200 pair-managed:4M && says 'more to gain: .*GPUPOOL_MANAGED_CACHE_LIMIT=auto reuses' &&
        opt_in && pairs 900 pair-array:64 && says ' 899 hits ' && never_says 'to gain'
}

the_stream_ordered_pool_is_replayed_as_one_piece() {
    awk 'BEGIN { print "op,kind,id,bytes"; for (i = 0; i < 70; i++)
        print "alloc,stream-ordered,1," (1 + i % 7) * 10 * 2 ^ 20 "\nfree,stream-ordered,1," }' >"$trace"
    gpupool replay "$trace" && prints '^stream-ordered 0 +140 +9 .* 70.0 +70.0$' &&
        gpupool replay --stream-ordered-cache-limit=0 "$trace" && prints '^stream-ordered 0 +140 +140 '
}

managed_memory_beyond_the_card_does_not_starve_a_replay() {
    printf '%s\n' op,kind,id,bytes alloc,managed,1,99000000000 alloc,device,2,512 free,device,2, \
        alloc,device,2,512 free,device,2, >"$trace"
    gpupool replay "$trace" && prints '^device 0 +4 +1 '
}

an_older_traces_own_shape_columns_are_ignored() {
    printf 'op,kind,id,bytes,shape,Shape\nalloc,device,1,512,3x4,round\n' >"$trace" &&
        gpupool replay "$trace" && prints '^device 0 +1 +1 '
}

compare_counts_each_kind() {
    opt_in
    gpupool compare -n 2 "$steps" pair-array:1024 pair-array:1024 pair-async:8M &&
        prints 'Without the pool, 6 calls' '1 came from the cache' 'Array: 0 B more' 'Stream-ordered: '
}

check_pytest tests/reports/test_kinds.py
check what_is_not_freed_of_these_kinds_fails_a_check
check small_managed_blocks_are_recommended_only_if_they_recur
check reuse_is_suggested_only_where_it_would_save_time
check the_stream_ordered_pool_is_replayed_as_one_piece
check managed_memory_beyond_the_card_does_not_starve_a_replay
check an_older_traces_own_shape_columns_are_ignored
check compare_counts_each_kind
