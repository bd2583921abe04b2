# tests/run itself, on small suites that each check writes.
# shellcheck disable=SC2154,SC2016 # shared with tests/run; and quoted for inner shells

sample=tests/runner/sample_outcomes.py

set_up() {
    mkdir -p "$scratch/tests/suites" "$scratch/build/tests" "$scratch/temporary" &&
        cp -R tests/run tests/runner tests/modes "$scratch/tests" && cd "$scratch" || return
    export TMPDIR="$scratch/temporary" JOBS=2 NO_SKIPS=
}

# run_text STATUS TEXT [NAME]: runs the text as a suite. All that the runner prints goes to $err.
run_text() {
    echo "$2" >"tests/suites/${3:-inner}.sh" &&
        has_status "$1" stock sh -c 'exec tests/run build "$0" >&2' "${3:-inner}"
}

# write_contract LISTING [CASE]: the shell code with which a contract program lists and runs cases.
write_contract() {
    printf '#!/bin/sh\nif [ $# = 0 ]; then %s; else %s; fi\n' "$1" "${2:-:}" >build/tests/contract &&
        chmod +x build/tests/contract
}

each_result_is_counted() {
    set -- 'check absent needs no-such-tool'
    run_text 1 'check good true; check bad stock sh -c "echo why; exit 3";'"$1" &&
        says '^FAIL inner: bad$' '^    why$' '^inner: 1 ok$' '^1 passed, 1 failed, 1 skipped$' &&
        run_text 0 "$1" && NO_SKIPS=1 run_text 1 "$1"
}

a_skip_must_say_why() {
    run_text 0 'check absent needs no-such-tool' &&
        says '^skip inner: absent: no-such-tool is not in PATH$' &&
        run_text 0 'check absent stock sh -c "echo skipped: no card >&2; exit 77"' &&
        says '^skip inner: absent: no card$' &&
        run_text 1 'check absent exit 77' && says 'absent: status 77 with no reason$'
}

each_pytest_test_is_counted() {
    ln -s "$root/tools" build/tools
    run_text 1 "check true; check_pytest $sample" && says '^2 passed, 2 failed, 1 skipped$' \
        '^FAIL inner: .*::test_bad$' 'assert 3 == 4$' "the fixture's fault$" \
        '^skip inner: .*::test_absent: there is no tool$' &&
        NO_SKIPS=1 run_text 1 "check_pytest $sample::test_absent" && says '^0 passed, 1 failed'
}

a_pytest_file_must_load_and_have_tests() {
    ln -s "$root/tools" build/tools && touch empty.py && echo '(' >broken.py &&
        run_text 1 'check true; for file in empty broken missing; do check_pytest $file.py; done' &&
        says '^1 passed, 3 failed' SyntaxError 'no tests ran' 'not found: missing.py'
}

# With these flags, Python finds no installed package.
a_missing_pytest_is_a_failure() {
    printf '#!/bin/sh\nexec "%s" -I -S "$@"\n' "$(command -v python3)" >build/python3 &&
        chmod +x build/python3 && PATH=$PWD/build:$PATH &&
        run_text 1 "check_pytest $sample" && says 'These tests need pytest' '^0 passed, 1 failed'
}

# absent_after STATUS OUTPUT PATTERN
absent_after() {
    run_text "$1" "absent() { stock sh -c 'echo $2 >&2' && never_says $3; }; check absent"
}

an_absent_message_must_be_a_known_one() {
    absent_after 0 peak summary && absent_after 1 summary summary &&
        absent_after 1 peak sumary && says 'not in tests/runner/messages.txt: sumary$' &&
        run_text 1 'check absent lines 0 summary' && says 'use never_says'
}

a_suite_must_have_checks_and_reach_its_end() {
    run_text 1 : && says 'has no check' && run_text 1 'check true; exit 1' && says 'ended early' &&
        MAKE=false run_text 1 'build_for_sim "$root" all; check true' && says '^0 passed'
}

# Each of the two checks waits until the other has written its files.
checks_run_together_and_share_no_file() {
    run_text 0 'meet() {
            stock echo $1 && echo $1 >"$scratch/file" && touch $1 &&
                timeout 20 sh -c "until [ -e $2 ]; do sleep 0.01; done" &&
                grep -qx $1 "$out" && grep -qx $1 "$scratch/file"
        }
        check first meet a b; check second meet b a' && rmdir "$TMPDIR"
}

checks_on_a_gpu_run_alone() {
    unset JOBS
    run_text 0 'alone() { mkdir card && sleep 0.2 && rmdir card; }
        check alone; check alone; alone || exit' gpu-inner
}

an_empty_or_failed_list_fails() {
    for listing in : 'echo one; exit 1'; do
        write_contract "$listing" && run_text 1 'check true; check_cases contract label true' &&
            says 'no list came from .*/contract$' || return
    done
    write_contract 'echo one' && run_text 0 'check_cases contract label true' || return
    for list in 'cases_of contract one' 'cases_of contract | listed grep two' unit_tests; do
        run_text 1 "check true; for case in \$($list); do :; done" && says 'no list came' || return
    done
}

an_exception_must_be_a_case() {
    write_contract 'echo one; echo two' &&
        run_text 1 'for case in $(cases_of contract "one tw"); do check "$case" true; done' &&
        says 'contract has no case tw$' '^1 passed, 1 failed'
}

# breaks_if STATUS CASE: the status of a run in which an exception does what that shell code says.
breaks_if() {
    write_contract : "$2" && run_text "$1" '. tests/modes/checks.sh
        runner=stock case=the_free_figure_moves_by_pages; check breaks'
}

only_the_expected_failure_is_an_exception() {
    known='echo "tests/contract/pressure.c:1: before - available() is 8192, not 2097152" >&2'
    breaks_if 0 "$known; exit 1" || return
    for wrong in : 'exit 1' 'echo "tests/a.c:1: *block is 0, not 2" >&2; exit 1' \
        "$known; $known; exit 1" "$known; kill -KILL \$\$" "$known; exit 124" "$known; exit 77"; do
        breaks_if 1 "$wrong" && says '^FAIL inner: breaks$' || return
    done
}

# Every process of the inner run inherits the pipe to cat, which ends when the last of them has.
an_interrupted_run_leaves_nothing_behind() {
    for signal in INT TERM; do
        echo "check long stock sh -c 'kill -$signal \$0; sleep 60' \$\$; check sleep sleep 60" \
            >tests/suites/inner.sh
        env --default-signal=INT tests/run build inner 7>&1 | timeout 30 cat &&
            [ -z "$(ls "$TMPDIR")" ] || return
    done
}

check each_result_is_counted
check a_skip_must_say_why
check each_pytest_test_is_counted
check a_pytest_file_must_load_and_have_tests
check a_missing_pytest_is_a_failure
check an_absent_message_must_be_a_known_one
check a_suite_must_have_checks_and_reach_its_end
check checks_run_together_and_share_no_file
check checks_on_a_gpu_run_alone
check an_empty_or_failed_list_fails
check an_exception_must_be_a_case
check only_the_expected_failure_is_an_exception
check an_interrupted_run_leaves_nothing_behind
