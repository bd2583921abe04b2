"""GPUPOOL_JSON."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from programs import (
    FAULTS,
    MIB,
    column,
    columns,
    gpupool,
    matching,
    pick,
    pooled,
    read_json,
    steps,
)


def test_swept_blocks_are_of_every_kind(report_of):
    swept = report_of(steps("managed:8M device:1 reset"))["swept"]
    assert swept["bytes"] == 8 * MIB + 1
    assert columns(swept["groups"], "memory", "bytes") == [("managed", 8 * MIB), ("device", 1)]


def test_live_blocks_are_of_every_kind(report_of, json_path):
    program = steps("managed:8M device:1 raise:40", f"await:{json_path}", "_exit")
    live = report_of(program, GPUPOOL_REPORT_SIGNAL=40)["live"]
    assert live["bytes"] == 8 * MIB + 1
    assert columns(live["groups"], "memory", "bytes") == [("managed", 8 * MIB), ("device", 1)]


def test_failed_allocations_are_of_every_kind(report_of):
    report = report_of(steps("refused-array"), SIM_FAIL="cuArray3DCreate_v2,2,1")
    assert column(report["out_of_memory"], "memory") == ["array"]


def test_json_has_the_leaks(report_of):
    report = report_of(FAULTS / "leak", GPUPOOL_STACKS=1, GPUPOOL_VERBOSITY="quiet", PMI_RANK=3)
    assert pick(report, "version", "at_exit", "complete") == (2, True, True)
    assert report["process"]["rank"] == 3
    counts = columns(report["statistics"], "device", "allocations", "frees")
    assert counts == [(0, 5, 1), (None, 1, 0)]
    assert pick(report["leaked"], "bytes", "blocks") == (11 * MIB + 100, 5)
    groups = report["leaked"]["groups"]
    assert columns(groups, "memory", "blocks") == [("device", 3), ("pinned", 1), ("device", 1)]
    frames = columns(groups[0]["allocated_at"], "function", "line")
    assert frames == [("make_table", 7), ("main", 16)]


def test_json_has_the_misuses(report_of):
    (misuse,) = report_of(FAULTS / "double_free", GPUPOOL_STACKS=1)["misuses"]
    assert pick(misuse, "kind", "call", "count") == ("double free", "cudaFree", 1000)
    stacks = [*pick(misuse["block"], "allocated_at", "freed_at"), misuse["called_at"]]
    assert [stack[0]["line"] for stack in stacks] == [7, 8, 10]


def test_json_has_the_failed_allocations(report_of):
    report = report_of(FAULTS / "out_of_memory", GPUPOOL_STACKS=1)
    (failure,) = report["out_of_memory"]
    assert (failure["bytes"], failure["live"]["blocks"]) == (2**40, 2)
    assert report["misuse_count"] == 0


def test_json_has_the_swept_blocks(report_of):
    report = report_of(FAULTS / "reset", GPUPOOL_STACKS=1)
    assert report["swept"]["bytes"] == 3 * MIB
    assert report["leaked"]["groups"] == []


def keys_in(value):
    if type(value) is dict:
        return set(value) | keys_in(list(value.values()))
    return set().union(*map(keys_in, value)) if type(value) is list else set()


def test_json_and_its_manual_have_the_same_keys(report_of, tmp_path):
    patterns = tmp_path / "suppressions"
    patterns.write_text("leak:nothing\n")
    framework = shutil.copy(FAULTS / "plugin.so", tmp_path / "libc10_cuda.so")
    programs = [FAULTS / name for name in ("leak", "double_free", "out_of_memory")]
    programs.append([FAULTS / "host", "handleCreate", "stay", framework])
    reports = [report_of(program, GPUPOOL_SUPPRESSIONS=patterns) for program in programs]
    rows = matching(r"^\| `", Path("docs/json.md").read_text())
    documented = {key for row in rows for key in re.findall("[a-z_]+", row.split("|")[1])}
    assert keys_in(reports) == documented


def test_json_is_valid_whatever_is_in_a_path(report_of, tmp_path):
    odd = tmp_path / os.fsdecode(b'a"\\\n\x01 \xc3\xa9\xff\xed\xa0\x80\xf0\x9f.')
    report = report_of(shutil.copy(FAULTS / "leak", odd), GPUPOOL_STACKS=1)
    program = report["process"]["program"]
    assert program.endswith('/a"\\\n\x01 \xe9' + "\ufffd" * 6 + ".")
    assert report["leaked"]["groups"][0]["allocated_at"][0]["module"] == program


@pytest.mark.parametrize("name", ["missing/report", "/dev/full", ".", "unread"])
def test_unwritable_json_gets_one_warning(tmp_path, name):
    os.mkfifo(tmp_path / "unread")
    path = tmp_path / name
    result = pooled(FAULTS / "leak", "a", GPUPOOL_JSON=path, status=1)
    assert result.count(re.escape(f'cannot write to GPUPOOL_JSON="{path}": ')) == 1
    result.says("summary")


def test_json_that_does_not_fit_leaves_the_old_file(json_path, tmp_path):
    json_path.write_text("old")
    program = steps("device:1 free file-limit:400")
    result = pooled(program, GPUPOOL_JSON=json_path, GPUPOOL_VERBOSITY="warnings")
    result.says_only("cannot write to GPUPOOL_JSON=.*: File too large$")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_launcher_leaves_the_json_alone(report_of):
    assert report_of("bash", "-c", '"$0"; exit', FAULTS / "leak")["leaked"]["blocks"] == 5


def test_a_signal_reports_from_a_running_process(json_path):
    program = steps("device:3M raise:40", f"await:{json_path}", "free")
    pooled(program, GPUPOOL_REPORT_SIGNAL=40, GPUPOOL_JSON=json_path, GPUPOOL_EXITCODE=1).says(
        "report of process [0-9]+, still running$",
        "live: device 0: 3 MiB in 1 block$",
        "device 0: now 3 MiB in use, 4 MiB held$",
        "everything was freed",
    )
    assert read_json(json_path)["at_exit"]
    pooled(steps("device:1 raise:40"), status=128 + 40)


def test_a_librarys_misuse_can_be_suppressed(tmp_path, json_path):
    vendor = shutil.copy(FAULTS / "plugin.so", tmp_path / "libvendor.so")

    def check_with(rule, *flags, status):
        (tmp_path / "rules").write_text(f"{rule}\n")
        program = [FAULTS / "host", "freeAfterReset", "stay", vendor]
        return gpupool("check", f"--suppressions={tmp_path}/rules", *flags, program, status=status)

    check_with("leak:libvendor", status=1).says("stale free")
    check_with("misuse:other", status=1)
    result = check_with("misuse:libvendor", f"--json={json_path}", status=0)
    result.never_says("stale", "summary")
    result.says("suppressed: 1 misuse by misuse:libvendor$")
    report = read_json(json_path)
    assert report["misuse_count"] == 0
    assert report["misuse_suppressions"] == [{"pattern": "libvendor", "count": 1}]


def test_json_says_what_was_not_checked():
    result = pooled(
        steps("device:1M free"),
        SIM_FAIL="cuMemcpyAsync,719,1",
        GPUPOOL_GUARD=8,
        GPUPOOL_EXITCODE=9,
        GPUPOOL_JSON="/dev/stdout",
        status=9,
    )
    result.says("this process was not fully checked: the driver refused")
    assert "the driver refused" in json.loads(result.out)["not_checked"][0]


def test_compare_still_writes_the_users_own_report(json_path):
    gpupool("compare", "-n", 2, f"--json={json_path}", steps("device:1M free")).prints(" 2 calls ")
    assert column(read_json(json_path)["statistics"], "allocations") == [1]
