# What the library prints, and where.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
steps=$programs/steps

statistics_cover_each_memory() {
    pooled "$steps" device:3M pinned:1000 free device:3M device:1536 gpu:1 device:1k &&
        [ ! -s "$out" ] && sed 's/took .* for/took T for/' "$err" >"$out" && diff - "$out" <<END
gpupool: leak: device 0: 3 MiB in 1 block
gpupool: leak: device 0: 1.5 KiB in 1 block
gpupool: leak: device 1: 1 KiB in 1 block
gpupool: device 0: 3 allocations, 1 hit (33.3%), 1 free
gpupool: device 0: the driver took T for 2 allocations and 0 frees
gpupool: device 0: peak 3 MiB in use, 4 MiB held
gpupool: device 0: never freed: 3 MiB in 2 blocks
gpupool: device 1: 1 allocation, 0 hits (0%), 0 frees
gpupool: device 1: the driver took T for 1 allocation and 0 frees
gpupool: device 1: peak 1 KiB in use, 1 KiB held
gpupool: device 1: never freed: 1 KiB in 1 block
gpupool: pinned: 1 allocation, 0 hits (0%), 1 free
gpupool: pinned: the driver took T for 1 allocation and 0 frees
gpupool: pinned: peak 1000 B in use, 2 MiB held
gpupool: pinned: everything was freed
gpupool: summary: 3 MiB in 3 blocks leaked, 0 misuses; set GPUPOOL_STACKS=16 to see where
END
}

memory_lost_to_a_reset_was_never_freed() {
    pooled "$steps" device:1536k reset && says 'never freed: 1.5 MiB in 1 block$'
}

frees_at_exit_are_counted() {
    pooled "$programs/contract" free_from_atexit && lines 2 'everything was freed' &&
        pooled "$programs/contract" free_from_a_destructor && lines 2 'everything was freed'
}

a_first_allocation_inside_a_capture_is_counted() {
    pooled "$programs/contract" first_allocations_of_contexts_inside_a_capture &&
        says 'device 0: 2 allocations, 0 hits .*, 1 free'
}

a_forked_child_does_not_report() {
    pooled "$programs/contract" fork_while_other_threads_allocate && lines 1 'device 0: peak'
}

each_bad_free_gets_one_line() {
    pooled "$programs/contract" bad_frees_fail_and_change_nothing && lines 8 ' free: ' &&
        lines 8 'repeated: .*, 2 times in all$' && says ', 16 misuses' \
        '^gpupool: double free: cudaFree\(0x[0-9a-f]+\): block #2 \(1000 B, device 0\) was already freed$' \
        'interior free: cudaFreeHost\(.*\): 512 bytes into block #10 \(1000 B, pinned\) at 0x' \
        'wrong kind of free: cudaFree\(.*\): block #10 \(1000 B, pinned\) needs cudaFreeHost$' \
        'invalid free: cudaFree\(.*\): no such allocation'
}

verbosity_chooses_the_lines() {
    set -- "$programs/contract" bad_frees_fail_and_change_nothing
    pooled GPUPOOL_VERBOSITY=quiet "$@" && lines 0 . &&
        pooled GPUPOOL_VERBOSITY=warnings "$@" && lines 21 . && says 'double free' leak: &&
        never_says peak &&
        pooled GPUPOOL_VERBOSITY=debug "$@" && says 'driver allocation of 1536 bytes at 0x' peak
}

the_log_is_appended_where_the_program_started() {
    cd "$scratch" && echo earlier >"log 7 %" &&
        pooled GPUPOOL_LOG='log %r %%' SLURM_PROCID=7 GPUPOOL_FILL=x "$steps" cd:/ device:1 &&
        lines 0 . && cp "log 7 %" "$err" && says ^earlier GPUPOOL_FILL 'device 0: peak'
}

an_unwritable_log_gets_one_warning() {
    for log in "$scratch/missing/log" /dev/full; do
        pooled GPUPOOL_LOG="$log" "$steps" device:1 &&
            lines 1 "cannot write to GPUPOOL_LOG=\"$log\": .*; using stderr" &&
            lines 4 '^gpupool: device 0' || return
    done
}

no_output_reaches_a_reused_descriptor() {
    ln -sf /dev/stderr "$scratch/link"
    for setting in GPUPOOL_LOG GPUPOOL_TRACE GPUPOOL_JSON; do
        for path in /dev/stderr /dev/stdout /dev/fd/2 "$scratch/link" "$scratch/file"; do
            pooled "$setting=$path" "$programs/contract" \
                a_file_that_gets_stderrs_number_is_left_alone || return
        done
    done
}

the_exit_status_survives_a_dead_stderr() {
    # shellcheck disable=SC2016 # for the inner shell
    pooled sh -c '("$0" device:1 sleep:200 exit:3; echo $? >&3) 3>&2 2>&1 | true' "$steps" &&
        says '^3$'
}

the_exit_status_survives_a_file_size_limit() {
    ends_with 3 sh -c 'ulimit -f 0; GPUPOOL_HELP=1 exec sh -c "exit 3"'
}

check statistics_cover_each_memory
check memory_lost_to_a_reset_was_never_freed
check frees_at_exit_are_counted
check a_first_allocation_inside_a_capture_is_counted
check a_forked_child_does_not_report
check each_bad_free_gets_one_line
check verbosity_chooses_the_lines
check the_log_is_appended_where_the_program_started
check an_unwritable_log_gets_one_warning
check no_output_reaches_a_reused_descriptor
check the_exit_status_survives_a_dead_stderr
check the_exit_status_survives_a_file_size_limit
