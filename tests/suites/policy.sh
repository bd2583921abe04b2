# What the cache keeps when sizes grow, drift or return, as a replay shows it.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs

# replay_of KIND PROGRAM: in the awk program, put(slot, size) allocates, and then frees the block
# that was in the slot. Sets $calls, $driver_calls, $stock_peak and $peak; the peaks are in MiB.
replay_of() {
    awk -v kind="$1" '
        function drop(slot) { if (live[slot]) print "free," kind "," live[slot] ","; live[slot] = 0 }
        function put(slot, size) { printf "alloc,%s,%d,%.0f\n", kind, ++id, size; drop(slot); live[slot] = id }
        function random() { seed = (seed * 16807) % 2147483647; return seed / 2147483647 }
        BEGIN { seed = 1; M = 2 ^ 20; print "op,kind,id,bytes"; '"$2"' }' >"$scratch/trace.csv" &&
        stock "$build/gpupool" replay "$scratch/trace.csv" || return
    awk 'NR == 2 { print $(NF - 4), $(NF - 3), int($(NF - 1)), int($NF) }' "$out" >"$scratch/figures"
    read -r calls driver_calls stock_peak peak <"$scratch/figures"
}

# stays_small KIND PROGRAM
stays_small() {
    replay_of "$@" && [ "$peak" -le $((stock_peak * 13 / 10 + 64)) ]
}

# needs_at_most DRIVER_CALLS PROGRAM
needs_at_most() {
    replay_of device "$2" && [ "$driver_calls" -le "$1" ]
}

growth='for (i = 1; i <= 200; i++) put(0, i * 2 * M);'
check "growing blocks" stays_small device "$growth"
check "growing pinned blocks" stays_small pinned "$growth"
check "drifting sizes" stays_small device \
    'for (i = 0; i < 20000; i++) put(int(random() * 2000), 512 * 2000 ^ (i / 20000))'

# The growth itself makes 400 driver calls.
check "temporaries still hit beside a growing block" needs_at_most 420 \
    'for (i = 1; i <= 200; i++) { put(0, i * 2 * M); put(1, 4 * M); drop(1); put(1, 1000); drop(1) }'
check "a size that settles hits again" needs_at_most 410 \
    "$growth"' for (i = 0; i < 1000; i++) put(0, 400 * M)'
check "many equal blocks hit again by their third round" needs_at_most 1000 \
    "$growth"' drop(0)
    for (i = 0; i < 20; i++) { for (j = 0; j < 200; j++) put(j, 2 * M); for (j = 0; j < 200; j++) drop(j) }'
check "two phases that alternate miss only twice" needs_at_most 750 \
    'for (i = 0; i < 20; i++) { n = i % 2 ? 50 : 200
        for (j = 0; j < n; j++) put(j, 2000 * M / n); for (j = 0; j < n; j++) drop(j) }'
check "small growing blocks get headroom" needs_at_most 2000 \
    'for (i = 0; i < 20000; i++) put(0, (i % 2048 + 1) * 512)'
check "a block above half of the free memory leaves the cache alone" needs_at_most 21 \
    'put(0, 70000 * M); for (i = 0; i < 9; i++) { put(1, 4 * M); drop(1); put(1, 8000 * M); drop(1) }'
check "a new set of sizes displaces an old one from a full cache" needs_at_most 1100 \
    'for (set = 1; set <= 4; set++) for (i = 0; i < 50; i++) { n = 3 ^ set
        for (j = 0; j < n; j++) put(j, 16200 * M / n); for (j = 0; j < n; j++) drop(j) }'
check "descending sizes of one class are earned in one round" needs_at_most 24 \
    'for (i = 0; i < 20; i++) { for (j = 0; j < 8; j++) put(j, (1038 - 2 * j) * M); for (j = 0; j < 8; j++) drop(j) }'

slowly_drifting_sizes_earn_little() {
    replay_of device 'for (i = 0; i < 100000; i++) put(int(random() * 4096), 512 * 2000 ^ (i / 100000))' &&
        [ "$peak" -le $((stock_peak + 128)) ]
}
check slowly_drifting_sizes_earn_little
