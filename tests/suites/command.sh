# The command line, gpupool run and check, and why the pool cannot help.
# shellcheck disable=SC2154,SC2034,SC2016 # shared with tests/run; and quoted for inner shells

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

build_for_sim "$root" sim-programs
steps=$programs/steps

help_and_version_go_to_stdout() {
    gpupool --version && prints '^gpupool [0-9]+\.[0-9]+\.[0-9]+$' && gpupool --help &&
        cp "$out" "$scratch/verbs" || return
    for verb in run check compare tune plot replay; do
        grep -q "^  $verb " "$scratch/verbs" && gpupool $verb --help-all && lines 0 . &&
            prints "^Usage: gpupool $verb " '^  --device-cache-limit=SIZE' || return
    done
    ! "$build/gpupool" --help >/dev/full
}

the_librarys_path_can_be_preloaded() {
    gpupool library && lines 0 . && prints '^/' &&
        stock LD_PRELOAD="$(cat "$out")" "$steps" device:4M free device:4M free && says ' 1 hit ' &&
        mistake 'library takes no arguments' library --fill=zero && mkdir "$scratch/a b" &&
        cp "$build/gpupool" "$scratch/a b" && has_status 125 stock "$scratch/a b/gpupool" library &&
        [ ! -s "$out" ] && cp "$build/libgpupool.so" "$scratch/a b" &&
        stock "$scratch/a b/gpupool" library && says 'cannot hold a path with a space'
}

# mistake MESSAGE ARGUMENTS...
mistake() {
    message=$1
    shift
    fails_with 2 "$@" && says "$message" && [ ! -s "$out" ]
}

mistakes_are_explained_and_nothing_is_run() {
    mistake ^Usage && mistake 'no command "rnu"' rnu && mistake 'run needs a program' run -- &&
        mistake 'no option --device-spilt; the nearest .* --device-split' run --device-spilt echo &&
        mistake '--guard "lots" is not a size' run --guard=lots echo &&
        mistake '--log needs a value' run --log -- echo &&
        cp "$steps" "$scratch" && mistake 'steps" is a program' run --json "$scratch/steps" echo &&
        mistake 'tune has no option -o' tune -o a b &&
        mistake 'tune takes one trace, not 2' tune a b &&
        mistake '--budget "0" leaves no memory' tune --budget 0 a &&
        mistake 'plot needs a file' plot a &&
        mistake '--runs "1" is not a number from 2' compare -n1 echo
}

arguments_arrive_untouched() {
    gpupool run printf '[%s]' '' 'a b' '$x*' -- --help --log=x "$(printf '\377\n.')" &&
        printf '[][a b][$x*][--][--help][--log=x][\377\n.]' | cmp - "$out"
}

the_program_takes_over_the_process() {
    stock sh -c 'echo $$; exec "$0" run -- sh -c "echo \$\$"' "$build/gpupool" &&
        [ "$(wc -l <"$out")" -eq 2 ] && [ "$(uniq "$out" | wc -l)" -eq 1 ] &&
        [ "$(echo input | "$build/gpupool" run cat)" = input ] &&
        fails_with 7 run "$steps" device:1 exit:7 && fails_with 143 run "$steps" raise:15
}

ignored_and_blocked_signals_stay_so() {
    set -- env --ignore-signal=HUP,PIPE,CHLD --block-signal=USR1
    "$@" grep '^Sig[BI]' /proc/self/status >"$scratch/expected" &&
        "$@" "$build/gpupool" run grep '^Sig[BI]' /proc/self/status | diff "$scratch/expected" -
}

flags_override_variables() {
    stock GPUPOOL_POOLING=on "$build/gpupool" run --pooling off --device-split "$steps" device:4M \
        free device:4M && says ' 0 hits ' &&
        gpupool run --device-split printenv GPUPOOL_DEVICE_SPLIT && prints '^on$'
}

off_is_no_file_name() {
    mkdir "$scratch/empty" && cd "$scratch/empty" &&
        gpupool run --json=off --trace=OFF --log=None "$steps" device:1 && says peak && rmdir "$PWD"
}

other_preloads_stay_in_front() {
    stock LD_PRELOAD="$library libm.so.6:libdl.so.2" "$build/gpupool" run printenv LD_PRELOAD &&
        [ "$(cat "$out")" = "libm.so.6:libdl.so.2:$(realpath "$library")" ]
}

# moved_to FOLDER: runs a copy of the command and the library through a link.
moved_to() {
    mkdir "$scratch/$1" && cp "$build/gpupool" "$library" "$scratch/$1" &&
        ln -sf "$1/gpupool" "$scratch/link" &&
        stock "$scratch/link" run "$steps" device:1 free device:1
}

the_library_is_found_or_missed_aloud() {
    moved_to 'two words' && says ' 1 hit ' && ! moved_to a:b && says 'path has a colon' &&
        rm "$scratch/a:b/libgpupool.so" || return
    stock "$scratch/link" run true
    [ $? -eq 125 ] && says 'cannot find libgpupool.so in'
}

a_program_that_cannot_start_is_explained() {
    fails_with 127 run no-such-program && says 'cannot run no-such-program: No such file' &&
        fails_with 126 run ./README.md && says 'Permission denied' &&
        cd "$programs" && fails_with 127 run steps && says 'put \./ before it'
}

a_static_program_runs_but_is_not_checked() {
    echo 'int main(void) { return 0; }' | ${CC:-cc} -static -x c - -o "$scratch/static" ||
        skip_because "the compiler cannot link statically"
    gpupool run "$scratch/static" && says 'preload cannot take: .*static is statically linked' &&
        PATH=$scratch:$PATH fails_with 125 check static && fails_with 1 compare "$scratch/static"
}

check_fails_on_every_fault() {
    for fault in leak double_free free_after_reuse overflow write_after_free; do
        fails_with 1 check "$programs/faults/$fault" && says "#0 .*$fault.c:[0-9]+$" || return
    done
    gpupool check "$programs/faults/clean" && fails_with 7 check "$steps" device:1 exit:7 &&
        fails_with 9 check --exitcode=9 "$steps" device:1 &&
        ! gpupool check "$steps" zeroed-device:8M free && says 'holds_only'
}

# in_order PATTERN...: the first lines on stderr that match them come in this order.
in_order() {
    says "$@" && for pattern; do grep -nE -m1 -- "$pattern" "$err"; done | sort -nc
}

faults_come_before_statistics() {
    fails_with 1 check "$steps" device:1 misuse misuse &&
        in_order 'leak: ' 'repeated: ' ' hits? ' 'summary: ' &&
        fails_with 1 check --swept=fail "$programs/faults/reset" && in_order 'swept by' ' hits? ' &&
        fails_with 1 check env SIM_FAIL=cuMemcpyAsync,719,1 "$steps" device:1M free &&
        in_order 'not fully checked' ' hits? '
}

no_script_turns_a_fault_into_a_pass() {
    fails_with 1 check sh -c '"$0" device:1; true' "$steps" && says 'sh ended with status 0, but' &&
        fails_with 1 check "$steps" misuse _exit && gpupool check --exitcode=0 "$steps" misuse &&
        fails_with 125 check env -u LD_PRELOAD "$steps" sleep:2000 && says 'steps .* not checked' &&
        ! stock GPUPOOL_EXITCODE=yes "$build/gpupool" check true && says 'EXITCODE="yes" is not'
}

# is_not_checked CAUSE COMMAND...: even where a script ignores the status.
is_not_checked() {
    cause=$1
    shift
    fails_with 1 check sh -c '"$@"; true' sh "$@" && says "^gpupool: not checked: .*: $cause" &&
        never_says 'leaked or misused'
}

checks_that_time_out_fail() {
    is_not_checked 'the last checks .* did not finish' \
        env SIM_STUCK=cuMemcpyAsync GPUPOOL_GUARD=0 "$steps" device:1M free
}

# The first fault of this program is found at exit, so its frames are named there.
a_slow_report_is_no_time_out() {
    ${CC:-cc} -shared -fPIC tests/command/slow_debug_info.c -o "$scratch/slow.so" &&
        LD_PRELOAD=$scratch/slow.so fails_with 1 check "$programs/faults/write_after_free" &&
        says 'reading slowly' ', 2 misuses' && never_says 'not checked'
}

memory_that_cannot_be_read_fails() {
    is_not_checked 'the driver refused access' \
        env SIM_FAIL=cuMemcpyAsync,719,1 "$steps" device:1M free
}

calls_that_go_unseen_fail() {
    is_not_checked 'some of its calls can get round' env SIM_NEW_CAPTURE_ABI=1 "$steps" &&
        is_not_checked 'some of its calls can get round' sh -c \
            'LD_PRELOAD=$0:$LD_PRELOAD exec "$@"' "$programs/hooks/stand_in.so" "$steps" &&
        is_not_checked 'gpupool could not record' \
            env SIM_FAIL=cuGraphGetNodes,999,1 "$programs/leaks/kinds" graph_that_is_launched leave &&
        use_build "$build" sim-11.8 && is_not_checked 'gpupool could not record' "$steps" device:1
}

# The first free allocates the large table of recent frees, under the lock.
an_exit_on_top_of_the_lock_fails() {
    ${CC:-cc} -shared -fPIC tests/command/exit_in_calloc.c -o "$scratch/exit.so" || return
    set -- sh -c 'LD_PRELOAD=$0:$LD_PRELOAD exec "$@"' "$scratch/exit.so" "$steps" device:1 free
    is_not_checked 'it exited in the middle of a CUDA call' env GPUPOOL_QUARANTINE=0 "$@" &&
        ends_with 9 GPUPOOL_EXITCODE=9 "$@" && says 'not checked' && pooled "$@" && lines 0 .
}

a_process_that_outlives_the_program_fails() {
    fails_with 1 check --report-signal=40 --json="$scratch/report" sh -c '
        "$0" device:1 free raise:40 await:"$1/end" &
        until [ -e "$1/report" ]; do sleep 0.01; done' "$steps" "$scratch"
    status=$?
    touch "$scratch/end"
    [ $status -eq 0 ] && says 'not checked: steps .*: it outlived the program$'
}

check_needs_its_file() {
    export TMPDIR="$scratch/temporary"
    mkdir "$TMPDIR" && has_status 125 stock prlimit --fsize=2000 "$build/gpupool" check echo ran &&
        says 'cannot write in .*temporary \(set TMPDIR\): File too large$' && [ ! -s "$out" ] &&
        fails_with 1 check sh -c 'rm -r "$TMPDIR"/*; "$0" device:1; true' "$steps" &&
        says 'sees only the exit status of steps' 'not checked: .* was removed' && rmdir "$TMPDIR"
}

check_passes_on_input_and_signals_and_leaves_no_files() {
    export TMPDIR="$scratch/temporary"
    mkdir "$TMPDIR" && [ "$(echo input | "$build/gpupool" check cat)" = input ] &&
        fails_with 143 check "$steps" raise:15 && fails_with 127 check no-such-program &&
        fails_with 4 check sh -c 'trap "exit 4" USR1; kill -USR1 $PPID; while :; do sleep 0.01; done' &&
        fails_with 4 check sh -c 'trap "exit 4" 40; kill -40 $PPID; while :; do sleep 0.01; done' &&
        rmdir "$TMPDIR"
}

# timeout leaves the terminal's process group.
ctrl_c_reaches_a_checked_program() {
    needs script
    { until [ -e "$scratch/ready" ]; do sleep 0.01; done && printf '\003'; } |
        env --default-signal=INT script -qec "exec '$build/gpupool' check timeout 20 \
            sh -c 'touch $scratch/ready; exec sleep 30'" /dev/null
    [ $? -eq 130 ]
}

a_program_with_address_sanitizer_starts() {
    echo 'int main(void) { return 3; }' |
        ${CC:-cc} -fsanitize=address -x c - -o "$scratch/asan" ||
        skip_because "the compiler has no AddressSanitizer"
    unset ASAN_OPTIONS
    # shellcheck disable=SC2086 # two words or none
    fails_with 3 run $fixed_layout "$scratch/asan"
}

a_program_without_allocations_is_told_so() {
    gpupool run true && says '^gpupool: true made no CUDA allocation: it never loaded the driver$' &&
        gpupool run "$steps" && says 'steps loaded CUDA, but made no CUDA allocation' &&
        gpupool run timeout 60 "$steps" && lines 1 . && says 'timeout started other processes' &&
        gpupool run "$steps" device:1 && never_says 'no CUDA' &&
        gpupool run --verbosity=quiet true && lines 0 . && pooled "$steps" && lines 0 .
}

a_framework_is_named_only_if_it_pools() {
    cp "$programs/hooks/plugin.so" "$scratch/libc10_cuda.so"
    set -- "$steps" load:"$scratch/libc10_cuda.so" device:4M
    little_to_gain 'PyTorch .* PYTORCH_NO_CUDA_MEMORY_CACHING=1' "$@" &&
        gpupool run "$@" free device:4M free device:4M && never_says 'little to gain' &&
        gpupool run --pooling=off "$@" && never_says 'little to gain' &&
        little_to_gain 'allocates once' "$steps" device:4M free &&
        little_to_gain 'above the cache limit' "$steps" device:300M free device:300M free
}

check_pytest tests/command/test_help.py tests/command/test_scripts.py
check_pytest tests/command/test_completion.py
check help_and_version_go_to_stdout
check the_librarys_path_can_be_preloaded
check mistakes_are_explained_and_nothing_is_run
check arguments_arrive_untouched
check the_program_takes_over_the_process
check ignored_and_blocked_signals_stay_so
check flags_override_variables
check off_is_no_file_name
check other_preloads_stay_in_front
check the_library_is_found_or_missed_aloud
check a_program_that_cannot_start_is_explained
check a_static_program_runs_but_is_not_checked
check each_rank_has_its_pool
check a_program_with_address_sanitizer_starts
check ctrl_c_reaches_a_checked_program
check check_fails_on_every_fault
check faults_come_before_statistics
check no_script_turns_a_fault_into_a_pass
check checks_that_time_out_fail
check a_slow_report_is_no_time_out
check memory_that_cannot_be_read_fails
check calls_that_go_unseen_fail
check an_exit_on_top_of_the_lock_fails
check a_process_that_outlives_the_program_fails
check check_needs_its_file
check check_passes_on_input_and_signals_and_leaves_no_files
check a_program_without_allocations_is_told_so
check other_kinds_of_memory_are_named
check a_framework_is_named_only_if_it_pools
