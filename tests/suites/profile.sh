# gpupool profile and GPUPOOL_PROFILE, on the simulated driver; and the real readers of their files.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/profile/checks.sh
. tests/profile/checks.sh

build_for_sim "$root" sim-programs
steps=$programs/steps

the_summary_fits_one_screen() {
    profile "$planted" && [ ! -s "$out" ] && [ "$(wc -l <"$err")" -le 30 ] &&
        says '^gpupool: GPU 0 peaked at 70 MiB' '^gpupool: Host peaked at 5 MiB' \
            '^gpupool: +40 MiB  device 0 +hold_every_kind planted.c:[0-9]+ < plant planted.c:[0-9]+$' \
            '^gpupool: +100  device 0  plant planted.c:[0-9]+ < main planted.c:[0-9]+ \[Thrust\]$' \
            'Allocations: 120$' 'Short-lived ones: ' 'Time in allocations: ' 'Left at exit: 72 MiB$' \
            "Wrote $prefix.html"
}

# besides PROCESSES SENTENCE: with 10 MiB in use, 20 cached, and 50 that are managed.
besides() {
    SIM_PROCESSES=$1 profile --idle-release=never "$steps" device:20M free device:2M virtual:8M managed:50M &&
        says "GPU 0 peaked at .* $2"
}

the_rest_of_the_card_is_the_processs_own() {
    besides 900,me:530,700 'explains another 500 MiB' && besides 330 'explains another 300 MiB' &&
        besides 900,700 'NVML does not say' &&
        SIM_PROCESSES=me:104 profile "$steps" device:4M reset && says 'explains another 100 MiB' &&
        page_has 'total("left_bytes") == 4 * MIB'
}

each_gpu_has_its_peak() {
    profile "$steps" device:8M free gpu:1 device:2M device:2M &&
        page_has '[(m["name"], m["peak_bytes"] / MIB) for m in p["memories"]] == [("GPU 0", 8), ("GPU 1", 4)]'
}

# pprof ARGUMENTS...
pprof() {
    stock HOME="$scratch" go tool pprof "$@" "$prefix.pb"
}

pprof_reads_every_measure() {
    command -v go || return 77
    line=$(grep -n 'holds 40' tests/profile/planted.c | cut -d: -f1)
    profile "$planted" && pprof -top -lines && lines 0 . &&
        prints '^Type: peak_bytes' "^ +40MB .* hold_every_kind .*planted.c:$line\$" ' 75MB +100% +main' &&
        pprof -top -sample_index=allocations && prints ' 100 .* thrust::sort<\.\.\.>\(' 'of 120 total' &&
        pprof -top -sample_index=left_bytes -tagfocus=kind=pinned && prints 'accounting for 3MB' &&
        pprof -top -sample_index=time && prints '^Type: time' 'Total samples = [0-9.]+[nmu]?s' &&
        pprof -tags && prints '70.0MB .*: GPU 0' '8.0MB .*: virtual' &&
        pprof -raw && prints 'onerror=alert' 'THRUST_300001_SM_900_NS::sort<std::vector<double'
}

in_a_browser() {
    command -v chromium chromedriver || return 77
    profile "$planted" && stock python3 tests/profile/browser.py "$1" "$prefix.html"
}

a_plain_preload_names_files_as_the_command_does() {
    pooled GPUPOOL_PROFILE="$prefix" "$planted" family && [ -s "$prefix.pb" ] &&
        set -- "$prefix".[0-9]*.pb && [ $# -eq 2 ] &&
        pooled GPUPOOL_PROFILE="$prefix" PMI_RANK=3 "$planted" family && [ -s "$prefix.rank3.pb" ] &&
        set -- "$prefix".rank3.*.pb && [ $# -eq 2 ]
}

a_parents_title_does_not_make_its_child_the_first() {
    pooled GPUPOOL_PROFILE="$prefix" HAS_TITLE=1 "$planted" family && set -- "$prefix".[0-9]*.pb &&
        [ $# -eq 2 ]
}

each_rank_has_its_files() {
    command -v mpirun || return 77
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    profile mpirun -n 2 "$planted" child && stock mpirun -n 2 "$build/gpupool" profile -o "$scratch/q%r" "$planted" child &&
        ls "$prefix.rank0.html" "$prefix.rank1.pb" "$scratch/q0.html" "$scratch/q1.pb"
}

a_prefix_may_be_left_out_or_be_a_folder_or_a_page() {
    cd "$scratch" && mkdir folder && gpupool profile "$steps" cd:/ device:1 &&
        gpupool profile -o folder/ "$steps" device:1 && gpupool profile -o 'a b.html' "$steps" device:1 &&
        ls gpupool-profile.html folder/gpupool-profile.pb 'a b.html' 'a b.pb'
}

a_bad_prefix_is_refused_before_the_program_runs() {
    fails_with 2 profile -o "$scratch/missing/p" echo ran && [ ! -s "$out" ] &&
        says "cannot write the profile to $scratch/missing/p: No such file" &&
        fails_with 2 profile -o 50%z echo ran && says 'has a % that is not' &&
        fails_with 2 profile -o off echo ran && says 'turns the profile off' &&
        ends_with 3 GPUPOOL_PROFILE="$scratch/missing/p" "$steps" device:1 exit:3 &&
        says 'At the peak: 1 B' 'cannot write the profile to .*p.html: No such file'
}

a_signal_writes_the_profile_of_a_running_process() {
    profile --report-signal=40 "$steps" device:3M raise:40 await:"$prefix.html" free &&
        says 'Live now: 3 MiB' 'Left at exit: none'
}

an_exit_from_a_signal_handler_writes_nothing() {
    fails_with 12 profile -o "$prefix" "$planted" handler && [ ! -e "$prefix.pb" ]
}

a_watchdog_can_end_a_stuck_process() {
    fails_with 9 profile -o "$prefix" "$planted" watchdog
}

a_hung_nvml_stops_neither_a_reset_nor_the_exit() {
    SIM_NVML_HANGS=1 profile "$steps" device:1M reset gpu:0 device:2M && says 'peaked at 2 MiB .* NVML does not say'
}

stacks_beyond_the_cap_are_still_counted() {
    profile "$planted" crowd && says 'too many stacks' '5001  device 0  \(other stacks\)' &&
        page_has 'len(p["stacks"]) == 20001 and total("allocations") == 25001'
}

a_check_may_profile_too() {
    fails_with 1 check --profile="$prefix" "$planted" && lines 3 leak: &&
        page_has tests/profile/planted.c holds
}

text_folds_libraries_and_stops_at_main() {
    fails_with 1 check "$planted" thrust && sed -n 's/ [^ ]*planted.c:[0-9]*//p' "$err" >"$out" &&
        printf 'gpupool:     %s\n' '#0-1 thrust::sort<...>(std::vector<...>) [Thrust]' '#2 main' |
        diff - "$out" && gpupool run --stacks=16 --json=/dev/stdout "$planted" thrust &&
        prints '"void thrust::THRUST_300001_SM_900_NS::temporary<std::vector<double, std::allocator' libc.so
}

check_profiles
check_cases contract profiled pooled GPUPOOL_PROFILE="$folder/p.%p"
check the_summary_fits_one_screen
check the_rest_of_the_card_is_the_processs_own
check each_gpu_has_its_peak
check pprof_reads_every_measure
for case in views zoom search folding text; do
    check "the page: $case" with_module selenium in_a_browser $case
done
check a_plain_preload_names_files_as_the_command_does
check a_parents_title_does_not_make_its_child_the_first
check each_rank_has_its_files
check a_prefix_may_be_left_out_or_be_a_folder_or_a_page
check a_bad_prefix_is_refused_before_the_program_runs
check a_signal_writes_the_profile_of_a_running_process
check an_exit_from_a_signal_handler_writes_nothing
check a_watchdog_can_end_a_stuck_process
check a_hung_nvml_stops_neither_a_reset_nor_the_exit
check stacks_beyond_the_cap_are_still_counted
check a_check_may_profile_too
check text_folds_libraries_and_stops_at_main
