# Exits on the real driver with threads still allocating. EXITS says how many.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

many_exits() {
    time_limit=1800
    seq "${EXITS:-1000}" >"$scratch/numbers"
    pooled xargs -a "$scratch/numbers" -n 1 -P 8 "$programs/gpu/exit" &&
        lines "${EXITS:-1000}" 'device 0: peak'
}
check many_exits
