# Runs a file of pytest tests beside the other checks, and counts each test as a check.
# shellcheck disable=SC2154 # the variables are shared with tests/run

# record_tests FILE: run_pytest.py describes the lines.
record_tests() {
    while read -r outcome words; do
        case $outcome in
        passed) echo passed >>"$results" ;;
        skipped) skip "$words" ;;
        *) fail "${words#* }" "$own/${words%% *}" ;;
        esac
    done <"$1"
}

run_pytest() {
    own=$folder/$started
    mkdir "$own" && touch "$own/outcomes"
    TEST_BUILD=$build TEST_LIBRARY=$library TEST_DRIVER_PATH=$driver_path TEST_FAULTS=${faults:-} \
        python3 tests/runner/run_pytest.py "$root/tools" "$own" "$@" >"$own.notes" 2>&1 </dev/null 9>&-
    status=$?
    record_tests "$own/outcomes"
    # A failed test explains the status. Otherwise pytest is missing, or could not run the file.
    [ $status -eq 0 ] || grep -q ^failed "$own/outcomes" || fail "pytest $*" "$own.notes"
    free_slot
}

# check_pytest ARGUMENTS...: the tests use the present build, library, driver and $faults.
check_pytest() {
    started=$((started + 1))
    run_pytest "$@" &
    await_slot
}
