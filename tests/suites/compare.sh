# gpupool compare. Its statistics have a unit test, as nothing here may depend on a time.
# shellcheck disable=SC2154,SC2034,SC2016 # shared with tests/run; and quoted for inner shells

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

build_for_sim "$root" sim-programs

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

a_difference_is_shown_and_kept() {
    compare 1 'echo same; echo $run; [ $run = 4 ] && echo wrong || echo right' &&
        prints 'DIFFERENT.* Line 3 is:' 'without: right' 'with: +wrong' &&
        grep -q wrong "$(sed -n '$s/^ *//p' "$out")" &&
        compare 1 'echo same; [ $way = pooled ] || echo more' && prints 'with: +\(no such line' &&
        compare 1 '[ $way = pooled ] && printf "a\nb\n" || printf "b\na\n"' &&
        compare 1 'echo same; [ $way = stock ] || echo more' && prints 'with: +more' &&
        compare 1 '[ $run = 2 ] && seq 2 || seq 2 -1 1; [ $way = pooled ] || echo last' &&
        prints 'with: +\(that line 0 times, not 1' &&
        compare 1 'printf "%200s\n" $way' && prints 'with: +\.\.\. +pooled$' &&
        compare 1 'yes wait | head -n $run; echo $way' && prints 'without: stock' &&
        compare 1 'printf "a\0$way"'
}

what_varies_anyway_is_no_difference() {
    compare 0 'echo same; echo took $run' && prints 'The same in 1 line; not compared in 1 that' &&
        compare 0 'yes wait | head -n $run; echo same' && prints 'The same in 1 line' &&
        compare 0 'echo same; [ $run != 5 ] || echo retry' && prints 'not compared in 1' &&
        compare 0 'echo $run' && prints 'Cannot tell' && compare 0 : && prints 'Not compared' &&
        compare 0 '[ $run = 2 ] && printf "a\nb\n" || printf "b\na\n"' && prints 'in an order that'
}

a_failed_run_ends_it() {
    compare 1 '[ $run != 3 ] || { echo broken >&2; exit 5; }' && [ ! -s "$out" ] &&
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

the_users_own_report_is_still_written() {
    gpupool compare -n 2 --json="$scratch/own.json" "$programs/steps" device:1M free &&
        prints ' 2 calls ' && grep -q '"allocations": 1' "$scratch/own.json"
}

it_says_why_the_pool_cannot_help() {
    gpupool compare true && prints 'made no CUDA allocation' && lines 1 . &&
        gpupool compare -n 2 --stream-ordered-cache-limit=0 "$programs/steps" async:1M &&
        prints 'little to gain: .* stream-ordered' &&
        gpupool compare -n 2 "$programs/steps" virtual:2M && prints 'little to gain: .* virtual' &&
        gpupool compare -n 2 "$programs/steps" device:1M device:1M pair-registered:1M free &&
        prints 'little to gain: .*cudaHostRegister' &&
        gpupool compare -n 2 "$programs/steps" pinned:256M free && ! prints 'little to gain' &&
        gpupool compare -n 2 "$programs/faults/double_free" && prints 'misuses CUDA memory'
}

check the_verdict_has_time_calls_memory_and_output
check a_difference_is_shown_and_kept
check what_varies_anyway_is_no_difference
check a_failed_run_ends_it
check every_run_gets_the_whole_input
check a_signal_reaches_the_program_and_ends_it
check a_process_without_the_preload_fails_it
check processes_are_added_up
check every_kind_has_its_calls_and_a_reason
check the_users_own_report_is_still_written
check it_says_why_the_pool_cannot_help
check a_lost_preload_is_named
