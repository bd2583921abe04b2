# gpupool compare. Its statistics have a unit test, as nothing here may depend on a time.
# shellcheck disable=SC2154,SC2034,SC2016 # shared with tests/run; and quoted for inner shells

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

build_for_sim "$root" sim-programs
# One check sees each of these, and another sees that it is absent.
other_calls='That run made' unwritten='never wrote' no_allocation='no CUDA allocation'
little_to_gain='little to gain' inconclusive=INCONCLUSIVE

# compare STATUS SCRIPT: of a shell script, in which $way is stock or pooled and $run counts up.
compare() {
    fresh_folder
    fails_with "$1" compare -n 2 -- sh -c "$(script "$2")"
}

fresh_folder() {
    export TMPDIR="$scratch/100% temporary"
    rm -rf "$TMPDIR" "$scratch/runs" && mkdir "$TMPDIR"
}

script() {
    echo "'$programs/steps' device:4M free device:3M free device:6M pinned:1k free
        case \$LD_PRELOAD in *gpupool*) way=pooled ;; *) way=stock ;; esac
        echo \$way >>'$scratch/runs'; run=\$(wc -l <'$scratch/runs'); $1"
}

leaves_no_files() {
    rmdir "$TMPDIR"
}

the_verdict_has_time_calls_memory_and_output() {
    compare 0 'echo result' && lines 5 '^gpupool: run [1-5] of 5, ' && lines 5 . && prints \
        '^Time +[0-9.]+ s without the pool \(mean of 2 runs' '^ +[0-9.]+ s with the pool' \
        '(saved|LOST) .* give or take|beyond the noise' \
        '^Allocation +Without the pool, 8 calls to allocate and free took [0-9.]+ .s' \
        'With it, they took .*: the pool removed ' '^ +device +6 ' '^ +pinned +2 ' \
        '^Left +Device: .* in 3 allocating calls, and .* in 3 frees' ' 1 came from the cache' \
        ' 2 went to the driver, as nothing cached' 'still waits for the GPU' \
        '^Memory +Device: 4 MiB more at the peak \(6 MiB without the pool, 10 MiB with it\)' \
        'Pinned: .*\(1 KiB without the pool, 2 MiB with it\)' '^Output +The same in all 4 runs' &&
        [ "$(xargs <"$scratch/runs")" = 'pooled stock pooled pooled stock' ] && leaves_no_files
}

# The first run counts the calls without the pool.
runs_that_make_other_calls_are_named() {
    compare 0 "'$programs/steps' device:1M free \$([ \$run != 1 ] || echo device:1M free)" &&
        prints 'Without the pool, 12 calls' "$other_calls 10 calls, so the difference is not the pool's" &&
        compare 0 : && ! grep "$other_calls" "$out"
}

a_difference_is_shown_and_kept() {
    compare 1 'echo same; echo $run; [ $run = 4 ] && echo wrong || echo right' &&
        prints 'DIFFERENT.* Line 3 is:' 'without: right' 'with: +wrong' &&
        grep -q wrong "$(sed -n 's/^ *\(.*pooled-2.out\)$/\1/p' "$out")" &&
        compare 1 'echo same; [ $way = pooled ] || echo more' && prints 'with: +\(no such line' &&
        compare 1 '[ $way = pooled ] && printf "a\nb\n" || printf "b\na\n"' &&
        compare 1 'echo same; [ $way = stock ] || echo more' && prints 'with: +more' &&
        compare 1 '[ $run = 2 ] && printf "a\nb\n" || printf "b\na\n"; [ $way = pooled ] || echo last' &&
        prints 'with: +\(that line 0 times, not 1' &&
        compare 1 'printf "%200s\n" $way' && prints 'with: +\.\.\. +pooled$' &&
        compare 1 'yes wait | head -n $run; echo $way' && prints 'without: stock' &&
        compare 1 'printf "a\0$way"'
}

what_varies_anyway_is_no_difference() {
    compare 0 'echo same; echo took $run s' && prints 'The same in 2 of 2 words' &&
        compare 0 'yes wait | head -n $run; echo all the same' && prints 'The same in 3 of 5 words' &&
        compare 0 'echo same; [ $run != 5 ] || echo retry' && prints 'The same in 1 of 1 word' &&
        compare 0 'echo $run' && prints "$inconclusive: compared 0 of 1 word" 'with --file' &&
        compare 0 : && prints "$inconclusive: the program prints nothing" &&
        compare 0 '[ $run = 2 ] && printf "a\nb\n" || printf "b\na\n"' && prints 'in an order that'
}

a_timing_is_shown_and_forgiven() {
    compare 0 '[ $way = stock ] && echo sum 7 in 0.33 ms || echo sum 7 in 0.34 ms' &&
        prints "$inconclusive: compared 3 of 3" 'a timing or noise.* line 1' 'with: +sum 7 in 0.34 ms' &&
        leaves_no_files
}

# Zeroing takes time, so it can bring a coarse timing back to what it was without the pool.
a_short_number_differs_with_a_caveat() {
    compare 1 '[ $way = stock ] || [ $run = 6 ] && echo total 3 || echo total 2' &&
        prints 'DIFFERENT in 2 of 2 runs, unless these short numbers are timings' 'may read memory' &&
        compare 1 '[ $way = stock ] || [ $run = 6 ] && echo total 3001 || echo total 2001' &&
        prints 'DIFFERENT in 2 of 2 runs, where those without the pool agree' 'program reads memory'
}

gpupools_own_report_is_no_difference() {
    compare 0 "'$programs/steps' device:2M free 2>&1; echo result" && prints 'The same in 1 of 1'
}

# compare_file STATUS SCRIPT: the script writes $1.
compare_file() {
    fresh_folder
    fails_with "$1" compare -n 2 --file "$scratch/a result" --file="$scratch/other" -- \
        sh -c "$(script "echo 1 >'$scratch/other'; $2")" sh "$scratch/a result"
}

named_files_are_compared() {
    compare_file 0 'head -c 5 /dev/zero >"$1"' && ! prints $inconclusive &&
        prints '^File .*/a result$' 'all 4 runs \(5 bytes' '^File .*/other$' && leaves_no_files &&
        compare_file 1 '{ head -c 3 /dev/zero; echo $way; } >"$1"' && prints 'DIFFERENT in 2 of 2 .* Byte 4 is' &&
        grep -q pooled "$(sed -n 's/^ *\(.*pooled-1.file1\)$/\1/p' "$out")" &&
        compare_file 1 'echo "run $run: $way" >"$1"' && prints 'with: +run 3: pooled' &&
        [ -s "$scratch/a result" ]
}

a_file_that_a_run_does_not_write_is_refused() {
    compare_file 1 : && says 'cannot compare .*a result after the run to warm up.*: No such file' &&
        compare_file 1 '[ $run = 3 ] || echo $run >"$1"' &&
        says 'after the run with the pool: the run did not write it' &&
        compare_file 1 'rm "$1"; mkfifo "$1"' && says 'not a regular file' && leaves_no_files ||
        return
    # shellcheck disable=SC2046 # many words
    fails_with 2 compare $(seq -f --file=%g 65) true && says 'at most 64 times'
}

# The second block is the first one again, with its contents.
reading_unwritten_memory_is_named() {
    reads="'$programs/steps' device:8M free zeroed-device:8M free 2>/dev/null"
    compare 1 "$reads && echo right || echo wrong" && says 'one more run' &&
        prints '^Allocation +Not compared: 2 processes reported without the pool, but 1 with' &&
        prints "^Cause +The program reads memory that it $unwritten" 'set GPUPOOL_FILL=zero' \
            'compute-sanitizer --tool initcheck' &&
        compare 1 "$reads" && says 'with the pool failed' && prints 'may read memory that it never' &&
        (export GPUPOOL_FILL=zero && compare 0 "$reads && echo right || echo wrong") &&
        compare 1 'echo $way' && prints '^Cause +Unknown' && ! prints "$unwritten" &&
        compare 1 '[ $run = 3 ] && echo wrong || echo right' && prints 'in 1 of 2 runs' 'may read'
}

a_failed_run_ends_it() {
    compare 1 '[ $run -lt 3 ] || { echo broken >&2; exit 5; }' && [ ! -s "$out" ] &&
        says '\| broken$' 'the run with the pool failed with status 5' && leaves_no_files &&
        compare 1 '[ $way = pooled ] || kill -9 $$' && says 'without the pool failed with signal 9'
}

every_run_gets_the_whole_input() {
    fresh_folder
    set -- env LD_LIBRARY_PATH="$driver_path" "$build/gpupool" compare -n 2 -- \
        sh -c "$(script 'cmp - README.md')"
    "$@" <README.md && cat <README.md | "$@" && leaves_no_files
}

a_signal_reaches_the_program_and_ends_it() {
    compare 143 "trap 'touch $scratch/told; exit' TERM; kill \$PPID; while :; do sleep 0.01; done" &&
        [ -e "$scratch/told" ] && leaves_no_files
}

a_process_without_the_preload_fails_it() {
    compare 1 "[ \$run != 1 ] || env -u LD_PRELOAD '$programs/steps' sleep:2000" &&
        prints '^Note +The preload did not take in steps'
}

a_full_disk_fails_it() {
    fresh_folder
    has_status 1 stock prlimit --fsize=2000 "$build/gpupool" compare "$programs/steps" device:1 &&
        says 'cannot write in .* \(set TMPDIR\): File too large$' && [ ! -s "$out" ] &&
        compare 1 '[ $run != 5 ] || prlimit --pid $PPID --fsize=2000' && says 'run 5 of' 'too large$' &&
        [ ! -s "$out" ] && leaves_no_files
}

# is_unmeasured CAUSE COMMAND...: its time and its output are still compared.
is_unmeasured() {
    cause=$1
    shift
    fails_with 1 compare -n 2 "$@" && prints '^Time ' '^Unmeasured ' "\): $cause" '^Output ' &&
        ! grep "$no_allocation" "$out"
}

a_process_that_leaves_no_reading_fails_it() {
    is_unmeasured 'it could not write its measurements' "$programs/steps" device:1 file-limit:100 &&
        is_unmeasured 'it ended without its exit handlers' "$programs/faults/ending" exit_group free &&
        gpupool compare -n 2 "$programs/faults/ending" _exit free && prints ' 2 calls '
}

processes_are_added_up() {
    compare 0 "'$programs/steps' device:2M free" && prints ' 10 calls ' 'sums over 2 processes'
}

every_kind_has_its_calls_and_a_reason() {
    gpupool compare -n 2 --device-max-size=1M "$programs/steps" pair-async:1M pair-async:1M \
        pair-managed:1k pair-array:1024 pair-registered:1M virtual:2M device:2M free &&
        prints 'Without the pool, 13 calls' '^ +stream-ordered +4 ' '^ +managed +2 ' '^ +array +2 ' \
            '^ +registered +2 ' '^ +virtual +1 ' '^ +device +2 ' 'for 1 it had memory that gpupool kept' \
            '1 went to the driver, being below' '1 went to the driver, being above' \
            'registration cannot be reused' 'does not pool virtual memory'
}

# The simulated driver sleeps in a slow call, so the time has a lower bound on any machine.
time_in_registering_is_counted() {
    SIM_SLOW=cuMemHostRegister_v2 gpupool compare -n 2 "$programs/steps" pair-registered:1M &&
        prints '^ +registered +2 +([0-9]{2,}[.0-9]* ms|[.0-9]+ s) '
}

it_says_why_the_pool_cannot_help() {
    gpupool compare true && prints "made $no_allocation" && lines 1 . &&
        gpupool compare -n 2 --stream-ordered-cache-limit=0 "$programs/steps" async:1M &&
        prints "$little_to_gain: .* stream-ordered" &&
        gpupool compare -n 2 "$programs/steps" virtual:2M && prints "$little_to_gain: .* virtual" &&
        gpupool compare -n 2 "$programs/steps" device:1M device:1M pair-registered:1M free &&
        prints "$little_to_gain: .*cudaHostRegister" &&
        gpupool compare -n 2 "$programs/steps" pinned:256M free && ! prints "$little_to_gain" &&
        gpupool compare -n 2 "$programs/faults/double_free" && prints 'misuses CUDA memory'
}

check the_verdict_has_time_calls_memory_and_output
check runs_that_make_other_calls_are_named
check a_difference_is_shown_and_kept
check what_varies_anyway_is_no_difference
check a_timing_is_shown_and_forgiven
check a_short_number_differs_with_a_caveat
check gpupools_own_report_is_no_difference
check named_files_are_compared
check a_file_that_a_run_does_not_write_is_refused
check reading_unwritten_memory_is_named
check time_in_registering_is_counted
check a_failed_run_ends_it
check every_run_gets_the_whole_input
check a_signal_reaches_the_program_and_ends_it
check a_process_without_the_preload_fails_it
check a_full_disk_fails_it
check a_process_that_leaves_no_reading_fails_it
check processes_are_added_up
check every_kind_has_its_calls_and_a_reason
check it_says_why_the_pool_cannot_help
check a_lost_preload_is_named
check_pytest tests/reports/test_copies.py

# The run that counts asks and waits on its own account. A program can tell only by a race: see
# "Where the time goes" in docs/command.md.
race_another_thread="copies_that_are_blocked_let_a_capture_begin_in_their_stream
    copies_that_are_blocked_in_the_legacy_stream_let_a_blocking_stream_capture
    copies_do_not_wait_for_another_threads_later_kernel
    copies_are_not_held_back_by_another_threads_later_free
    $(cases_of contract | listed grep '^copies_precede_.*another_threads_later')"
for case in $(cases_of contract "$race_another_thread"); do
    check "$case, counted" pooled GPUPOOL_POOLING=off _GPUPOOL_CALL_TIMES="$folder/totals.%p" \
        "$programs/contract" "$case"
done
