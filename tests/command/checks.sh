# The gpupool command, on either driver.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

gpupool() {
    stock "$build/gpupool" "$@"
}

# fails_with STATUS ARGUMENTS...
fails_with() {
    expected=$1
    shift
    has_status "$expected" gpupool "$@"
}

# prints PATTERN...: each matches a line on stdout.
prints() {
    for pattern; do
        grep -qE -- "$pattern" "$out" || { echo "not printed: $pattern" && return 1; }
    done
}

each_rank_has_its_pool() {
    needs mpirun
    stock OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        OMPI_MCA_rmaps_base_oversubscribe=1 mpirun -n 2 "$build/gpupool" run \
        --log="$scratch/rank.%r" -- "$programs/steps" device:4M free device:4M free &&
        grep -q ' 1 hit ' "$scratch/rank.0" && grep -q ' 1 hit ' "$scratch/rank.1"
}

# advice_holds PICK TUNE-OPTIONS -- PROGRAM...: with the lines that the sed script PICK takes from
# tune's output pasted into a shell, a real run makes the predicted driver calls, to within 5%.
# As tune says, that is without ageing. The trace's times are cut, because a saving that is
# negligible in a slow run would change the advice.
advice_holds() {
    pick=$1 options=$2
    shift 3
    gpupool run --trace="$scratch/timed.csv" -- "$@" || return
    cut -d, -f2- "$scratch/timed.csv" >"$scratch/tuned.csv"
    # shellcheck disable=SC2086 # several words, or none
    gpupool tune $options "$scratch/tuned.csv" || return
    sed -n "$pick" "$out" | tee "$scratch/advice"
    predicted=$(sed -n 's/^#.*: \([0-9]*\) driver calls*,.*/\1/p' "$scratch/advice" | paste -sd+)
    # shellcheck source=/dev/null
    . "$scratch/advice" && gpupool run --idle-release=never -- "$@" || return
    real=$(awk '/the driver took/ { sum += $(NF - 4) + $(NF - 1) } END { print sum }' "$err")
    # shellcheck disable=SC2004 # it is a sum
    predicted=$(($predicted))
    [ -z "${shows_figures:-}" ] ||
        echo "    $name: $predicted driver calls predicted, $real made" >>"$summary"
    [ $((20 * (predicted - real))) -le "$real" ] && [ $((20 * (real - predicted))) -le "$real" ]
}
plain_advice='/^# [DP]/p; /^export/p'
bold_advice='/^# [IP]/p; s/^# export/export/p; /^export GPUPOOL_PINNED/p'

# little_to_gain WHY COMMAND...
little_to_gain() {
    why=$1
    shift
    gpupool run -- "$@" && says "^gpupool: little to gain: .*$why"
}

other_kinds_of_memory_are_named() {
    (export GPUPOOL_STREAM_ORDERED_CACHE_LIMIT=0 &&
        little_to_gain 'stream-ordered memory' "$programs/steps" async:1M async:1M) &&
        says 'not pooled: 2 stream-ordered allocations$' &&
        little_to_gain 'managed memory' "$programs/steps" managed:1M managed:1M device:1 free &&
        little_to_gain 'virtual memory' "$programs/steps" virtual:2M
}

a_lost_preload_is_named() {
    fails_with 1 compare -- env -u LD_PRELOAD "$programs/steps" device:1 sleep:2000 &&
        prints '^The preload did not take: steps loaded CUDA'
}
