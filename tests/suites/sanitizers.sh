# The unit tests, the contract and the stress test under ASan, UBSan and TSan.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# The library is preloaded ahead of the sanitizer's runtime, but does not replace malloc.
export ASAN_OPTIONS=verify_asan_link_order=0
export TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0

sanitized() {
    # These handlers do what no handler should, as many programs' do.
    case $* in *a_signal_handler_may*) TSAN_OPTIONS=$TSAN_OPTIONS:report_signal_unsafe=0 ;; esac
    # shellcheck disable=SC2086 # two words or none
    stock $fixed_layout env LD_PRELOAD="$library" "$@"
}

# With dynamic TLS, TSan fails at random: see the driver's flags in tests/tests.mk.
driver_has_only_static_tls() {
    readelf -rW "$build/sim/libcuda.so.1" >"$scratch/relocations" &&
        ! grep -E 'DTPMOD|TLSDESC' "$scratch/relocations"
}

reports_on_a_signal() {
    checked sanitized GPUPOOL_REPORT_SIGNAL=USR1 GPUPOOL_JSON="$scratch/report.json" "$@" \
        "$programs/pooled" a_signal_may_interrupt_any_call
}

# A leak in one reading would make the screen's memory grow each second.
top_frees_its_reading() {
    GPUPOOL_PROFILE=$scratch/p LD_PRELOAD=$library LD_LIBRARY_PATH=$driver_path \
        $fixed_layout "$programs/steps" device:4M pinned:4M "await:$scratch/end" 2>/dev/null &
    job=$!
    until [ -e "$scratch/p.record" ] || ! kill -0 $job; do sleep 0.1; done
    # shellcheck disable=SC2086 # two words or none
    stock SIM_PROCESSES=30 $fixed_layout "$build/gpupool" top --once
    status=$?
    touch "$scratch/end" && wait $job && [ $status = 0 ] && grep -q "process $job)" "$out" &&
        grep -q 'by NVML' "$out"
}

# shellcheck source=tests/modes/checks.sh
. tests/modes/checks.sh
runner=sanitized

# The first two need a GPU. ThreadSanitizer's own thread would keep the next two's processes alive,
# and instrumented code needs more stack.
unsanitized="the_video_decoder_finds_memory_straight_after_a_free
    the_size_of_an_array_is_estimated_as_the_driver_lays_it_out
    an_ageing_cache_keeps_no_process_alive a_lasting_cache_keeps_no_process_alive
    a_free_needs_little_more_stack_than_the_drivers"

for sanitizers in address,undefined thread; do
    if ! echo 'int main(void) { return 0; }' |
        ${CC:-cc} -fsanitize=$sanitizers -x c - -o "$folder/probe" 2>/dev/null; then
        skip "the compiler has no -fsanitize=$sanitizers"
        continue
    fi
    build_for_sim "$root/${sanitizers%,*}" case-programs SANITIZE=$sanitizers CFLAGS="-O1 -g1"
    check "static TLS, $sanitizers" driver_has_only_static_tls
    for test in $(unit_tests); do
        check "$test, $sanitizers" sanitized "$programs/unit/$test"
    done
    check_cases contract "$sanitizers" sanitized
    check_cases pooled "$sanitizers" sanitized
    check_cases staging "$sanitizers" sanitized
    for case in $(cases_of reclaim "$unsanitized"); do
        check "$case, $sanitizers" sanitized "$programs/reclaim" "$case"
    done
    for case in fork_while_other_threads_allocate exit_while_other_threads_allocate; do
        check "$case, every check on, $sanitizers" checked sanitized "$programs/contract" $case
    done
    check "stress, every check on, $sanitizers" checked sanitized "$programs/stress" 6 3000
    check "copies on idle cores, $sanitizers" sanitized env \
        LD_PRELOAD="$library:$programs/idle_host.so" "$programs/copy_stress" 3 2 30
    check "copies on two threads, $sanitizers" sanitized "$programs/copy_stress" 4 2 25
    check "reports on a signal, $sanitizers" reports_on_a_signal
    check "a profile, $sanitizers" sanitized GPUPOOL_PROFILE="$folder/p.%p" "$programs/profile/planted"
    check "stress, profiled, $sanitizers" sanitized GPUPOOL_PROFILE="$folder/p.%p" "$programs/stress" 7 3000
    check "profiles on a signal, $sanitizers" reports_on_a_signal GPUPOOL_PROFILE="$folder/p.%p"
    check_promises
    check "stress, every mode, $sanitizers" in_every_mode sanitized TEST_IPC_MAY_BE_REFUSED=1 \
        GPUPOOL_DEFER_LIMIT=8M GPUPOOL_IDLE_RELEASE=1ms "$programs/stress" 9 4000
    for case in fork_while_other_threads_allocate exit_while_other_threads_allocate; do
        check "$case, every mode, $sanitizers" in_every_mode sanitized "$programs/contract" $case
    done
    check_cases api "$sanitizers" sanitized
    for verb in replay tune; do
        # shellcheck disable=SC2086 # two words or none
        check "$verb, $sanitizers" stock $fixed_layout "$build/gpupool" $verb tests/traces/version-1.csv
    done
    check "top, $sanitizers" top_frees_its_reading
    check "stress, failing allocations, $sanitizers" sanitized SIM_FAIL=cuMemAlloc_v2,2,20 \
        "$programs/stress" 4 4000
    check "stress, failing waits, $sanitizers" sanitized SIM_FAIL=cuEventSynchronize,999,10 \
        GPUPOOL_DEVICE_CACHE_LIMIT=4M GPUPOOL_IDLE_RELEASE=1ms "$programs/stress" 5 4000
done
