# The opt-in modes, on either driver: the contract less its named exceptions, stress, and cases.c.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

no_barrier="free_waits_for_every_stream free_waits_for_the_owner_whichever_context_is_current
    free_waits_for_green_and_primary_work a_fault_that_a_free_sees_stays
    free_waits_when_it_is_of_an_array free_waits_when_it_is_of_managed_memory"
much_pending="allocating_freed_memory_does_not_wait running_out_of_memory_does_not_wait"
carved="ipc_works_with_an_importer_that_has_no_pool a_reused_address_has_a_new_ipc_handle
    a_peak_of_98_percent_fits the_free_figure_moves_by_pages
    what_is_reported_as_free_can_be_allocated"
in_arena="$carved freed_memory_serves_a_larger_allocation"

# broken_assertion CASE: prints what the CHECK says that a mode is known to break in the case.
broken_assertion() {
    case $1 in
    free_waits_for_green_*) echo 'hold_has_ended(&holds[busy]) is 0, not 1' ;;
    free_waits_*) echo 'hold_has_ended(&hold) is 0, not 1' ;;
    a_fault_*) echo 'try_free(shape->kind, blocks[shape - shapes]) is 0, not 719' ;;
    *_does_not_wait) echo '!hold_has_ended(&hold) is 0, not 1' ;;
    ipc_works_*) echo 'cu.IpcGetMemHandle(&handle, block + 512) is 1, not 0' ;;
    a_reused_address_*) echo 'cu.IpcGetMemHandle(&handles[i], block) is 1, not 0' ;;
    a_peak_* | freed_memory_* | what_is_reported_*) echo 'try_allocate(kind, &address, size) is 2, not 0' ;;
    the_free_figure_*) echo 'before - available() is 8192, not 2097152' ;;
    *) echo 'an assertion that broken_assertion does not name yet' ;;
    esac
}

keeps() {
    "$runner" "$@" "$programs/contract" "$case"
}

# A failed CHECK prints its place and its text, and exits with 1.
breaks() {
    has_status 1 keeps "$@" || return
    broken_assertion "$case" >"$scratch/expected"
    sed -n 's/^tests[^:]*:[0-9]*: //p' "$err" | diff "$scratch/expected" -
}

# check_mode NAME EXCEPTIONS SETTING...: runs each case with $runner, and stress for $operations.
check_mode() {
    mode=$1 exceptions=$2
    shift 2
    # The cases on copies are slow and hardly allocate, so the run with every mode stands for the rest.
    case $mode in "every mode") left_out= ;; *) left_out=$(cases_of contract | listed grep ^copies_) ;; esac
    for case in $(cases_of contract "$exceptions $left_out"); do
        check "$case, $mode" keeps "$@"
    done
    for case in ${exceptions_must_fail:+$exceptions}; do
        check "$case is an exception, $mode" breaks "$@"
    done
    case $exceptions in *ipc*) set -- "$@" TEST_IPC_MAY_BE_REFUSED=1 ;; esac
    check "stress, $mode" "$runner" "$@" "$programs/stress" 7 "$operations"
}

with_every_mode() {
    in_every_mode pooled "$@"
}

check_every_mode_at_once() {
    runner=with_every_mode
    check_mode "every mode" "$no_barrier $much_pending $in_arena" GPUPOOL_DEFER_LIMIT=25%
    runner=pooled
}

check_each_mode() {
    check_mode defer "$no_barrier" GPUPOOL_FREE=defer GPUPOOL_ARRAY_CACHE_LIMIT=auto \
        GPUPOOL_MANAGED_CACHE_LIMIT=auto
    check_mode split "$carved" GPUPOOL_DEVICE_SPLIT=on
    check_mode arenas "$in_arena" GPUPOOL_DEVICE_ARENA=32M GPUPOOL_PINNED_ARENA=16M
    check_mode "arrays and managed memory" "" GPUPOOL_ARRAY_CACHE_LIMIT=auto \
        GPUPOOL_MANAGED_CACHE_LIMIT=auto GPUPOOL_MANAGED_MIN_SIZE=0
    check_mode streams "" GPUPOOL_STREAM_POOL=4
}

# promise CASE [VARIABLE=value...]
promise() {
    case=$1
    shift
    case $case in
    defer_*) set -- "$@" GPUPOOL_FREE=defer GPUPOOL_DEFER_LIMIT=16M ;;
    split_*) set -- "$@" GPUPOOL_DEVICE_SPLIT=on ;;
    arena_*) set -- "$@" GPUPOOL_DEVICE_ARENA=64M GPUPOOL_PINNED_ARENA=64M GPUPOOL_DEVICE_MAX_SIZE=100M ;;
    streams_*) set -- "$@" GPUPOOL_STREAM_POOL=2 ;;
    esac
    "$runner" "$@" "$programs/modes" "$case" || return
    case $case in
    split_exports*) lines 1 'cudaIpcGetMemHandle.* is refused: GPUPOOL_DEVICE_SPLIT made' ;;
    arena_refuses*) lines 1 'cudaIpcGetMemHandle.* is refused: GPUPOOL_DEVICE_ARENA made' ;;
    streams_*) says '^gpupool: streams: 6 creations, 2 hits ' ;;
    esac
}

check_promises() {
    for case in $(cases_of modes); do
        check "$case, $runner" promise "$case"
    done
}
