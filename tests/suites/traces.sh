# GPUPOOL_TRACE, and gpupool replay.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/traces/checks.sh
. tests/traces/checks.sh

build_for_sim "$root" sim-programs
steps=$programs/steps sample=tests/traces/version-1.csv

set_up() {
    trace=$scratch/trace.csv
}

replay() {
    stock "$build/gpupool" replay "$@"
}

# The sample was written by these steps. Later releases must still read it.
a_trace_has_a_row_for_each_event() {
    pooled GPUPOOL_TRACE="$trace" GPUPOOL_DEVICE_CACHE_LIMIT=6M "$steps" device:4M device:3M \
        pinned:1000 free device:4M gpu:1 device:1 reset || return
    # The times and threads differ, and so does the size of the host. Later columns may be added.
    for file in "$trace" $sample; do
        cut -d, -f3-11 "$file" | sed '/^memory,pinned/d' >"$scratch/${file##*/}.rest"
    done
    diff "$scratch/trace.csv.rest" "$scratch/version-1.csv.rest" &&
        tail -n +3 "$trace" | sort -csn -t, -k1,1 && [ "$(cut -d, -f2 "$trace" | uniq | wc -l)" = 3 ]
}

# Without a query, the second allocation is a hit.
a_replay_follows_queries_of_the_free_memory() {
    for list in "query device:8M free device:6M" "device:8M free query device:6M"; do
        # shellcheck disable=SC2086 # a list of steps
        pooled GPUPOOL_TRACE="$trace" GPUPOOL_IDLE_RELEASE=never "$steps" $list &&
            says 'device 0: .* 2 allocations and 0 frees' && replay "$trace" &&
            grep -qE '^device 0 +3 +2 ' "$out" && sed -i '/,query,/d' "$trace" && replay "$trace" &&
            grep -qE '^device 0 +3 +1 ' "$out" || return
    done
}

the_first_version_is_still_read() {
    replay $sample && [ "$(tr -s ' ' <"$out")" = "$(printf '%s\n' \
        'memory calls driver calls share stock peak MiB pool peak MiB' \
        'device 0 5 2 40.00% 8.0 8.0' 'device 1 1 1 100.00% 0.0 0.0' 'pinned 2 1 50.00% 0.0 2.0')" ]
}

threads_and_resets_make_a_whole_trace() {
    pooled GPUPOOL_TRACE="$trace" GPUPOOL_FREE=defer "$programs/stress" 1 4000 || return
    awk '/ hits? / { print $(NF - 6) + $(NF - 1) }' "$err" >"$scratch/real"
    replay "$trace" && awk 'NR > 1 { print $(NF - 4) }' "$out" | diff - "$scratch/real" &&
        [ "$(cut -d, -f2 "$trace" | sort -u | wc -l)" -gt 8 ]
}

a_sudden_end_loses_no_row() {
    for end in raise:9 raise:11 _exit exec; do
        pooled GPUPOOL_TRACE="$trace" "$steps" device:1 device:2 device:3 $end
        [ "$(grep -c ,alloc, "$trace")" -eq 3 ] || return
    done
}

# A process's start is known only to 10 ms.
an_exec_keeps_the_earlier_trace() {
    set -- sleep:30 device:1 exec device:2 exec device:3
    pooled GPUPOOL_TRACE="$trace" "$steps" "$@" && says "before an exec.* is now .*/trace.csv.2$" &&
        [ "$(grep -h ,alloc, "$trace.1" "$trace.2" "$trace" | cut -d, -f9 | xargs)" = '1 2 3' ] &&
        pooled GPUPOOL_TRACE="$trace" "$steps" device:4 && lines 0 exec && [ ! -e "$trace.3" ] &&
        [ "$(grep ,alloc, "$trace" | cut -d, -f9)" = 4 ]
}

# The shell holds the pipe open only until the program has it, so the reader sees the program's end.
a_named_pipe_gets_every_row() {
    mkfifo "$trace" && pooled GPUPOOL_TRACE="$trace" "$steps" device:1 &&
        lines 1 'no process is reading the pipe' || return
    exec 8<>"$trace"
    cat "$trace" >"$scratch/copy" 8>&- &
    # shellcheck disable=SC2046 # many steps
    (exec 8>&- && pooled GPUPOOL_TRACE="$trace" "$steps" await:"$scratch/ready" device:1 await:"$scratch/go" free \
        $(seq -f 'device:%g free' 2000)) &
    echo >&8 && until [ -s "$scratch/copy" ]; do sleep 0.02; done
    touch "$scratch/ready"
    until grep -q ,alloc, "$scratch/copy"; do sleep 0.02; done
    exec 8>&-
    touch "$scratch/go" && wait && [ "$(grep -c ,free, "$scratch/copy")" -eq 2001 ]
}

a_host_that_takes_the_descriptor_is_left_alone() {
    pooled GPUPOOL_TRACE="$trace" "$steps" device:1 reuse-descriptors:"$scratch/own" free &&
        [ ! -s "$scratch/own" ] && lines 0 TRACE && grep -q ,free, "$trace"
}

the_trace_takes_no_low_descriptor() {
    stock "$steps" device:1 next-descriptor && next=$(cat "$out") &&
        pooled GPUPOOL_TRACE="$trace" "$steps" device:1 next-descriptor && [ "$(cat "$out")" = "${next:?}" ]
}

a_trace_from_the_middle_of_a_run_is_read() {
    sed 5d $sample >"$trace" && replay "$trace" && grep -Eq '^device 0 +3 ' "$out" &&
        says 'ignoring 1 free of memory that it does not allocate, from line 7 on'
}

time_that_runs_backwards_gets_one_warning() {
    log=tests/traces/rmm.csv
    { head -n 2 $sample && tail -n +3 $sample | sort -s -t, -k3,3; } >"$trace" && replay "$trace" &&
        lines 1 ':[0-9]+: time runs backwards' && stock "$build/gpupool" tune "$trace" &&
        lines 1 'time runs backwards' &&
        sed 3s/826442/826000/ $log >"$trace" && replay "$trace" && says ':3: time runs backwards' &&
        sed '3s/826442/826000/; 3s/^651/652/' $log >"$trace" && replay "$trace" && lines 0 . &&
        sed '2s/15:05:01/23:59:59/; s/15:05:01/00:00:00/' $log >"$trace" && replay "$trace" && lines 0 . &&
        sed '5s/^[0-9]*/soon/; 6s/^[0-9]*//; $s/^[0-9]*/1.5E+11/' $sample >"$trace" && replay "$trace" && lines 0 .
}

late_frees_and_forks_are_traced_once() {
    for case in free_from_a_destructor a_forked_child_cannot_use_the_gpu; do
        pooled GPUPOOL_TRACE="$trace" "$programs/contract" $case && replay "$trace" &&
            [ "$(grep -c ,free, "$trace")" -eq 8 ] || return
    done
}

a_free_that_ends_after_its_context_is_replayed() {
    pooled GPUPOOL_TRACE="$trace" GPUPOOL_POOLING=off SIM_SLOW=cuMemFree_v2 \
        "$programs/pooled" a_context_is_not_destroyed_under_a_free && replay "$trace"
}

# calls_with_bypass FLAG: the driver calls that a replay predicts for one allocation.
calls_with_bypass() {
    printf 'op,kind,id,bytes,bypass\nalloc,device,1,4194304,%s\n' "$1" >"$trace" &&
        stock GPUPOOL_DEVICE_PREALLOC=4M:3 "$build/gpupool" replay "$trace" &&
        awk 'NR > 1 { print $(NF - 3) }' "$out"
}

# The library allocates nothing ahead during a capture, so a replay must not either.
a_bypass_allocates_nothing_ahead() {
    [ "$(calls_with_bypass 0) $(calls_with_bypass 1)" = '3 1' ]
}

absurd_sizes_do_no_harm() {
    { echo op,kind,id,bytes && seq -f 'alloc,device,%.0f,140737488355328' "$1" &&
        echo alloc,device,0,1; } >"$trace"
    stock GPUPOOL_DEVICE_SPLIT=on "$build/gpupool" replay "$trace"
    [ $? -eq "$2" ]
}

an_unwritable_trace_gets_one_warning() {
    for path in "$scratch/missing/trace" /dev/full "$scratch"; do
        pooled GPUPOOL_TRACE="$path" "$steps" device:1 free && says 'everything was freed' &&
            lines 1 "cannot write to GPUPOOL_TRACE=\"$path\": .*; the trace ends here" || return
    done
}

two_processes_do_not_mix_their_rows() {
    (err=$scratch/first && pooled GPUPOOL_TRACE="$trace" "$steps" device:1 await:"$scratch/go" free) &
    until grep -qs memory "$trace"; do sleep 0.05; done
    pooled GPUPOOL_TRACE="$trace" "$steps" device:2 free && touch "$scratch/go" && wait &&
        grep -q 'another process has changed the file (put %p' "$scratch/first" && replay "$trace"
}

# RMM 26.10 wrote it. It has a failed allocation and an empty one, which are no calls.
rmms_log_is_read() {
    log=tests/traces/rmm.csv
    replay $log && lines 0 . && tr -s ' ' <"$out" | grep -qx 'device 0 10 3 30.00% 10.0 14.0' &&
        sed 2d $log >"$trace" && replay "$trace" && says 'ignoring 1 free of memory' &&
        sed 4d $log >"$trace" && ! replay "$trace" && says ':4: block 0x7f9054800000 is already' &&
        sed 3s/0x7f/7f/ $log >"$trace" && ! replay "$trace" && says ':3: Pointer "7f90.* is not' &&
        sed 3s/alloc/re/ $log >"$trace" && ! replay "$trace" && says ':3: Action "reate" is not'
}

# A line cut at any byte gives the result of the rows before it, or of those and itself.
a_cut_anywhere_is_harmless() {
    head -n -2 "$1" >"$trace" && replay "$trace" && cp "$out" "$scratch/without" &&
        head -n -1 "$1" >"$scratch/whole" && replay "$scratch/whole" && cp "$out" "$scratch/with" ||
        return
    for cut in $(listed seq "$(tail -n 1 "$scratch/whole" | wc -c)"); do
        head -c -"$cut" "$scratch/whole" >"$trace" && replay "$trace" &&
            { cmp -s "$out" "$scratch/without" || cmp "$out" "$scratch/with"; } || return
    done
}

a_row_that_looks_like_a_comment_is_not_lost_in_silence() {
    sed '2s/^[0-9]*/#N\/A/' tests/traces/rmm.csv >"$trace" && replay "$trace" &&
        says ':2: this row starts with #'
}

a_crash_loses_only_the_last_line() {
    printf 'id,bytes,op,kind\n1,9,alloc,device\n' >"$scratch/whole"
    replay "$scratch/whole" && cp "$out" "$scratch/expected" || return
    for tail in 2,9,alloc,dev 1,9,alloc,device '2,9,al\0\0\0'; do
        printf %b "$tail" | cat "$scratch/whole" - >"$trace" && replay "$trace" &&
            diff "$scratch/expected" "$out" && says ':3: the last line is cut short' || return
    done
}

spreadsheets_change_nothing() {
    sample=$1
    replay "$sample" && cp "$out" "$scratch/expected" || return
    for script in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/,/;/g' 's/,/\t/g' 's/[^,]*/"&"/g' 's/$/\n,,/' \
        '/^#/s/$/,,,/' 's/,/, /g' 's/$/,more/' 's/4194304/&.0/' 's/,/|/g' '1s/^/My run\n/' \
        's/4194304/&.00/' 's/4194304/4.194304E+06/' 's/4194304/"4,194,304"/' 's/,/;/g; s/4194304/&,0/' \
        's/,free,0x/,deallocate,0x/' 's/.*/"&"/' '/^[^#]/s/$/,"a, b"/' '4s/^/# gpupool trace of mine\n/'; do
        sed "$script" "$sample" >"$trace" && replay "$trace" && diff "$scratch/expected" "$out" || return
    done
    tr '\n' '\r' <"$sample" >"$trace" && replay "$trace" && diff "$scratch/expected" "$out" &&
        head -c -20 "$sample" >"$trace" && replay "$trace" && says 'the last line is cut short'
}

# refused MESSAGE LINE...
refused() {
    message=$1
    shift
    printf '%b\n' "$@" >"$trace"
    ! replay "$trace" && lines 1 . && says "^gpupool: $trace:$message" && [ ! -s "$out" ]
}

bad_traces_are_explained() {
    header=op,kind,id,bytes
    refused '2: the trace is empty' '' && refused '1: a header with' alloc,device,1,1 &&
        refused '1: .* of version 1, not 2' '# gpupool trace 2' &&
        refused '1: two columns are named id' $header,id &&
        refused '1: this is not UTF-8' 'o\0p\0' &&
        refused '1: the line is longer' "$(seq -s, 2000)" &&
        refused '3: op "\?x"' "$header\r\n\r" '\033x,device,1,1' &&
        refused '2: op "new" is not' $header new,device,1,1 &&
        refused '2: kind "host" is not' $header alloc,host,1,1 &&
        refused '2: bytes "1.5E\+09" may have been rounded' $header alloc,device,1,1.5E+09 &&
        refused '2: bytes "800.000" may have thousands or decimals' $header alloc,device,1,800.000 &&
        refused '3: bytes "512,000" .* both' $header 'alloc,device,1,"4096,000"' 'alloc,device,2,"512,000"' &&
        refused '2: bytes "1.5" is not a whole' $header alloc,device,1,1.5 &&
        refused '2: bytes "-1" is not' $header alloc,device,1,-1 &&
        refused '2: device "64" is not' $header,device alloc,device,1,1,64 &&
        refused '2: an allocation needs a size' $header alloc,device,1, &&
        refused '2: a free needs an id' $header free,device,, &&
        refused '2: the header has 4 fields, but this line has 3' $header alloc,device,1 &&
        refused '2: the header has 5 fields' $header,note 'alloc,device,1,"800,000"' &&
        refused '3: block 1 is already' $header alloc,device,1,1 alloc,pinned,1,1 &&
        ! replay "$scratch/missing" && says 'cannot read .*missing: No such' &&
        ! replay "$scratch" && says 'Is a directory' && ! replay && says ^Usage
}

check a_trace_has_a_row_for_each_event
check the_first_version_is_still_read
for setting in POOLING=on POOLING=off DEVICE_SPLIT=on DEVICE_ARENA=24M PINNED_ARENA=8M GUARD=1K \
    DEVICE_CACHE_LIMIT=1% PINNED_CACHE_LIMIT=6M DEVICE_MAX_SIZE=2M DEVICE_PREALLOC=4M:4,1K:9; do
    check "replay predicts $setting" predicts GPUPOOL_$setting
done
check a_replay_follows_queries_of_the_free_memory
check threads_and_resets_make_a_whole_trace
check a_sudden_end_loses_no_row
check an_exec_keeps_the_earlier_trace
check a_named_pipe_gets_every_row
check a_host_that_takes_the_descriptor_is_left_alone
check the_trace_takes_no_low_descriptor
check a_trace_from_the_middle_of_a_run_is_read
check time_that_runs_backwards_gets_one_warning
check late_frees_and_forks_are_traced_once
check a_free_that_ends_after_its_context_is_replayed
check a_bypass_allocates_nothing_ahead
check "100 absurd sizes" absurd_sizes_do_no_harm 100 0
check "200,000 absurd sizes" absurd_sizes_do_no_harm 200000 1
check an_unwritable_trace_gets_one_warning
check two_processes_do_not_mix_their_rows
check rmms_log_is_read
check a_row_that_looks_like_a_comment_is_not_lost_in_silence
check a_crash_loses_only_the_last_line
for file in $(listed ls tests/traces/*.csv); do
    check "spreadsheets change nothing in $file" spreadsheets_change_nothing "$file"
    check "a cut anywhere in $file" a_cut_anywhere_is_harmless "$file"
done
check bad_traces_are_explained
