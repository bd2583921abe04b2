# What CI and services use: the exit status, JSON, the report signal and a shared log.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
steps=$programs/steps faults=$programs/faults

set_up() {
    json=$scratch/report.json
}

# holds EXPRESSION...: each is true in Python of r, the JSON report, read strictly.
holds() {
    command -v python3 >/dev/null || exit 77
    python3 tests/released/report.py shows "$json" "$@"
}

the_lists_have_every_kind() {
    export GPUPOOL_JSON="$json"
    pooled "$steps" managed:8M device:1 reset &&
        holds 'r["swept"]["bytes"] == 2**23 + 1' \
            '[g["memory"] for g in r["swept"]["groups"]] == ["managed", "device"]' && rm "$json" &&
        pooled GPUPOOL_REPORT_SIGNAL=40 "$steps" managed:8M device:1 raise:40 await:"$json" _exit &&
        holds 'r["live"]["bytes"] == 2**23 + 1' &&
        pooled SIM_FAIL=cuArray3DCreate_v2,2,1 "$steps" refused-array &&
        holds '[o["memory"] for o in r["out_of_memory"]] == ["array"]'
}

only_success_is_turned_into_failure() {
    ends_with 0 "$faults/leak" && export GPUPOOL_EXITCODE=23 &&
        ends_with 23 "$faults/leak" && grep -qx 'done' "$out" && ends_with 2 "$faults/leak" a b &&
        ends_with 23 "$steps" device:1 exit:256 && ends_with 0 "$steps" device:1 free &&
        ends_with 23 GPUPOOL_VERBOSITY=quiet "$faults/wrong_kind" && lines 0 .
}

json_has_the_leaks() {
    pooled GPUPOOL_JSON="$json" GPUPOOL_STACKS=1 GPUPOOL_VERBOSITY=quiet PMI_RANK=3 "$faults/leak" &&
        holds 'r["version"] == 2 and r["at_exit"] and r["complete"] and r["process"]["rank"] == 3' \
            '[(s["device"], s["allocations"], s["frees"]) for s in r["statistics"]] == [(0, 5, 1), (None, 1, 0)]' \
            '(r["leaked"]["bytes"], r["leaked"]["blocks"]) == (11 * 2**20 + 100, 5)' \
            '[(g["memory"], g["blocks"]) for g in r["leaked"]["groups"]] == [("device", 3), ("pinned", 1), ("device", 1)]' \
            '[(f["function"], f["line"]) for f in r["leaked"]["groups"][0]["allocated_at"]] == [("make_table", 7), ("main", 16)]'
}

json_has_the_incidents() {
    export GPUPOOL_JSON="$json" GPUPOOL_STACKS=1
    pooled "$faults/double_free" &&
        holds '[(m["kind"], m["call"], m["count"]) for m in r["misuses"]] == [("double free", "cudaFree", 1000)]' \
            '[s[0]["line"] for m in r["misuses"] for s in (m["block"]["allocated_at"], m["block"]["freed_at"], m["called_at"])] == [7, 8, 10]' &&
        pooled "$faults/out_of_memory" &&
        holds '[(o["bytes"], o["live"]["blocks"]) for o in r["out_of_memory"]] == [(2**40, 2)]' \
            'r["misuse_count"] == 0' &&
        pooled "$faults/reset" && holds 'r["swept"]["bytes"] == 3 * 2**20 and not r["leaked"]["groups"]'
}

json_and_its_manual_have_the_same_keys() {
    echo leak:nothing >"$scratch/suppressions"
    cp "$faults/plugin.so" "$scratch/libc10_cuda.so"
    for program in leak double_free out_of_memory "host handleCreate stay $scratch/libc10_cuda.so"; do
        # shellcheck disable=SC2086 # a program and its arguments
        pooled GPUPOOL_JSON=/dev/stdout GPUPOOL_SUPPRESSIONS="$scratch/suppressions" "$faults"/$program
        sed -n 's/^ *"\([a-z_]*\)":.*/\1/p' "$out"
    done | sort -u >"$scratch/keys"
    grep '^| `' docs/json.md | cut -d'|' -f2 | grep -oE '[a-z_]+' | sort -u | diff - "$scratch/keys"
}

json_is_valid_whatever_is_in_a_path() {
    odd=$scratch/$(printf 'a"\\\n\001 \303\251\377\355\240\200\360\237.')
    cp "$faults/leak" "$odd" && pooled GPUPOOL_JSON="$json" GPUPOOL_STACKS=1 "$odd" &&
        holds 'r["process"]["program"].endswith("/a\"\\\n\x01 \xe9" + "\ufffd" * 6 + ".")' \
            'r["leaked"]["groups"][0]["allocated_at"][0]["module"] == r["process"]["program"]'
}

unwritable_json_gets_one_warning() {
    mkfifo "$scratch/unread"
    for path in "$scratch/missing/report" /dev/full "$scratch" "$scratch/unread"; do
        ends_with 1 GPUPOOL_JSON="$path" "$faults/leak" a &&
            lines 1 "cannot write to GPUPOOL_JSON=\"$path\": " && says summary || return
    done
}

json_that_does_not_fit_leaves_the_old_file() {
    echo old >"$json"
    pooled GPUPOOL_JSON="$json" GPUPOOL_VERBOSITY=warnings "$steps" device:1 free file-limit:400 &&
        lines 1 . && says 'cannot write to GPUPOOL_JSON=.*: File too large$' &&
        [ "$(cat "$json"*)" = old ]
}

a_launcher_leaves_the_json_alone() {
    # shellcheck disable=SC2016 # for the inner shell
    pooled GPUPOOL_JSON="$json" bash -c '"$0"; exit' "$faults/leak" && holds 'r["leaked"]["blocks"] == 5'
}

a_signal_reports_from_a_running_process() {
    pooled GPUPOOL_REPORT_SIGNAL=40 GPUPOOL_JSON="$json" GPUPOOL_EXITCODE=1 "$steps" \
        device:3M raise:40 await:"$json" free &&
        says 'report of process [0-9]+, still running$' 'live: device 0: 3 MiB in 1 block$' \
            'device 0: now 3 MiB in use, 4 MiB held$' 'everything was freed' && holds 'r["at_exit"]' &&
        ends_with 168 "$steps" device:1 raise:40
}

a_signal_may_interrupt_any_call() {
    checked pooled GPUPOOL_REPORT_SIGNAL=USR1 "$programs/pooled" a_signal_may_interrupt_any_call &&
        says 'still running' && lines 0 summary
}

# Each rank's report is one heading and the same number of lines.
ranks_share_a_log() {
    for rank in $(seq 0 15); do
        pooled GPUPOOL_LOG="$scratch/shared" GPUPOOL_STACKS=16 PMI_RANK="$rank" "$faults/leak" &
    done
    wait
    cp "$scratch/shared" "$err" && lines 0 '.gpupool: ' &&
        awk -v size=$(($(wc -l <"$err") / 16)) \
            '/report of process .*, rank/ != (NR % size == 1) { exit 1 } END { exit size != 18 }' "$err"
}

bookkeeping_is_bounded_with_stacks_on() {
    pooled GPUPOOL_STACKS=20 "$programs/pooled" ever_new_stacks_and_misuses_are_not_all_kept &&
        lines 100 'double free' && lines 20 'out of memory' &&
        says 'not shown: 59880 more errors' ', 30000 misuses'
}

check the_lists_have_every_kind
check only_success_is_turned_into_failure
check json_has_the_leaks
check json_has_the_incidents
check json_and_its_manual_have_the_same_keys
check json_is_valid_whatever_is_in_a_path
check unwritable_json_gets_one_warning
check json_that_does_not_fit_leaves_the_old_file
check a_launcher_leaves_the_json_alone
check a_signal_reports_from_a_running_process
check a_signal_may_interrupt_any_call
check ranks_share_a_log
check bookkeeping_is_bounded_with_stacks_on
