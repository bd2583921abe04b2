# Every variable, with each form of value in docs/options.md, and what it does.
# shellcheck disable=SC2154,SC2034,SC2016 # shared with tests/run; and quoted for inner shells

sizes='DEVICE_CACHE_LIMIT DEVICE_MAX_SIZE PINNED_CACHE_LIMIT PINNED_MAX_SIZE DEFER_LIMIT DEVICE_ARENA
    PINNED_ARENA QUARANTINE'

sizes_are_accepted() {
    accepts "$sizes" 4096 512M 512MiB '1.5 gb' 64k 1T 25% 100% ' 2G ' 0 off '' && refuses "$sizes" 200%
}

switches_are_accepted() {
    set -- 'POOLING DEVICE_SPLIT PINNED_HUGE_PAGES'
    accepts "$1" 1 on yes true ' ON ' && accepts "$1 HELP" 0 off no false ' False ' '' &&
        refuses "$1" maybe
}

times_are_accepted() {
    accepts IDLE_RELEASE 500ms 10 10s 2min 1h never 0 off ' 2MIN ' '' && refuses IDLE_RELEASE soon
}

lists_of_blocks_are_accepted() {
    set -- 'DEVICE_PREALLOC PINNED_PREALLOC'
    accepts "$1" 4M:16 4M:16,64M:2 ' 4mib:1 ' "$(seq -s, -f %.0fK:1 32)" none off '' && refuses "$1" 4M
}

words_are_accepted() {
    accepts FILL none zero poison off ' Zero ' '' && accepts FREE wait defer ' DEFER ' '' &&
        accepts VERBOSITY quiet warnings stats 0 1 2 off ' Quiet ' '' &&
        refuses 'FILL FREE VERBOSITY' loud
}

numbers_are_accepted() {
    accepts 'STREAM_POOL STACKS EXITCODE GUARD' 0 16 ' 255 ' off '' && accepts STREAM_POOL 4096 &&
        accepts STACKS 256 && accepts GUARD 4K 1M && refuses 'STREAM_POOL STACKS EXITCODE GUARD' many
}

signals_are_accepted() {
    accepts REPORT_SIGNAL USR1 USR2 HUP QUIT 40 ' usr1 ' none off '' && refuses REPORT_SIGNAL KILL
}

words_for_no_file_make_none() {
    mkdir "$scratch/empty" && cd "$scratch/empty" || return
    for word in none off ''; do
        pooled GPUPOOL_LOG="${word:-stderr}" GPUPOOL_JSON=$word GPUPOOL_TRACE=$word \
            GPUPOOL_SUPPRESSIONS=$word "$steps" device:1 free && says . && lines 0 GPUPOOL_ || return
    done
    rmdir "$PWD"
}

a_misspelt_name_gets_one_warning() {
    pooled GPUPOOL_POOLNG=0 "$steps" && lines 1 . && says GPUPOOL_POOLNG
}

# A block of 4 MiB is pooled and one a byte larger is not, on the simulated card of 1 GiB.
every_spelling_of_a_size_means_the_same() {
    for size in 4194304 4096k 4M 4MiB ' 4 mb ' 0.00390625G 0.000003814697265625T 0.390625%; do
        { reported GPUPOOL_DEVICE_MAX_SIZE="$size" "$steps" device:4M free device:4M free \
            device:4194305 free device:4194305 && shows 'first["hits"] == 1'; } ||
            { echo "with $size" && return 1; }
    done
}

# the_limits_of_a_memory_hold device|pinned DEVICE|PINNED
the_limits_of_a_memory_hold() {
    reported "GPUPOOL_$2_CACHE_LIMIT=8M" "$steps" "$1:4M" "$1:4M" "$1:4M" free &&
        shows '0 < first["held_bytes"] <= 8 * M' &&
        reported "GPUPOOL_$2_MAX_SIZE=0" "$steps" "$1:4M" free "$1:4M" && shows 'first["hits"] == 0'
}

# memory_is_allocated_ahead device|pinned DEVICE|PINNED
memory_is_allocated_ahead() {
    reported "GPUPOOL_$2_PREALLOC=4M:2,16M:1" "$steps" "$1:4M" "$1:16M" "$1:4M" &&
        shows 'first["hits"] == 3' &&
        reported "GPUPOOL_$2_ARENA=32M" "$steps" "$1:4M" "$1:16M" "$1:6M" &&
        shows '(first["driver_allocations"], first["held_bytes"]) == (1, 32 * M)'
}

# pooling_has_hits HITS VALUE...
pooling_has_hits() {
    hits=$1
    shift
    for value; do
        reported GPUPOOL_POOLING="$value" "$steps" device:4M free device:4M &&
            shows "first['hits'] == $hits" || return
    done
}

blocks_are_filled() {
    pooled GPUPOOL_FILL=zero "$steps" device:3M pinned:3M free zeroed-device:3M zeroed-pinned:3M &&
        pooled GPUPOOL_FILL=poison "$faults/uninitialised" && prints '^-?nan -1$'
}

# an_idle_cache_holds BYTES TIME: after longer than the pool would keep a block unasked.
an_idle_cache_holds() {
    reported GPUPOOL_IDLE_RELEASE="$2" "$steps" device:4M free sleep:2500 &&
        shows "first['held_bytes'] == $1"
}

frees_are_deferred_up_to_the_limit() {
    pooled GPUPOOL_FREE=defer GPUPOOL_DEFER_LIMIT=16M "$programs/modes" \
        defer_waits_when_too_much_is_pending
}

blocks_are_split() {
    reported GPUPOOL_DEVICE_SPLIT=on "$steps" device:32M free device:4M device:4M &&
        shows 'first["driver_allocations"] == 1'
}

# Huge pages are registered, so they need no pinned memory from the driver.
huge_pages_are_pinned() {
    set -- SIM_FAIL=cuMemHostAlloc,2,1 "$steps" pinned:64M free
    pooled GPUPOOL_PINNED_HUGE_PAGES=on "$@" && ends_with 1 GPUPOOL_PINNED_HUGE_PAGES=off "$@"
}

streams_are_reused() {
    reported GPUPOOL_STREAM_POOL=4 "$steps" device:1 device:1 device:1 &&
        shows '(stream_creations, stream_hits) == (3, 2)'
}

each_verbosity_prints_more() {
    before=-1
    for level in quiet:0 warnings:1 stats:2 debug:3; do
        set -- "$steps" device:1 misuse free
        pooled GPUPOOL_VERBOSITY=${level%:*} "$@" && count=$(wc -l <"$err") &&
            [ "$count" -gt "$before" ] && pooled GPUPOOL_VERBOSITY=${level#*:} "$@" &&
            lines "$count" '^gpupool:' && lines 0 GPUPOOL_VERBOSITY && before=$count || return
    done
}

the_log_is_appended_to() {
    echo before >"$scratch/log" && pooled GPUPOOL_LOG="$scratch/log" "$steps" device:1 &&
        lines 0 . && [ "$(sed -n '1p; 2s/ .*//p' "$scratch/log" | xargs)" = 'before gpupool:' ]
}

# The program moves, but a relative path is from where it started.
paths_take_patterns() {
    cd "$scratch" && host=$(uname -n) && echo 'leak:*' >"S.$host.7.%" &&
        pooled PMI_RANK=7 GPUPOOL_LOG='L %p.%h.%r.%%' GPUPOOL_JSON='J %p.%h.%r.%%' \
            GPUPOOL_TRACE='T %p.%h.%r.%%' GPUPOOL_SUPPRESSIONS='S.%h.%r.%%' GPUPOOL_EXITCODE=1 \
            sh -c 'echo $$; exec "$0" cd:/ device:1' "$steps" || return
    for kind in L J T; do [ -s "$kind $(cat "$out").$host.7.%" ] || return; done
}

the_rank_comes_from_mpi_or_slurm() {
    set -- OMPI_COMM_WORLD_RANK MV2_COMM_WORLD_RANK PMIX_RANK PMI_RANK SLURM_PROCID
    unset "$@"
    pooled GPUPOOL_JSON="$scratch/%r" "$steps" device:1 && rm "$scratch/0" || return
    for variable; do
        pooled SLURM_PROCID=1 "$variable=5" GPUPOOL_JSON="$scratch/%r" "$steps" device:1 &&
            rm "$scratch/5" || return
    done
}

stacks_have_the_depth_asked_for() {
    for depth in 0 2; do
        reported GPUPOOL_STACKS=$depth "$faults/double_free" &&
            shows "len(misuses[0]['called_at']) == $depth" || return
    done
}

the_checking_options_find_faults() {
    reported GPUPOOL_QUARANTINE=256M "$faults/free_after_reuse" && shows 'misuse_count == 1' &&
        reported GPUPOOL_GUARD=256 "$faults/overflow" && shows 'misuse_count == 2' &&
        reported GPUPOOL_QUARANTINE=8M GPUPOOL_FILL=poison "$faults/write_after_free" &&
        shows 'misuse_count == 2'
}

the_exit_code_replaces_only_success() {
    export GPUPOOL_EXITCODE=23
    ends_with 23 "$steps" device:1 && ends_with 23 "$steps" misuse &&
        ends_with 7 "$steps" device:1 exit:7 && ends_with 0 "$steps" device:1 free &&
        ends_with 0 "$faults/reset" && ends_with 0 "$faults/out_of_memory"
}

each_signal_gives_a_report() {
    for signal in USR1:10 USR2:12 HUP:1 QUIT:3 40:40; do
        reported GPUPOOL_REPORT_SIGNAL=${signal%:*} "$steps" device:3M raise:${signal#*:} \
            await:"$json" _exit && grep -q '"at_exit": *false' "$json" || return
    done
}

help_names_every_variable() {
    pooled GPUPOOL_HELP=on true && [ ! -s "$out" ] || return
    for variable in $sizes DEVICE_PREALLOC PINNED_PREALLOC POOLING FILL IDLE_RELEASE FREE DEVICE_SPLIT \
        PINNED_HUGE_PAGES STREAM_POOL VERBOSITY LOG JSON TRACE STACKS SUPPRESSIONS GUARD EXITCODE \
        REPORT_SIGNAL HELP; do
        says "GPUPOOL_$variable=" || return
    done
}

still an_idle_cache_holds 0 20ms
still an_idle_cache_holds 4194304 never
still an_idle_cache_holds 4194304 0
still an_idle_cache_holds 4194304 100
still sizes_are_accepted
still switches_are_accepted
still times_are_accepted
still lists_of_blocks_are_accepted
still words_are_accepted
still numbers_are_accepted
still signals_are_accepted
still words_for_no_file_make_none
still a_misspelt_name_gets_one_warning
still every_spelling_of_a_size_means_the_same
still the_limits_of_a_memory_hold device DEVICE
still the_limits_of_a_memory_hold pinned PINNED
still memory_is_allocated_ahead device DEVICE
still memory_is_allocated_ahead pinned PINNED
still pooling_has_hits 1 1 on yes true ''
still pooling_has_hits 0 0 off no false
still blocks_are_filled
still frees_are_deferred_up_to_the_limit
still blocks_are_split
still huge_pages_are_pinned
still streams_are_reused
still each_verbosity_prints_more
still the_log_is_appended_to
still paths_take_patterns
still the_rank_comes_from_mpi_or_slurm
still stacks_have_the_depth_asked_for
still the_checking_options_find_faults
still the_exit_code_replaces_only_success
still each_signal_gives_a_report
still help_names_every_variable
