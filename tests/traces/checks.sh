# For either driver.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# predicts SETTING...: a trace taken with pooling off gives the driver calls of a run with these.
# A replay leaves out what time does. On a slow machine the reclaimer's tick can trim a cache one
# call before a free would, so a run that differs is repeated.
predicts() {
    trace=$scratch/trace.csv
    pooled GPUPOOL_POOLING=off GPUPOOL_TRACE="$trace" "$programs/traces/churn" &&
        stock "$@" "$build/gpupool" replay "$trace" || return
    awk 'NR > 1 { print $(NF - 3) }' "$out" >"$scratch/predicted"
    [ "$(wc -l <"$scratch/predicted")" -eq 2 ] || return
    for _ in $(seq 20); do
        pooled GPUPOOL_IDLE_RELEASE=never "$@" "$programs/traces/churn" || return
        awk '/the driver took/ { print $(NF - 4) + $(NF - 1) }' "$err" |
            diff "$scratch/predicted" - && return
    done
    return 1
}
