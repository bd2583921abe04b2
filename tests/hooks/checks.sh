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
    check "a stand-in for the driver, $1" a_stand_in_is_seen_through
    check "UCX, $1" ucx_is_given_the_drivers_code
    check "unwinding, $1" preloading "" "$hooks/unwinding"
    check "control-flow notes, $1" assembly_allows_control_flow_checks
    check "old driver, $1" an_old_driver_is_left_alone
    check "unknown ABI, $1" an_unknown_abi_stops_pooling
}
