# gpupool.h.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs

# the_header_stands_alone COMPILER FLAGS...
the_header_stands_alone() {
    "$@" -I. -Wall -Wextra -Wpedantic -Werror tests/api/user.c -o "$scratch/user" -ldl &&
        stock "$scratch/user" && echo 0 0 0 0 0 | diff - "$out" &&
        pooled "$scratch/user" && echo 1 1 1 0 0 | diff - "$out" && lines 0 .
}

a_report_comes_before_the_one_at_exit() {
    pooled "$programs/api" a_report_lists_the_live_blocks && lines 2 'device 0: peak' &&
        says 'live: device 0: 3 MiB in 1 block' 'everything was freed' && never_says leak:
}

check_cases api pooled pooled
check "deferred frees are trimmed too" pooled GPUPOOL_FREE=defer "$programs/api" \
    a_trim_returns_the_cache_and_keeps_live_blocks
check "a trim returns an unused arena" pooled GPUPOOL_DEVICE_ARENA=32M "$programs/api" \
    a_trim_does_not_invalidate_a_capture
check "a cancellation waits for a slow trim" pooled SIM_SLOW=cuMemFreeHost "$programs/api" \
    no_function_is_a_cancellation_point
check a_report_comes_before_the_one_at_exit
check "the header as C99" the_header_stands_alone "${CC:-cc}" -std=c99
if command -v c++ >/dev/null; then
    check "the header as C++" the_header_stands_alone c++ -x c++ -std=c++11
else
    skip "there is no C++ compiler"
fi
