# Each message that another check expects to be absent is seen here. tests/runner/messages.txt pairs
# the patterns with these functions.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

build_for_sim "$root" sim-programs
steps=$programs/steps faults=$programs/faults

# The script ends with status 0, so that the command adds its own line.
a_leak() {
    # shellcheck disable=SC2016 # for the inner shell
    gpupool check sh -c '"$0" device:1; true' "$steps"
}

a_reset() {
    pooled "$steps" device:1 reset
}

a_stale_free() {
    pooled "$faults/reset" more
}

a_double_free() {
    pooled "$faults/double_free"
}

an_overflow() {
    pooled GPUPOOL_GUARD=64 "$faults/overflow"
}

a_write_after_free() {
    pooled GPUPOOL_FILL=poison GPUPOOL_QUARANTINE=8M "$faults/write_after_free"
}

a_late_unknown_call() {
    strip -o "$scratch/late" "$faults/late" && pooled "$scratch/late" device free
}

a_suppressed_leak() {
    echo leak:main >"$scratch/patterns" && pooled GPUPOOL_SUPPRESSIONS="$scratch/patterns" "$faults/leak"
}

a_frameworks_cache() {
    cp "$programs/hooks/plugin.so" "$scratch/libc10_cuda.so" &&
        pooled "$steps" load:"$scratch/libc10_cuda.so" device:4M
}

a_gap_in_the_checks() {
    SIM_FAIL=cuMemcpyAsync,719,1 gpupool check "$steps" device:1M free
}

a_failed_allocation() {
    pooled GPUPOOL_PROFILE="$scratch/p" "$steps" device:2G
}

no_allocation() {
    gpupool run "$steps"
}

a_single_allocation() {
    gpupool run "$steps" device:4M free
}

small_managed_blocks() {
    # shellcheck disable=SC2046 # one word for each step
    pooled "$steps" $(yes pair-managed:64K | head -n 200)
}

a_stream_pool() {
    pooled GPUPOOL_STREAM_POOL=4 "$steps" device:4M
}

an_unknown_function() {
    pooled SIM_NEW_CAPTURE_ABI=1 "$steps" device:1
}

an_old_driver() {
    use_build "$build" sim-11.8 && pooled "$steps" device:1
}

# A process's start is known only to 10 ms.
an_exec() {
    pooled GPUPOOL_TRACE="$scratch/trace" "$steps" sleep:30 device:1 exec device:2
}

bad_settings() {
    pooled GPUPOOL_VERBOSITY=loud GPUPOOL_POOLNG=0 GPUPOOL_TRACE=/dev/full \
        GPUPOOL_SUPPRESSIONS="$scratch/missing" "$steps" device:1 free
}

# is_said_after FUNCTION PATTERN: other checks judge the status.
is_said_after() {
    "$1"
    says "$2"
}

listed known_messages >"$folder/rows"
while read -r function pattern; do
    check "$function: $pattern" is_said_after "$function" "$pattern"
done <"$folder/rows"
