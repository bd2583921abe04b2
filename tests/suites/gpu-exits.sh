# Exits on the real driver with threads still allocating. EXITS says how many.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

exits=${EXITS:-1000}

# count_crashes RUNNER...: each exit prints its own status, so that one failure hides no other.
count_crashes() {
    time_limit=1800
    seq "$exits" >"$scratch/numbers"
    # shellcheck disable=SC2016 # for the inner shell
    "$@" xargs -a "$scratch/numbers" -n 1 -P 8 sh -c '"$0"; echo "status $?"' "$programs/gpu/exit"
    crashes=$((exits - $(grep -cx 'status 0' "$out")))
    echo "    $*: $crashes of $exits exits crashed" >>"$summary"
}

# The CUDA runtime makes some crash on the stock driver too. A hang would end in SIGALRM.
no_more_crashes_than_on_stock() {
    count_crashes "$@" pooled && [ "$crashes" -le "$stock_crashes" ] && ! grep 'status 142' "$out" &&
        [ "$(grep -c 'pinned: everything was freed' "$err")" -ge $((exits - crashes)) ]
}

use_scratch "$folder/stock"
count_crashes stock
stock_crashes=$crashes
check no_more_crashes_than_on_stock
check "no more crashes, every mode" no_more_crashes_than_on_stock in_every_mode
