# Exits on the real driver with threads still allocating. EXITS says how many.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

exits=${EXITS:-1000}

# count_failures ARGUMENT RUNNER...: each exit prints its status, so that no failure hides another.
count_failures() {
    time_limit=1800 argument=$1
    shift
    seq "$exits" >"$scratch/numbers"
    # shellcheck disable=SC2016 # for the inner shell
    "$@" xargs -a "$scratch/numbers" -n 1 -P 8 sh -c '"$0" "$1"; echo "status $?"' \
        "$programs/gpu/exit" "$argument"
    hangs=$(grep -cx 'status 142' "$out") # SIGALRM
    crashes=$((exits - hangs - $(grep -cx 'status 0' "$out")))
    echo "    $*, $argument: $crashes of $exits exits crashed, and $hangs hung" >>"$summary"
}

no_more_crashes_than_on_stock() {
    count_failures "$@" pooled && [ "$crashes" -le "$stock_crashes" ] && [ "$hangs" -eq 0 ] &&
        [ "$(grep -c 'pinned: everything was freed' "$err")" -ge $((exits - crashes)) ]
}

# On the stock driver the other threads keep a free at exit waiting for seconds.
use_scratch "$folder/stock"
count_failures at-once stock
stock_crashes=$crashes
for way in at-once after-a-free; do
    check "no more crashes, $way" no_more_crashes_than_on_stock $way
    check "no more crashes, $way, every mode" no_more_crashes_than_on_stock $way in_every_mode
done
