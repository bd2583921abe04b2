# For either driver.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# predicts SETTING...: a trace taken with pooling off gives the driver calls of a run with these.
# A replay leaves ageing out, which a slow machine would bring into the run.
predicts() {
    trace=$scratch/trace.csv
    pooled GPUPOOL_POOLING=off GPUPOOL_TRACE="$trace" "$programs/traces/churn" &&
        pooled GPUPOOL_IDLE_RELEASE=never "$@" "$programs/traces/churn" || return
    awk '/the driver took/ { print $(NF - 4) + $(NF - 1) }' "$err" >"$scratch/real"
    stock "$@" "$build/gpupool" replay "$trace" && [ "$(wc -l <"$scratch/real")" -eq 2 ] &&
        awk 'NR > 1 { print $(NF - 3) }' "$out" | diff - "$scratch/real"
}
