# Arrays, managed and stream-ordered memory in reports, traces and the command.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

build_for_sim "$root" sim-programs
steps=$programs/steps sample=tests/traces/version-1-kinds.csv

set_up() {
    trace=$scratch/trace.csv
}

opt_in() {
    export GPUPOOL_ARRAY_CACHE_LIMIT=auto GPUPOOL_MANAGED_CACHE_LIMIT=auto
}

# The two arrays take the same memory, but differ in shape. The sample was written by these steps.
each_kind() {
    opt_in
    pooled GPUPOOL_IDLE_RELEASE=never "$@" "$steps" device:4M free pair-array:1024 pair-array:512 \
        pair-array:1024 pair-managed:4M pair-managed:4M pair-async:8M pair-async:8M
}

each_kind_has_its_statistics() {
    each_kind && lines 0 'not pooled|to gain' &&
        says '^gpupool: array 0: 3 allocations, 1 hit ' '^gpupool: managed 0: 2 allocations, 1 hit ' \
            '^gpupool: stream-ordered 0: 2 allocations, 1 hit ' 'array 0: peak 4 MiB in use, 8 MiB held'
}

the_statistics_list_every_kind() {
    command -v python3 >/dev/null || return 77
    each_kind GPUPOOL_JSON="$scratch/json" && python3 -c 'import json, sys
r = json.load(open(sys.argv[1]))
assert [(s["memory"], s["device"], s["hits"]) for s in r["statistics"]] == [
    ("device", 0, 0), ("managed", 0, 1), ("array", 0, 1), ("stream-ordered", 0, 1)]
assert r["managed_allocations"] == r["stream_ordered_allocations"] == 2' "$scratch/json"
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
        pairs 200 pair-managed:64K GPUPOOL_MANAGED_MIN_SIZE=0 && says ' 199 hits ' && lines 0 'to gain' &&
        pairs 200 managed:64K && lines 0 'more to gain' &&
        pairs 20 pair-managed:64K && lines 0 'more to gain' &&
        pairs 200 pair-managed:64K GPUPOOL_POOLING=off && lines 0 'more to gain'
}

reuse_is_suggested_only_where_it_would_save_time() {
    pairs 900 pair-array:64 && says 'more to gain: .*GPUPOOL_ARRAY_CACHE_LIMIT=auto' ' 0 hits ' &&
        lines 0 'little to gain' && pairs 90 pair-array:64 && lines 0 'more to gain' &&
        pairs 200 pair-managed:4M && says 'more to gain: .*GPUPOOL_MANAGED_CACHE_LIMIT=auto reuses' &&
        opt_in && pairs 900 pair-array:64 && says ' 899 hits ' && lines 0 'to gain'
}

the_trace_has_each_kind() {
    each_kind GPUPOOL_TRACE="$trace" || return
    for file in "$trace" $sample; do
        cut -d, -f3-12 "$file" | sed '/^memory,pinned/d' >"$scratch/${file##*/}.rest"
    done
    diff "$scratch/trace.csv.rest" "$scratch/${sample##*/}.rest"
}

a_replay_tells_shapes_apart() {
    opt_in
    gpupool replay $sample && prints '^array 0 +6 +2 ' '^managed 0 +4 +1 ' '^stream-ordered 0 +4 +1 ' &&
        sed 's/0x[0-9a-f]*$//' $sample >"$trace" && gpupool replay "$trace" && prints '^array 0 +6 +1 ' &&
        sed 's/0x[0-9a-f]*$/1.2E+17/' $sample >"$trace" && fails_with 1 replay "$trace" &&
        says 'shape "1.2E\+17" is not a number such as'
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

a_budget_covers_the_kinds_of_a_gpu_together() {
    opt_in
    gpupool tune --budget 16M $sample && prints '^Device memory: 12 calls, and a peak of 8.0 MiB' \
        ' 20.0 .*\(as now\) \(over budget\)' || return
    each_kind "$(sed -n 's/^export //p' "$out")" GPUPOOL_MANAGED_CACHE_LIMIT=0 GPUPOOL_TRACE="$trace" &&
        awk -F, 'NR > 2 && $4 != "managed" { held[$4] = $10; sum = 0
            for (kind in held) sum += held[kind]
            if ($3 == "alloc" && sum > 16 * 2 ^ 20) exit 1 }' "$trace"
}

compare_counts_each_kind() {
    opt_in
    gpupool compare -n 2 "$steps" pair-array:1024 pair-array:1024 pair-async:8M &&
        prints 'Without the pool, 6 calls' '1 came from the cache' 'Array: 0 B more' 'Stream-ordered: '
}

check each_kind_has_its_statistics
check the_statistics_list_every_kind
check what_is_not_freed_of_these_kinds_fails_a_check
check small_managed_blocks_are_recommended_only_if_they_recur
check reuse_is_suggested_only_where_it_would_save_time
check the_trace_has_each_kind
check a_replay_tells_shapes_apart
check the_stream_ordered_pool_is_replayed_as_one_piece
check managed_memory_beyond_the_card_does_not_starve_a_replay
check an_older_traces_own_shape_columns_are_ignored
check a_budget_covers_the_kinds_of_a_gpu_together
check compare_counts_each_kind
