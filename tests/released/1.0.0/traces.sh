# Stored traces. This release's library wrote two-gpus.csv and threads.csv on the simulated driver,
# and RMM wrote rmm.csv. spreadsheet.csv is minimal.csv with the liberties that the manual allows.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

traces=$release/traces

# Its reset takes the blocks of device 0 and the pinned ones.
a_trace_of_two_gpus_is_read_whole() {
    set -- "$traces/two-gpus.csv"
    replays "$1" 'device 0 6 20.0' 'device 1 1 10.0' 'pinned 3 6.0' && plots "$1" 4 1 2 &&
        needs_about --budget 20 "$1" && needs_about --pinned-budget 6 "$1"
}

a_trace_of_threads_with_flags_and_bypasses_is_read_whole() {
    set -- "$traces/threads.csv"
    replays "$1" 'device 0 47 4.2' 'pinned 26 0.5' && plots "$1" 38 22 && needs_about --budget 5 "$1"
}

rmms_log_is_read_whole() {
    set -- "$traces/rmm.csv"
    replays "$1" 'device 0 10 10.0' && plots "$1" 5 && needs_about --budget 11 "$1"
}

# is_read_as_the_minimal_csv PATH
is_read_as_the_minimal_csv() {
    replays "$1" 'device 0 4 12.0' 'pinned 2 4.0' && plots "$1" 2 1 &&
        needs_about --budget 12 "$1" && needs_about --pinned-budget 4 "$1"
}

a_csv_is_read_whole() {
    is_read_as_the_minimal_csv "$traces/$1"
}

tabs_and_bars_separate_fields_too() {
    for separator in '\t' '|'; do
        tr , "$separator" <"$traces/minimal.csv" >"$trace" && is_read_as_the_minimal_csv "$trace" || return
    done
}

# steady_columns TRACE: all but the times, the threads and the size of the host.
steady_columns() {
    cut -d, -f3-11 "$1" | sed '/^memory,pinned/s/[0-9]\{7,\}/RAM/'
}

# These are the steps that wrote the file.
the_same_steps_write_the_same_columns() {
    pooled GPUPOOL_TRACE="$trace" GPUPOOL_DEVICE_CACHE_LIMIT=6M "$steps" device:4M device:3M pinned:5M \
        free device:4M pinned:1000 gpu:1 device:10M reset gpu:0 device:20M &&
        steady_columns "$traces/two-gpus.csv" >"$scratch/expected" &&
        steady_columns "$trace" | diff "$scratch/expected" -
}

times_rise_from_0_and_threads_are_the_kernels() {
    # shellcheck disable=SC2016 # for the inner shell
    pooled GPUPOOL_TRACE="$trace" sh -c 'echo $$; exec "$0" device:1 sleep:20 free' "$steps" &&
        awk -F, -v thread="$(cat "$out")" 'NR == 2 && ($1 != "time_ns" || $2 != "thread") { bad = 1 }
            NR == 3 && $1 != 0 { bad = 1 }
            NR > 2 { bad = bad || $1 < time || $2 != thread; time = $1 }
            END { exit bad || time < 20e6 }' "$trace"
}

still a_trace_of_two_gpus_is_read_whole
still a_trace_of_threads_with_flags_and_bypasses_is_read_whole
still rmms_log_is_read_whole
still a_csv_is_read_whole minimal.csv
still a_csv_is_read_whole spreadsheet.csv
still tabs_and_bars_separate_fields_too
still the_same_steps_write_the_same_columns
still times_rise_from_0_and_threads_are_the_kernels
