# The contract on the simulated driver, and what holds only with the pool.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs

# The longest check starts first.
a_thousand_exits() {
    time_limit=900
    seq 1000 >"$scratch/numbers"
    # The case ignores its number.
    pooled xargs -a "$scratch/numbers" -n 1 "$programs/contract" exit_while_other_threads_allocate &&
        lines 1000 'pinned: peak'
}
check a_thousand_exits

check_cases contract stock stock
check_cases contract pooled pooled
check_cases contract "pooling off" pooled GPUPOOL_POOLING=off
check_cases contract "every option on" pooled GPUPOOL_FILL=zero GPUPOOL_IDLE_RELEASE=300ms \
    GPUPOOL_DEVICE_CACHE_LIMIT=30% GPUPOOL_PINNED_PREALLOC=4M:2
check_cases contract "every check on" checked pooled
check_cases pooled pooled pooled

# The driver is preloaded too, for the library's RTLD_NEXT to find.
over_a_library() {
    stock LD_PRELOAD="$library:$programs/hooks/beneath.so:$build/sim/libcuda.so.1" "$@"
}
# Over such a library, memory goes back by the plain free, which waits for kernels.
need_a_release_beside_a_kernel="allocating_freed_memory_does_not_wait
    allocating_freed_memory_in_stream_order_does_not_wait"
for case in $(cases_of contract "$need_a_release_beside_a_kernel"); do
    check "$case, a library beneath" over_a_library "$programs/contract" "$case"
done
for case in a_context_may_be_destroyed_during_a_release a_miss_does_not_wait_for_ever_behind_another; do
    check "$case, a library beneath" over_a_library "$programs/pooled" "$case"
done
check "stress over a library" over_a_library GPUPOOL_DEVICE_CACHE_LIMIT=4M "$programs/stress" 3 4000

# What the fallbacks lack. See "Older drivers and devices" in docs/compatibility.md.
need_stream_order="edge_sizes_and_null_arguments stream_ordered_free_follows_another_contexts_stream
    stream_ordered_free_is_not_reused_early stream_ordered_free_beside_a_capture
    freed_memory_serves_stream_ordered_allocation free_leaves_the_stream_ordered_pool_alone
    allocating_freed_memory_does_not_wait allocating_freed_memory_in_stream_order_does_not_wait
    running_out_of_memory_does_not_wait a_freed_array_does_not_make_a_hopeless_allocation_wait
    $(cases_of contract | listed grep ^stream_ordered_memory_)"
need_context_events="free_leaves_the_stream_ordered_pool_alone a_free_does_not_hold_up_another_context"
on_an_older_driver() {
    use_build "$build" sim-12.0
    pooled "$@"
}
for case in $(cases_of contract "$need_stream_order"); do
    check "$case, no stream-ordered memory" pooled SIM_NO_MEMORY_POOLS=1 "$programs/contract" "$case"
done
for case in $(cases_of contract "$need_context_events"); do
    check "$case, no context events" on_an_older_driver "$programs/contract" "$case"
done

an_idle_cache_is_returned_without_context_events() {
    on_an_older_driver GPUPOOL_IDLE_RELEASE=20ms "$programs/steps" pinned:4M free sleep:1000 &&
        says 'pinned: .* 1 allocation and 1 free'
}
check an_idle_cache_is_returned_without_context_events

arrays_are_not_kept_without_context_events() {
    on_an_older_driver GPUPOOL_ARRAY_CACHE_LIMIT=auto "$programs/steps" pair-array:1024 &&
        says 'array 0: .* 1 allocation and 1 free'
}
check arrays_are_not_kept_without_context_events

check "huge pages that cannot be registered" pooled SIM_FAIL=cuMemHostRegister_v2,1,1 \
    "$programs/contract" a_large_pinned_block_is_shared_with_a_child_both_ways
check "a capture whose context is not known" pooled SIM_FAIL=cuStreamGetCtx,801,1 \
    "$programs/contract" relaxed_capture_survives_its_own_thread
check "a capture that overtakes a free" pooled SIM_SLOW=cuCtxRecordEvent \
    "$programs/contract" capture_begun_during_a_free_survives
check "a slow reset" pooled SIM_SLOW=cuDevicePrimaryCtxReset_v2 \
    "$programs/pooled" a_reset_does_not_disturb_another_device
check "an idle release during a capture" pooled GPUPOOL_IDLE_RELEASE=50ms \
    "$programs/pooled" an_idle_release_does_not_invalidate_a_capture
check "a teardown that overtakes a free" pooled SIM_SLOW=cuCtxRecordEvent \
    "$programs/pooled" a_context_is_not_destroyed_under_a_free

check_reporting_cases

guards_of_a_dead_context_are_not_read() {
    checked pooled "$programs/pooled" a_context_may_end_behind_the_hooks && never_says overflow
}
check guards_of_a_dead_context_are_not_read

exit_leaves_a_stuck_inspection_behind() {
    checked pooled SIM_STUCK=cuMemcpyAsync "$programs/pooled" an_exit_handler_may_release_the_context &&
        says 'the driver is busy at exit; some guards and freed blocks are not checked'
}
check exit_leaves_a_stuck_inspection_behind

# The status is 0 only if the signal handler has exited.
an_interrupted_report_does_not_keep_a_stuck_inspection() {
    time_limit=60
    pooled SIM_STUCK=cuMemcpyAsync GPUPOOL_GUARD=256 GPUPOOL_STACKS=8 \
        "$programs/command/interrupted_report"
}
check an_interrupted_report_does_not_keep_a_stuck_inspection
