# The verbs, flags and exit statuses of docs/command.md, docs/traces.md and the help.
# shellcheck disable=SC2154,SC2034,SC2016 # shared with tests/run; and quoted for inner shells

sample=$release/traces/two-gpus.csv

help_and_version_succeed() {
    gpupool --version && prints '^gpupool [0-9]+\.[0-9]+\.[0-9]+$' || return
    for verb in '' compare run check tune plot replay; do
        gpupool $verb --help && prints . && gpupool $verb -h && prints . || return
    done
}

a_mistake_gives_2_and_runs_nothing() {
    is_a_mistake && is_a_mistake rnu echo ran && is_a_mistake plot "$sample" &&
        is_a_mistake tune --budget lots "$sample" && is_a_mistake compare --runs none -- echo ran ||
        return
    for verb in compare run check tune plot replay; do
        is_a_mistake $verb && is_a_mistake $verb --no-such-flag -- echo ran || return
    done
}

a_flag_overrides_its_variable_in_each_form() {
    export GPUPOOL_DEVICE_CACHE_LIMIT=1G GPUPOOL_POOLING=on GPUPOOL_DEVICE_SPLIT=off
    for verb in run check; do
        gpupool $verb --device-cache-limit 2G --pooling off --log="$scratch/log" --json "$json" \
            --trace=t --suppressions /dev/null --device-split printenv GPUPOOL_DEVICE_CACHE_LIMIT \
            GPUPOOL_POOLING GPUPOOL_LOG GPUPOOL_JSON GPUPOOL_TRACE GPUPOOL_SUPPRESSIONS \
            GPUPOOL_DEVICE_SPLIT &&
            [ "$(xargs <"$out")" = "2G off $scratch/log $json t /dev/null on" ] || return
    done
}

run_becomes_the_program() {
    gpupool run --json="$json" -- "$steps" device:4M free device:4M && shows 'first["hits"] == 1' &&
        gpupool run -- printf '[%s]' '' 'a b' --help && prints '^\[\]\[a b\]\[--help\]$' &&
        stock sh -c 'echo $$; exec "$0" run -- sh -c "echo \$\$"' "$build/gpupool" &&
        [ "$(uniq -d "$out" | wc -l)" -eq 1 ]
}

run_adds_to_the_environment() {
    stock LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verbosity=0 "$build/gpupool" run -- env &&
        prints '^LD_PRELOAD=libm.so.6[: ].*/libgpupool.so[.0-9]*$' \
            '^ASAN_OPTIONS=.*verify_asan_link_order=0' '^ASAN_OPTIONS=.*verbosity=0'
}

# the_status_is_the_programs_or_says_why_not run|check
the_status_is_the_programs_or_says_why_not() {
    gpupool "$1" -- "$steps" device:1 free && fails_with 7 "$1" -- "$steps" device:1 exit:7 &&
        fails_with 143 "$1" -- "$steps" raise:15 && [ "$(echo in | "$build/gpupool" "$1" cat)" = in ] &&
        fails_with 126 "$1" -- "$sample" && fails_with 127 "$1" -- no-such-program &&
        cp "$build/gpupool" "$scratch" && has_status 125 stock "$scratch/gpupool" "$1" -- true
}

check_fails_on_a_fault_in_any_process() {
    for fault in leak double_free free_after_reuse overflow write_after_free; do
        fails_with 1 check -- "$faults/$fault" || return
    done
    gpupool check -- "$faults/clean" && gpupool check -- "$faults/reset" &&
        fails_with 9 check --exitcode=9 -- "$steps" device:1 &&
        fails_with 1 check -- sh -c '"$0" device:1; true' "$steps" &&
        fails_with 1 check -- "$steps" misuse _exit
}

check_keeps_what_is_set_and_passes_on_signals() {
    stock GPUPOOL_GUARD=8 "$build/gpupool" check -- printenv GPUPOOL_GUARD && prints '^8$' || return
    for signal in TERM USR1 USR2 40; do
        fails_with 4 check -- sh -c 'trap "exit 4" $0; kill -$0 $PPID; while :; do sleep 0.01; done' \
            $signal || return
    done
}

# a_lost_preload_gives STATUS VERB
a_lost_preload_gives() {
    fails_with "$1" "$2" -- env -u LD_PRELOAD "$steps" device:1 sleep:2000
}

# compare_runs_the_program TIMES [FLAGS...]
compare_runs_the_program() {
    times=$1
    shift
    gpupool compare "$@" -- sh -c '"$0" device:4M free device:4M free; echo >>"$1"; echo same' \
        "$steps" "$scratch/runs" && [ "$(wc -l <"$scratch/runs")" -eq "$times" ]
}

compare_fails_on_a_difference_or_a_failed_run() {
    export TMPDIR="$scratch"
    fails_with 1 compare -n 2 -- sh -c '"$0" device:1 free; echo "with $LD_PRELOAD"' "$steps" &&
        fails_with 1 compare -n 2 -- "$steps" device:1 free exit:5
}

# The table is for people. What follows it, from the first comment or export, is for a shell.
tunes_advice_can_be_evaluated_and_keeps_the_budget() {
    set -- "$steps" device:2M free device:2M free device:8M free device:32M free \
        pinned:4M free pinned:16M free
    gpupool run --trace="$trace" -- "$@" &&
        gpupool tune --budget 36M --pinned-budget=18M --device-max-size '1 gb' "$trace" &&
        sed -n '/^\(#\|export\) /,$p' "$out" >"$scratch/advice" &&
        reported sh -ec '. "$0"; [ "$GPUPOOL_DEVICE_MAX_SIZE" ]; exec "$@"' "$scratch/advice" "$@" &&
        lines 0 'GPUPOOL_[A-Z_]*="|not a setting' &&
        shows 'first["hits"] > 0' 'first["peak_held_bytes"] <= 36 * M' \
            'statistics[1]["peak_held_bytes"] <= 18 * M'
}

replay_takes_settings_and_standard_input() {
    set -- "$release/traces/rmm.csv"
    gpupool replay "$1" && cp "$out" "$scratch/pooled" &&
        "$build/gpupool" replay - <"$1" | diff "$scratch/pooled" - &&
        gpupool replay --pooling=off "$1" && prints ' 10 +10 +100.00% ' &&
        GPUPOOL_POOLING=off "$build/gpupool" replay "$1" | diff "$out" - &&
        "$build/gpupool" tune --budget 12M - <"$1" >"$out" && prints '^export GPUPOOL_'
}

what_is_no_trace_gives_1() {
    for path in "$scratch/missing" "$release/gpupool.h"; do
        fails_with 1 replay "$path" && fails_with 1 tune "$path" || return
    done
}

# Each drawing takes seconds, so the other formats are left to the plot suite.
plot_draws_a_picture() {
    with_module matplotlib gpupool plot --device-cache-limit=8M "$sample" --output "$scratch/a.png" &&
        head -c 4 "$scratch/a.png" | grep -qa PNG
}

still plot_draws_a_picture
still a_lost_preload_gives 125 check
still a_lost_preload_gives 1 compare
still help_and_version_succeed
still a_mistake_gives_2_and_runs_nothing
still a_flag_overrides_its_variable_in_each_form
still run_becomes_the_program
still run_adds_to_the_environment
still the_status_is_the_programs_or_says_why_not run
still the_status_is_the_programs_or_says_why_not check
still check_fails_on_a_fault_in_any_process
still check_keeps_what_is_set_and_passes_on_signals
still compare_runs_the_program 11
still compare_runs_the_program 7 --runs 3
still compare_runs_the_program 5 --runs=2 --device-cache-limit=8M
still compare_runs_the_program 5 -n 2
still compare_runs_the_program 5 -n2
still compare_fails_on_a_difference_or_a_failed_run
still tunes_advice_can_be_evaluated_and_keeps_the_budget
still replay_takes_settings_and_standard_input
still what_is_no_trace_gives_1
