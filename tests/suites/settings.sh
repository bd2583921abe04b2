# What each GPUPOOL_* variable does.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
steps=$programs/steps

cache_limits_trim_on_free() {
    pooled GPUPOOL_DEVICE_CACHE_LIMIT=8M GPUPOOL_PINNED_CACHE_LIMIT=4MiB "$steps" \
        device:4M device:4M device:4M pinned:4M pinned:4M pinned:4M free &&
        says 'device 0: .* 3 allocations and 1 free$' 'pinned: .* 3 allocations and 2 frees$'
}

# The second round earns the cache its size.
the_default_cache_is_a_quarter_of_the_card() {
    set -- device:128M device:128M device:128M device:128M free
    pooled GPUPOOL_IDLE_RELEASE=never "$steps" "$@" "$@" "$@" && says 'device 0: 12 allocations, 2 hits '
}

the_return_of_the_cache_at_exit_is_not_counted() {
    pooled GPUPOOL_IDLE_RELEASE=never "$steps" device:128M free device:128M free &&
        says 'device 0: .* 2 allocations and 1 free$'
}

# Each block is reused, so that the cache earns a place for it.
a_small_program_keeps_a_small_cache() {
    for size in 10 20 30 40 50 60; do
        set -- "$@" device:${size}M free device:${size}M free device:${size}M free
    done
    pooled GPUPOOL_IDLE_RELEASE=never "$steps" "$@" &&
        says 'device 0: peak 60 MiB in use, 1[0-8][0-9] MiB held'
}

a_block_above_the_cache_limit_leaves_the_cache_alone() {
    pooled GPUPOOL_DEVICE_CACHE_LIMIT=8M "$steps" device:4M free device:16M free device:4M &&
        says 'device 0: 3 allocations, 1 hit '
}

larger_sizes_are_not_pooled() {
    pooled GPUPOOL_DEVICE_MAX_SIZE=1M GPUPOOL_PINNED_MAX_SIZE=0 "$steps" \
        device:1M device:1048577 pinned:1 free device:1M device:1048577 pinned:1 free &&
        says 'device 0: 4 allocations, 1 hit ' 'pinned: 2 allocations, 0 hits'
}

blocks_allocated_ahead_serve_the_first_calls() {
    pooled GPUPOOL_DEVICE_PREALLOC=4M:2,64M:2 GPUPOOL_PINNED_PREALLOC=1M:3 "$steps" \
        device:4M free device:64M device:64M device:4M device:4M pinned:1M pinned:1M pinned:1M &&
        says 'device 0: 5 allocations, 5 hits' 'device 0: .* 4 allocations and 0 frees' \
            'pinned: 3 allocations, 3 hits' 'pinned: .* 2 allocations and 0 frees'
}

allocating_ahead_stops_at_the_limit() {
    pooled GPUPOOL_DEVICE_PREALLOC=64M:1000 "$steps" device:1 &&
        lines 1 'GPUPOOL_DEVICE_PREALLOC: allocated 4 of 1000 blocks of 64 MiB ahead: the cache limit'
}

pooling_off_keeps_the_reports() {
    pooled GPUPOOL_POOLING=no "$steps" device:4M free device:4M &&
        says 'device 0: 2 allocations, 0 hits' 'never freed: 4 MiB in 1 block' &&
        pooled GPUPOOL_POOLING=no "$programs/contract" bad_frees_fail_and_change_nothing &&
        lines 8 '^gpupool: [a-z ]* free: ' && says ', 16 misuses'
}

fill_gives_zeros() {
    set -- "$steps" zeroed-device:1000 zeroed-pinned:1000 device:3M pinned:3M free \
        zeroed-device:3M zeroed-pinned:3M
    pooled GPUPOOL_FILL=zero "$@" && says 'device 0: 3 allocations, 1 hit' && ! pooled "$@"
}

an_idle_cache_is_returned() {
    pooled GPUPOOL_IDLE_RELEASE=20ms "$steps" device:4M pinned:4M free sleep:1000 \
        device:4M free sleep:1000 &&
        says 'device 0: .* 2 allocations and 2 frees' 'pinned: .* 1 allocation and 1 free' &&
        pooled GPUPOOL_IDLE_RELEASE=1h "$steps" device:4M free sleep:50 &&
        says '1 allocation and 0 frees'
}

pinning_just_over_a_power_of_two_costs_about_that() {
    pooled "$steps" pinned:67108865 && says 'pinned: peak 64 MiB in use, 66 MiB held'
}

pinned_out_of_memory_empties_the_cache() {
    pooled GPUPOOL_PINNED_CACHE_LIMIT=1G "$steps" pinned:400M free pinned:800M &&
        says 'pinned: .* 3 allocations and 1 free'
}

managed_memory_gets_the_cache_only_when_it_needs_it() {
    pooled "$steps" device:200M free managed:500M && says ' 0 frees$' &&
        pooled "$steps" device:200M free managed:500M managed:400M && says 'and 1 free$'
}

managed_memory_is_counted_for_its_own_gpu_and_context() {
    pooled "$steps" gpu:1 managed:500M gpu:0 device:200M free managed:400M && says ' 0 frees$' &&
        pooled "$steps" managed:500M reset gpu:0 device:200M free managed:400M && says ' 0 frees$'
}

a_failed_wait_leaves_the_block_live() {
    pooled SIM_FAIL=cuEventSynchronize,999,2 "$steps" device:1 free device:1 pinned:1 refused-free &&
        lines 2 'everything was freed'
}

a_bad_value_gets_one_warning() {
    pooled GPUPOOL_DEVICE_CACHE_LIMIT="$(printf '1\n%%s')" GPUPOOL_POOLNG=0 "$steps" \
        device:1 free device:1 &&
        lines 1 '^gpupool: GPUPOOL_DEVICE_CACHE_LIMIT="1\?%s" has an unknown unit; using auto$' &&
        lines 1 'GPUPOOL_POOLNG is not a setting' && says ' 1 hit '
}

help_and_the_manual_list_the_same_settings() {
    pooled GPUPOOL_HELP=1 true && [ ! -s "$out" ] &&
        sed -n 's/^gpupool: \(GPUPOOL_[A-Z_]*\)=.*(default \(.*\))$/\1 \2/p' "$err" >"$out" &&
        sed -n 's/^| .\(GPUPOOL_[A-Z_]*\). | .\([^ ]*\). |.*/\1 \2/p' docs/options.md |
        diff - "$out" && [ -s "$out" ]
}

# nested_rank OUTER INNER: the shell stands for the inner launcher, which the outer one started.
nested_rank() {
    # shellcheck disable=SC2016,SC2086 # for the inner shell; lists of variables
    pooled GPUPOOL_JSON="$scratch/%r" $1 sh -c 'env $1 sh -c "\"\$0\" device:1; :" "$0"; :' \
        "$steps" "$2" && rm "$scratch/7"
}

the_innermost_launcher_gives_the_rank() {
    set -- OMPI_COMM_WORLD_RANK MV2_COMM_WORLD_RANK 'LOCAL_RANK=0 RANK' FLUX_TASK_RANK PMIX_RANK \
        PMI_RANK PALS_RANKID SLURM_PROCID
    for outer; do
        for inner; do
            nested_rank "$outer=1" "$inner=7" || { echo "$inner in $outer" && return 1; }
        done
    done
}

check the_innermost_launcher_gives_the_rank
check cache_limits_trim_on_free
check the_default_cache_is_a_quarter_of_the_card
check the_return_of_the_cache_at_exit_is_not_counted
check a_small_program_keeps_a_small_cache
check a_block_above_the_cache_limit_leaves_the_cache_alone
check larger_sizes_are_not_pooled
check blocks_allocated_ahead_serve_the_first_calls
check allocating_ahead_stops_at_the_limit
check pooling_off_keeps_the_reports
check fill_gives_zeros
check an_idle_cache_is_returned
check pinning_just_over_a_power_of_two_costs_about_that
check pinned_out_of_memory_empties_the_cache
check managed_memory_gets_the_cache_only_when_it_needs_it
check managed_memory_is_counted_for_its_own_gpu_and_context
check a_failed_wait_leaves_the_block_live
check a_bad_value_gets_one_warning
check help_and_the_manual_list_the_same_settings
