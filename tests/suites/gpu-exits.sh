# Exits on the real driver with threads still allocating. EXITS says how many.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# Each prints its own status, so that one failure neither hides nor stops the rest.
many_exits() {
    time_limit=1800
    seq "${EXITS:-1000}" >"$scratch/numbers"
    # shellcheck disable=SC2016 # for the inner shell
    pooled "$@" xargs -a "$scratch/numbers" -n 1 -P 8 sh -c '"$0"; echo "status $?"' "$programs/gpu/exit"
    sort "$out" | uniq -c >>"$summary"
    grep -v '^gpupool: ' "$err" >>"$summary"
    [ "$(grep -cx 'status 0' "$out")" -eq "${EXITS:-1000}" ] && lines 0 crashed &&
        lines "${EXITS:-1000}" 'pinned: everything was freed'
}
check many_exits
EXITS=$((${EXITS:-1000} / 5))
check "many_exits, every mode" in_every_mode many_exits
