# What CI and services use: the exit status, JSON, the report signal and a shared log.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
steps=$programs/steps faults=$programs/faults

only_success_is_turned_into_failure() {
    ends_with 0 "$faults/leak" && export GPUPOOL_EXITCODE=23 &&
        ends_with 23 "$faults/leak" && grep -qx 'done' "$out" && ends_with 2 "$faults/leak" a b &&
        ends_with 23 "$steps" device:1 exit:256 && ends_with 0 "$steps" device:1 free &&
        ends_with 23 GPUPOOL_VERBOSITY=quiet "$faults/wrong_kind" && lines 0 .
}

a_signal_may_interrupt_any_call() {
    checked pooled GPUPOOL_REPORT_SIGNAL=USR1 "$programs/pooled" a_signal_may_interrupt_any_call &&
        says 'still running' && never_says summary
}

# Each rank's report is one heading and the same number of lines.
ranks_share_a_log() {
    for rank in $(seq 0 15); do
        pooled GPUPOOL_LOG="$scratch/shared" GPUPOOL_STACKS=16 PMI_RANK="$rank" "$faults/leak" &
    done
    wait
    cp "$scratch/shared" "$err" && lines "$(wc -l <"$err")" '^gpupool: ' &&
        ! grep '.gpupool: ' "$err" &&
        awk -v size=$(($(wc -l <"$err") / 16)) \
            '/report of process .*, rank/ != (NR % size == 1) { exit 1 } END { exit size != 18 }' "$err"
}

bookkeeping_is_bounded_with_stacks_on() {
    pooled GPUPOOL_STACKS=20 "$programs/pooled" ever_new_stacks_and_misuses_are_not_all_kept &&
        lines 100 'double free' && lines 20 'out of memory' &&
        says 'not shown: 59880 more errors' ', 30000 misuses'
}

check_pytest tests/reports/test_json.py
check only_success_is_turned_into_failure
check a_signal_may_interrupt_any_call
check ranks_share_a_log
check bookkeeping_is_bounded_with_stacks_on
