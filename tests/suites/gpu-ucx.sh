# The real UCX between two processes, on the real driver.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

driver_path=$root/deps/ucx/libucx/lib:$driver_path

# Unless told to have its registration cache, UCX gives it up without a word. glibc overwrites
# freed memory, so that a call into UCX's hooks after its destructors is likely to crash.
through_ucx() {
    "$@" MALLOC_PERTURB_=165 UCX_RCACHE_ENABLE=y UCX_TLS=sm,self,cuda_copy,cuda_ipc \
        "$programs/gpu/ucx" && grep -q 'blocks arrived whole' "$out"
}

reused_blocks_arrive_whole() {
    through_ucx pooled "$@" && lines 2 'device 0: .* [1-9][0-9]+ hits' &&
        lines 2 'pinned: .* [1-9][0-9]+ hits'
}

check "UCX, stock" through_ucx stock
check reused_blocks_arrive_whole
check "a cache that is often trimmed" reused_blocks_arrive_whole GPUPOOL_DEVICE_CACHE_LIMIT=16M
check "deferred frees" reused_blocks_arrive_whole GPUPOOL_FREE=defer
