# The opt-in modes on the simulated driver, where its calls can be made to fail.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/modes/checks.sh
. tests/modes/checks.sh

build_for_sim "$root" sim-programs
steps=$programs/steps
runner=pooled operations=5000 exceptions_must_fail=1
check_promises
check_each_mode
check_every_mode_at_once

for call in cuEventCreate,2,1 cuCtxRecordEvent,999,1 cuEventQuery,999,1 cuEventSynchronize,999,1; do
    check "the limit holds when $call" promise defer_waits_when_too_much_is_pending SIM_FAIL=$call
done
for call in cuCtxRecordEvent cuEventQuery; do
    check "stress, defer, failing $call" pooled GPUPOOL_FREE=defer SIM_FAIL=$call,999,3 \
        "$programs/stress" 8 4000
done

an_older_driver_waits() {
    use_build "$build" sim-12.0
    pooled GPUPOOL_FREE=defer "$programs/contract" free_waits_for_every_stream &&
        lines 1 'GPUPOOL_FREE=defer needs a driver for CUDA 12.5 or later; frees wait' &&
        says 'device 0: .* [1-9] hits'
}

checking_options_make_frees_wait() {
    for setting in GPUPOOL_GUARD=64 GPUPOOL_QUARANTINE=8M; do
        pooled GPUPOOL_FREE=defer $setting "$programs/contract" free_waits_for_every_stream || return
    done
}

pending_blocks_are_no_leaks_and_go_when_idle() {
    pooled GPUPOOL_FREE=defer "$steps" device:4M pinned:4M free && lines 2 'everything was freed' &&
        pooled GPUPOOL_FREE=defer GPUPOOL_IDLE_RELEASE=20ms "$steps" device:4M free sleep:1000 &&
        says '1 allocation and 1 free$'
}

pending_blocks_make_room() {
    pooled GPUPOOL_FREE=defer GPUPOOL_DEFER_LIMIT=100% GPUPOOL_DEVICE_CACHE_LIMIT=100% "$steps" \
        device:200M free managed:900M && says 'and 1 free$'
}

an_arena_is_not_trimmed() {
    pooled GPUPOOL_DEVICE_ARENA=50% GPUPOOL_DEVICE_CACHE_LIMIT=0 "$steps" device:1 free \
        device:400M device:200M free device:512M &&
        says 'device 0: 4 allocations, 3 hits' '2 allocations and 1 free$'
}

an_arena_that_does_not_fit_gets_a_warning() {
    pooled GPUPOOL_DEVICE_ARENA=2G "$steps" device:4M free device:4M &&
        lines 1 'GPUPOOL_DEVICE_ARENA: the driver cannot spare 1 GiB' && says ' 1 hit '
}

an_arena_grows_by_less_when_memory_is_short() {
    pooled GPUPOOL_DEVICE_ARENA=900M "$steps" device:900M device:50M && says '950 MiB held'
}

an_arena_is_drained_rather_than_given_up() {
    pooled GPUPOOL_FREE=defer GPUPOOL_DEFER_LIMIT=60% GPUPOOL_DEVICE_ARENA=80% \
        SIM_FAIL=cuCtxRecordEvent,999,1 "$steps" device:500M free device:500M &&
        says 'device 0: 2 allocations, 2 hits' ' and 0 frees$'
}

pooling_off_turns_the_modes_off() {
    pooled GPUPOOL_POOLING=off GPUPOOL_DEVICE_ARENA=64M GPUPOOL_STREAM_POOL=4 "$steps" device:4M &&
        says ' 4 MiB held' && never_says streams: &&
        pooled GPUPOOL_POOLING=off GPUPOOL_PINNED_HUGE_PAGES=on "$programs/contract" \
            a_forked_child_shares_pinned_memory
}

check an_older_driver_waits
check checking_options_make_frees_wait
check pending_blocks_are_no_leaks_and_go_when_idle
check pending_blocks_make_room
check an_arena_is_not_trimmed
check an_arena_that_does_not_fit_gets_a_warning
check an_arena_grows_by_less_when_memory_is_short
check an_arena_is_drained_rather_than_given_up
check "a tight loop, split" promise defer_gives_a_tight_loop_a_second_block GPUPOOL_DEVICE_SPLIT=on
check "a slow arena" promise arena_serves_threads_that_start_together SIM_SLOW=cuMemAlloc_v2
check pooling_off_turns_the_modes_off
check "a capture that overtakes a poll" pooled GPUPOOL_FREE=defer GPUPOOL_DEFER_LIMIT=0 \
    SIM_SLOW=cuCtxRecordEvent "$programs/contract" capture_begun_during_a_free_survives
check "a teardown that overtakes a poll" pooled GPUPOOL_FREE=defer GPUPOOL_DEFER_LIMIT=0 \
    SIM_SLOW=cuCtxRecordEvent "$programs/pooled" a_context_is_not_destroyed_under_a_free
