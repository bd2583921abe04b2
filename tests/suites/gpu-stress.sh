# A million operations on the real driver, with out-of-memory injected behind the pool.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

a_million_operations() {
    time_limit=900
    stock LD_PRELOAD="$library $programs/hooks/neighbour.so" TEST_GLOBAL_DRIVER=1 \
        NEIGHBOUR_FAIL_EVERY=500 "$programs/stress" 1 1000000 &&
        says 'neighbour saw [0-9]{4}' && grep ' hits' "$err" >>"$summary"
}

check stock stock "$programs/stress" 1 10000
check a_million_operations

# shellcheck source=tests/copy_stress/checks.sh
. tests/copy_stress/checks.sh
check "copies on one thread" copies_as_the_driver_does 1 1 400
check "copies on four threads" copies_as_the_driver_does 2 4 100
