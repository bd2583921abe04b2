# Many threads, with and without injected failures.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs

# shellcheck source=tests/copy_stress/checks.sh
. tests/copy_stress/checks.sh
check "copies on one thread" copies_as_the_driver_does 1 1 100
check "copies on three threads" copies_as_the_driver_does 2 3 25

check stock stock "$programs/stress" 1 5000
check pooled pooled "$programs/stress" 1 20000
check "a small cache, returned when idle" pooled GPUPOOL_DEVICE_CACHE_LIMIT=4M \
    GPUPOOL_PINNED_CACHE_LIMIT=4M GPUPOOL_IDLE_RELEASE=1ms "$programs/stress" 2 10000
check "failing pinned allocations" pooled SIM_FAIL=cuMemHostAlloc,2,3 "$programs/stress" 3 10000

# The only misuse in it is the wrong kind of free.
checks_raise_no_false_alarm() {
    checked pooled "$programs/stress" 6 10000 && says 'summary: 0 B in 0 blocks leaked' &&
        never_says overflow 'after free' 'double free'
}
check checks_raise_no_false_alarm
