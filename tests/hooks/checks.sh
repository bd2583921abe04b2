# The hook tests, which the hooks and aarch64 suites run on several builds.
# shellcheck disable=SC2154 # the variables are shared with tests/run

# preloading LIBRARIES PROGRAM...: the emulator itself must not preload them.
preloading() {
    libraries=$1
    shift
    if [ -n "${emulator:-}" ]; then
        stock QEMU_LD_PREFIX=/usr/aarch64-linux-gnu QEMU_SET_ENV="LD_PRELOAD=$libraries" \
            "$emulator" "$@"
    else
        stock LD_PRELOAD="$libraries" "$@"
    fi
}

# is_pooled HITS PROGRAM...
is_pooled() {
    hits=$1
    shift
    preloading "$library" "$@" && says "device 0: 10 allocations, $hits hits"
}

bystander_is_undisturbed() {
    export GPUPOOL_IDLE_RELEASE=1s GPUPOOL_MISSPELT=1
    set -- "$programs/hooks/bystander" "$programs/hooks/plugin.so"
    preloading "" "$@" && cp "$out" "$scratch/expected" &&
        preloading "$library" "$@" && lines 0 . && cmp "$scratch/expected" "$out"
}

# beside NEIGHBOUR PROGRAM...: placed first it sees every call, and placed second only the miss.
beside() {
    neighbour=$programs/hooks/$1.so
    shift
    preloading "$neighbour:$library" "$@" && says 'neighbour saw 10$' 'device 0: .* 9 hits' &&
        preloading "$library:$neighbour" "$@" && says 'neighbour saw 1$' 'device 0: .* 9 hits'
}

beside_by_handle() {
    export NEIGHBOUR_BY_HANDLE=1
    beside "$@"
}

a_dlsym_that_answers_with_the_hooks_is_seen_through() {
    global=$hooks/global_dlsym.so neighbour=$hooks/neighbour.so
    preloading "$library:$global" "$hooks/routes" dlsym && says 'device 0: .* 9 hits' &&
        preloading "$neighbour:$library:$global" "$hooks/linked" && says 'saw 10$' ' 9 hits' &&
        preloading "$library:$global:$neighbour" "$hooks/linked" && says 'saw 1$' ' 9 hits' &&
        export NEIGHBOUR_BY_HANDLE=1 &&
        preloading "$library:$global:$neighbour" "$hooks/linked" && says 'saw 1$' ' 9 hits'
}

a_private_resolver_is_seen_through() {
    preloading "$library:$hooks/global_dlsym.so:$build/sim/libcuda.so.1" "$hooks/routes" old-resolver &&
        says 'device 0: .* 9 hits'
}

variables_with_the_names_of_hooks_work() {
    for flags in lazy now deep; do
        set -- "$hooks/opener" main "$hooks/variables_user.so" $flags
        preloading "" "$@" && is_pooled 9 "$@" || return
    done
    preloading "" "$hooks/variables_user" && is_pooled 9 "$hooks/variables_user"
}

# frees_reach_the_pool LIBRARY FLAGS: only the first pinned block is never freed.
frees_reach_the_pool() {
    set -- "$hooks/$1.so" "$2"
    preloading "" "$hooks/opener" after "$@" && preloading "$library" "$hooks/opener" after "$@" &&
        says 'device 0: 2 allocations, 1 hit.* 2 frees' 'pinned: 11 allocations, 10 hits.* 10 frees' &&
        preloading "$library" "$hooks/opener" before "$@" &&
        says 'pinned: 6 allocations, 5 hits.* 5 frees'
}

# The loader then leaves lazy entries in a table that it has made read-only.
a_profiling_loader_does_no_harm() {
    export LD_PROFILE=libc.so.6 LD_PROFILE_OUTPUT="$scratch"
    preloading "$library" "$hooks/opener" probe "$hooks/consumer-relro.so" now
}

read_only_pages_stay_so() {
    set -- "$hooks/opener" protections "$hooks/consumer-relro.so" deep
    preloading "" "$@" && grep -q r--p "$out" && cp "$out" "$scratch/expected" &&
        preloading "$library" "$@" && diff "$scratch/expected" "$out"
}

a_refused_mprotect_stops_pooling() {
    preloading "$library" "$hooks/opener" refused "$hooks/consumer-relro.so" deep &&
        says 'RTLD_DEEPBIND takes calls round gpupool in .*consumer-relro.so; nothing more is pooled'
}

a_neighbours_way_to_the_driver_is_left_open() {
    export HELPER="$hooks/consumer.so" GPUPOOL_PINNED_MAX_SIZE=0
    for route in call handle next; do
        export HELPER_ROUTE=$route
        preloading "$library:$hooks/deep_neighbour.so" "$hooks/linked" &&
            says 'consumer.so; nothing more is pooled' || return
    done
}

the_hooks_are_in_scope_where_the_driver_is() {
    set -- "$hooks/opener" probe "$hooks/consumer.so" now
    preloading "" "$@" && preloading "$library" "$@"
}

a_stand_in_is_seen_through() {
    set -- "$programs/hooks/routes" resolver
    preloading "$library:$programs/hooks/stand_in.so" "$@" && says 'device 0: .* 9 hits' &&
        preloading "$programs/hooks/stand_in.so:$library" "$@" &&
        says 'in front of gpupool.*POOLING=off$' 'device 0: 10 allocations, 0 hits'
}

ucx_is_given_the_drivers_code() {
    set -- "$library:$programs/hooks/libucm.so" "$programs/hooks/routes" resolver
    preloading "$@" && says 'would patch libcuda.so.1$' 'device 0: .* 9 hits' &&
        export UCX_MEM_CUDA_HOOK_MODE=reloc && preloading "$@" && says 'would patch libgpupool.so$'
}

an_old_driver_is_left_alone() {
    use_build "$build" sim-11.8
    preloading "$library" "$programs/hooks/routes" resolver && lines 1 . && says 'older than CUDA 12'
}

an_unknown_abi_stops_pooling() {
    export SIM_NEW_CAPTURE_ABI=1
    preloading "$library" "$programs/hooks/routes" resolver && lines 1 . &&
        says 'unknown version of cuStreamBeginCapture; nothing more is pooled'
}

# One object without the note would switch the checks off for the whole process.
assembly_allows_control_flow_checks() {
    readelf -n "$build/obj/interpose/hooks/dlsym_entry.o" >"$err" && says 'feature: (IBT, SHSTK|BTI, PAC)'
}

check_hooks() {
    hooks=$programs/hooks
    for route in dlsym default resolver old-resolver per-thread; do
        check "$route, $1" is_pooled 9 "$hooks/routes" "$route"
    done
    check "reopened, $1" is_pooled 8 "$hooks/routes" reopen
    check "-lcuda, $1" is_pooled 9 "$hooks/linked"
    check "bystander, $1" bystander_is_undisturbed
    check "neighbour using RTLD_NEXT, $1" beside neighbour "$hooks/linked"
    check "neighbour using a handle, $1" beside_by_handle neighbour "$hooks/linked"
    check "neighbour hooking dlsym, $1" beside_by_handle neighbour-dlsym "$hooks/routes" dlsym
    check "neighbour answering with the hooks, $1" a_dlsym_that_answers_with_the_hooks_is_seen_through
    check "neighbour with a private resolver, $1" a_private_resolver_is_seen_through
    check "neighbour using RTLD_DEEPBIND, $1" a_neighbours_way_to_the_driver_is_left_open
    check "variables, $1" variables_with_the_names_of_hooks_work
    for flags in lazy deep-lazy deep-now; do
        for consumer in consumer consumer-relro consumer-owner; do
            check "$consumer, $flags, $1" frees_reach_the_pool $consumer $flags
        done
    done
    check "read-only pages, $1" read_only_pages_stay_so
    # An emulator has no seccomp filters.
    [ -n "${emulator:-}" ] || check "mprotect refused, $1" a_refused_mprotect_stops_pooling
    [ -n "${emulator:-}" ] || check "LD_PROFILE, $1" a_profiling_loader_does_no_harm
    check "scope, $1" the_hooks_are_in_scope_where_the_driver_is
    check "a stand-in for the driver, $1" a_stand_in_is_seen_through
    check "UCX, $1" ucx_is_given_the_drivers_code
    check "unwinding, $1" preloading "" "$hooks/unwinding"
    check "control-flow notes, $1" assembly_allows_control_flow_checks
    check "old driver, $1" an_old_driver_is_left_alone
    check "unknown ABI, $1" an_unknown_abi_stops_pooling
}
