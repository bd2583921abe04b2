"""The JSON report: the keys in report.schema, and what their values mean."""

import os
from pathlib import Path

from programs import (
    ANY_STATUS,
    FAULTS,
    MIB,
    PROGRAMS,
    STEPS,
    column,
    columns,
    pick,
    pooled,
    read_json,
    steps,
    stock,
)
from schema import Schema

RELEASE = Path(__file__).parent


def device_and_pinned(items):
    """Version 2 of the schema lists other kinds too. This is the changelog's upgrade step."""
    return [item for item in items if item["memory"] in ("device", "pinned")]


def stripped(program, folder):
    stock("strip", "-o", folder / program.name, program)
    return folder / program.name


def test_every_key_has_its_place_type_and_values(report_of, json_path, tmp_path, rank_variables):
    def visit(*command, **settings):
        schema.visit_object(
            report_of(*command, status=ANY_STATUS, **settings), "report", command[-1]
        )

    schema = Schema(RELEASE / "report.schema")
    running = steps("device:1 pinned:1 raise:40", f"await:{json_path}", "_exit")
    visit(running, GPUPOOL_REPORT_SIGNAL=40, PMI_RANK=3)
    visit(PROGRAMS / "contract", "bad_frees_fail_and_change_nothing")
    visit(PROGRAMS / "contract", "edge_sizes_and_null_arguments")
    visit(PROGRAMS / "pooled", "ever_new_stacks_and_misuses_are_not_all_kept", GPUPOOL_STACKS=20)
    patterns = RELEASE / "suppressions/utf-8.supp"
    visit(stripped(FAULTS / "leak-shared", tmp_path), GPUPOOL_SUPPRESSIONS=patterns)
    visit(FAULTS / "reset", "more")
    visit(FAULTS / "overflow", GPUPOOL_GUARD=64)
    visit(FAULTS / "write_after_free", GPUPOOL_QUARANTINE="8M", GPUPOOL_FILL="poison")
    assert schema.problems == []
    assert schema.unseen == set()


def test_the_process_is_named(json_path):
    result = pooled(
        "sh", "-c", 'echo $$; exec "$0" device:1', STEPS, GPUPOOL_JSON=json_path, PMI_RANK=3
    )
    process = pick(read_json(json_path)["process"], "program", "host", "pid", "rank")
    assert process == (str(STEPS), os.uname().nodename, int(result.out), 3)


def test_the_statistics_count_the_calls(report_of):
    report = report_of(steps("device:4M free device:3M pinned:1000 gpu:1 device:1"))
    accounts = columns(report["statistics"], "memory", "device")
    assert accounts == [("device", 0), ("device", 1), ("pinned", None)]
    first = report["statistics"][0]
    assert pick(first, "allocations", "hits", "frees", "late_frees") == (2, 1, 1, 0)
    assert pick(first, "driver_allocations", "driver_frees") == (1, 0)
    assert first["driver_nanoseconds"] > 0
    assert pick(first, "in_use_bytes", "held_bytes") == (3 * MIB, 4 * MIB)
    assert pick(first, "peak_in_use_bytes", "peak_held_bytes", "peak_stock_bytes") == (4 * MIB,) * 3


def test_a_late_free_is_a_free(report_of):
    report = report_of(FAULTS / "clean")
    assert report["leaked"]["blocks"] == 0
    frees = columns(report["statistics"], "frees", "late_frees", "in_use_bytes")
    assert frees == [(3, 1, 0), (1, 1, 0)]


def test_a_late_free_is_no_leak_in_a_stripped_program(report_of, tmp_path):
    """The release also counted it as a free: a guess that any call on the block satisfied."""
    assert report_of(stripped(FAULTS / "clean", tmp_path))["leaked"]["blocks"] == 0


def test_device_and_pinned_memory_can_be_selected(report_of, json_path):
    swept = report_of(steps("managed:8M device:1 reset"))["swept"]
    assert column(device_and_pinned(swept["groups"]), "bytes") == [1]
    running = steps("managed:8M device:1 raise:40", f"await:{json_path}", "_exit")
    live = report_of(running, GPUPOOL_REPORT_SIGNAL=40)["live"]
    assert column(device_and_pinned(live["groups"]), "bytes") == [1]


def test_other_kinds_are_counted(report_of):
    report = report_of(
        steps("managed:8M async:1M async:1M virtual:2M virtual:2M virtual:2M device:1")
    )
    keys = ["managed_allocations", "stream_ordered_allocations", "virtual_allocations"]
    assert pick(report, *keys) == (1, 2, 3)
    statistics = device_and_pinned(report["statistics"])
    assert columns(statistics, "memory", "allocations", "in_use_bytes") == [("device", 1, 1)]


def test_leaks_are_grouped_by_size(report_of):
    report = report_of(steps("device:1M pinned:3M device:1M"))
    assert pick(report["leaked"], "bytes", "blocks") == (5 * MIB, 3)
    assert report["live"]["blocks"] == 0
    keys = ["memory", "bytes", "blocks", "block_bytes", "allocated_at"]
    groups = columns(report["leaked"]["groups"], *keys)
    assert groups == [("pinned", 3 * MIB, 1, 3 * MIB, []), ("device", 2 * MIB, 2, MIB, [])]


def test_leaks_are_grouped_by_stack(report_of):
    groups = report_of(FAULTS / "leak", GPUPOOL_STACKS=1)["leaked"]["groups"]
    assert columns(groups, "blocks", "block_bytes") == [(3, None), (1, None), (1, None)]
    frames = groups[0]["allocated_at"]
    assert column(frames, "function") == ["make_table", "main"]
    for frame in frames:
        assert frame["file"].endswith("leak.c") and frame["module"].endswith("/leak")


def test_swept_and_live_blocks_are_no_leaks(report_of, json_path):
    report = report_of(FAULTS / "reset")
    assert report["at_exit"] and not report["leaked"]["groups"]
    assert column(report["swept"]["groups"], "bytes") == [3 * MIB]
    running = steps("device:3M raise:40", f"await:{json_path}", "_exit")
    report = report_of(running, GPUPOOL_REPORT_SIGNAL=40)
    assert not report["at_exit"] and not report["leaked"]["groups"]
    assert column(report["live"]["groups"], "bytes") == [3 * MIB]


def test_misuses_have_their_details(report_of):
    report = report_of(FAULTS / "double_free")
    assert report["misuse_count"] == 1000
    (misuse,) = report["misuses"]
    assert pick(misuse, "kind", "count") == ("double free", 1000)
    assert pick(misuse["block"], "serial", "bytes") == (1, 1000)
    misuse = report_of(FAULTS / "interior_free")["misuses"][0]
    assert int(misuse["address"], 16) - int(misuse["block"]["address"], 16) == 256


def test_failures_have_their_details(report_of):
    report = report_of(FAULTS / "out_of_memory")
    assert report["misuse_count"] == 0
    (failure,) = report["out_of_memory"]
    assert pick(failure, "call", "count", "bytes") == ("cudaMalloc", 1, 2**40)
    assert failure["live"]["bytes"] == 64 * MIB


def test_a_process_without_allocations_writes_none(json_path):
    pooled(STEPS, GPUPOOL_JSON=json_path)
    assert not json_path.exists()
