# Runs a check in the background, in a scratch folder of its own, and records how it ends.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# use_scratch FOLDER
use_scratch() {
    scratch=$1 out=$1/stdout err=$1/stderr
    mkdir "$scratch" && : >"$out" && : >"$err"
}

# A suite may define its own set_up, which runs at the start of each of its checks.
set_up() {
    :
}

# fail NAME [FILE...]: the lock keeps the lines of one failure together.
fail() {
    echo failed >>"$results"
    {
        flock 8
        echo "FAIL $suite: $1"
        shift
        # Enough for the whole of a sanitizer's report, whose first lines name the fault.
        tail -q -n 150 "$@" /dev/null | awk '{ print "    " $0 }'
    } 8>"$work/output.lock"
}

# skip 'NAME: REASON'
skip() {
    if [ -n "${NO_SKIPS:-}" ]; then echo failed; else echo skipped; fi >>"$results"
    flock "$work/output.lock" echo "skip $suite: $1"
}

# skip_because REASON: ends the check. check_skip() prints the same line for a C program.
skip_because() {
    echo "skipped: $1" >&2
    exit 77
}

# needs TOOL...
needs() {
    for tool; do
        command -v "$tool" >/dev/null || skip_because "$tool is not in PATH"
    done
}

# record_skip FILE...: one of them must give the reason.
record_skip() {
    reason=$(sed -n 's/^skipped: //p' "$@" | tail -n 1)
    if [ -n "$reason" ]; then skip "$name: $reason"; else fail "$name: status 77 with no reason" "$@"; fi
}

run_check() {
    own=$folder/$started
    (use_scratch "$own" && set_up && "$@") >"$own.notes" 2>&1 9>&-
    case $? in
    0) echo passed >>"$results" ;;
    77) record_skip "$own/stderr" "$own.notes" ;;
    *) fail "$name" "$own.notes" "$own/stdout" "$own/stderr" ;;
    esac
    free_slot
}

# check NAME [COMMAND...]: with no command, NAME is the function to run.
check() {
    name=$1 started=$((started + 1))
    [ $# -eq 1 ] || shift
    run_check "$@" &
    await_slot
}
