# gpupool tune, and long traces.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

build_for_sim "$root" sim-programs
churn=$programs/traces/churn
# How tune offers settings that give up IPC.
bolder=Instead

set_up() {
    trace=$scratch/trace.csv
}

a_budget_is_kept_in_a_real_run() {
    advice_holds "$plain_advice" '--budget 110M --pinned-budget=60M' -- "$churn" &&
        awk '/peak/ && $(NF - 2) > (/pinned/ ? 60 : 110) { exit 1 }' "$err" && lines 2 'MiB held'
}

# Blocks of 2, 8 and 32 MiB in turn, so each needs its own: 42 MiB is enough, and 41 is not.
write_cycles() {
    awk 'BEGIN { print "op,kind,id,bytes"
        for (i = 0; i < 300; i++) print "alloc,device,1," 2 ^ (21 + i % 3 * 2) "\nfree,device,1," }'
}

the_best_settings_within_the_budget_are_chosen() {
    write_cycles >"$trace"
    gpupool tune "$trace" && prints '^Device memory: 600 calls, and a peak of 32.0 MiB' \
        '^ +3 +0.50% +42.0 .*\(as now\)$' 'best as it is: 3 driver calls, a peak of 42.0 MiB' &&
        gpupool tune --budget 41M "$trace" && prints '42.0 .*\(over budget\)$' \
        '^# Device memory: .* a peak of (3[0-9]|40).0 MiB' '^export GPUPOOL_DEVICE_CACHE_LIMIT=' \
        "$bolder" 'no CUDA IPC .*: 1 driver call, a peak of 32.0' '^# export .*LIMIT=.*_ARENA=32M$' &&
        fails_with 1 tune --budget 31M "$trace" && says 'nothing fits .* needs is 32.0 MiB'
}

what_is_set_already_can_be_undone() {
    export GPUPOOL_DEVICE_ARENA=1G GPUPOOL_PINNED_ARENA=256M GPUPOOL_POOLING=off
    a_budget_is_kept_in_a_real_run
}

an_assumed_size_is_named_and_left_out_of_the_advice() {
    gpupool tune --device-cache-limit 25% tests/traces/rmm.csv &&
        prints 'percentages are of 80 GiB' '^export .*LIMIT=[0-9]+M$' &&
        gpupool tune tests/traces/rmm.csv && prints '^export .*LIMIT=auto$' '^# A block that is unused'
}

no_budget_exceeds_the_card() {
    write_cycles | sed '1a memory,device,,41943040' >"$trace" && gpupool tune --budget 8G "$trace" &&
        prints '^# Device memory.* a peak of (3[0-9]|40).0 MiB'
}

a_pipe_gives_the_same() {
    write_cycles >"$trace" && gpupool tune "$trace" &&
        write_cycles | "$build/gpupool" tune - | diff "$out" -
}

a_bad_or_empty_trace_gives_no_advice() {
    { write_cycles && echo lose,device,9,; } >"$trace"
    fails_with 1 tune "$trace" && lines 1 . && says ':602: op "lose"' && [ ! -s "$out" ] &&
        echo op,kind,id,bytes >"$trace" && fails_with 1 tune "$trace" && says 'nothing to tune'
}

# write_large SECONDS: a cache of twice the size saves a few calls, in a run of that length.
write_large() {
    awk -v seconds="$1" 'BEGIN { print "op,kind,id,bytes,time_ns"
        for (i = 0; i < 6; i++) printf "alloc,device,1,%.0f,0\nfree,device,1,,0\n", (i % 2 ? 7 : 16) * 2 ^ 30
        printf "release,device,,,%.0f\n", seconds * 1e9 }'
}

a_negligible_gain_changes_nothing() {
    write_large 60 >"$trace" && gpupool tune --device-cache-limit=16G "$trace" &&
        prints 'best as it is' 'No change is needed: .* more than [1-9][0-9.]* ms' '^export .*=16384M$' &&
        ! prints "$bolder" && write_large 1 >"$trace" && gpupool tune --device-cache-limit=16G "$trace" &&
        prints '^# Device memory: 2 driver calls' &&
        sed -i '2s/0$//; 3,$s/,0$/,1798000000000000000/; $s/[0-9]*$/1798000001000000000/' "$trace" &&
        gpupool tune --device-cache-limit=16G "$trace" &&
        prints '^# Device memory: 2 driver calls' '^# That saves about [1-9][0-9.]* ms, and holds'
}

# The same calls take far longer for pinned memory.
calls_are_weighed_by_their_cost() {
    write_cycles | sed 's/device/pinned/' >"$trace" && gpupool tune --pinned-cache-limit=0 "$trace" &&
        prints '^ +600 .* 32.0 +984 ms .*as now' &&
        write_cycles >"$trace" && gpupool tune --device-cache-limit=0 "$trace" &&
        prints '^ +600 .* 32.0 +24.7 ms .*as now'
}

# write_resets COUNT: beside as many live blocks in another context.
write_resets() {
    awk -v n="$1" 'BEGIN { print "op,kind,id,bytes,context"
        for (i = 0; i < n; i++) print "alloc,device," i ",1000,0"
        for (i = 1; i <= n; i++) print "alloc,device," n + i ",1000," i "\nreset,device,,," i }'
}

# If a reset walked the blocks of other contexts, this would outlast the runner's limit by hours.
many_resets_and_blocks_fit_a_small_machine() {
    write_resets 100000 >"$trace" || return
    # shellcheck disable=SC3045 # dash has it too
    (ulimit -v 160000 && "$build/gpupool" tune "$trace" >"$out") && prints ': 200000 calls'
}

# write_events COUNT: with ids that never repeat, and a hundred blocks live.
write_events() {
    awk -v n="$1" 'BEGIN { print "op,kind,id,bytes"
        for (i = 0; i < n / 2 + 100; i++) {
            if (i < n / 2) print "alloc,device," i "," 1000 + i % 7 * 1000000
            if (i >= 100) print "free,device," i - 100 "," } }'
}

# fits KIB EVENTS VERB: in that much address space.
fits() {
    # shellcheck disable=SC3045 # dash has it too
    write_events "$2" | (ulimit -c 0 && ulimit -v "$1" && exec "$build/gpupool" "$3" - >"$out" 2>"$err")
}

# streams VERB: a long trace needs under two bytes an event more than a short one, and 32 MB in all.
streams() {
    for limit in $(seq 2000 2000 30000); do
        ! fits "$limit" 20000 "$1" || break
    done
    fits $((limit + 1900)) 2000000 "$1" && prints ' 2000000 '
}

check_pytest tests/traces/test_progress.py
check "millions of events stream through tune" streams tune
check "and through replay" streams replay
check "the advice holds" advice_holds "$plain_advice" '' -- "$churn"
check "the bolder advice holds" advice_holds "$bold_advice" '--budget 110M' -- "$churn"
check a_budget_is_kept_in_a_real_run
check the_best_settings_within_the_budget_are_chosen
check "the advice includes what was given" advice_holds "$plain_advice" \
    '--device-split --device-max-size=12M --guard=1k --budget 120M' -- "$churn"
check what_is_set_already_can_be_undone
check an_assumed_size_is_named_and_left_out_of_the_advice
check no_budget_exceeds_the_card
check a_negligible_gain_changes_nothing
check calls_are_weighed_by_their_cost
check many_resets_and_blocks_fit_a_small_machine
check a_pipe_gives_the_same
check a_bad_or_empty_trace_gives_no_advice
