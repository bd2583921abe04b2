"""What this release added. Its library wrote kinds.csv on the simulated driver.

Records of its format are stored in tests/profile/records.
"""

import shutil
from pathlib import Path

import pytest

from programs import (
    BUILD,
    CC,
    FAULTS,
    LIBRARY,
    PROGRAMS,
    STEPS,
    column,
    columns,
    gpupool,
    pooled,
    read_json,
    steps,
    stock,
)
from schema import Schema

RELEASE = Path(__file__).parent
SETTINGS = {
    "DEVICE_CACHE_LIMIT": ["auto"],
    "PINNED_CACHE_LIMIT": ["auto"],
    "MANAGED_CACHE_LIMIT": ["auto", "1G", "0"],
    "MANAGED_MIN_SIZE": ["4M", "0"],
    "ARRAY_CACHE_LIMIT": ["auto", "5%", "0"],
    "STREAM_ORDERED_CACHE_LIMIT": ["auto", "25%", "0"],
    "IDLE_RELEASE": ["auto"],
    "SHARING": ["on", "off"],
    "COPY_THREADS": ["0", "64"],
    "PROFILE": ["none"],
    "SWEPT": ["pass", "fail"],
}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_is_a_variable_and_a_flag(name):
    for value in SETTINGS[name]:
        assert pooled(STEPS, **{f"GPUPOOL_{name}": value}).err == ""
        flag = f"--{name.lower().replace('_', '-')}={value}"
        gpupool("run", flag, "--", "env").prints(f"^GPUPOOL_{name}={value}$")


@pytest.mark.parametrize("flags", [[], ["-include", "include/gpupool.h"]], ids=["own", "present"])
def test_a_program_works_with_either_header(tmp_path, flags):
    user, common = tmp_path / "user", "-std=gnu11 -Wall -Wextra -Werror -I.".split()
    stock(CC, common, flags, RELEASE / "user.c", "-o", user, f"-L{BUILD}/sim", "-lcudart", "-ldl")
    stock(user).prints("^absent$")
    pooled(user).prints("^loaded$")


def test_the_new_keys_have_their_places_and_types(report_of, tmp_path):
    framework = shutil.copy(FAULTS / "plugin.so", tmp_path / "libc10_cuda.so")
    schema = Schema(RELEASE / "report.schema")
    for command in [
        [FAULTS / "host", "handleCreate", "stay", framework],
        steps("pair-managed:8M " * 200),
    ]:
        report = report_of(command, GPUPOOL_SUPPRESSIONS=RELEASE / "misuse.supp")
        schema.visit_object(report, "report", command[0])
        assert report["not_checked"] == []
    assert schema.problems == []
    assert schema.unseen == set()


@pytest.mark.parametrize(
    ("way", "memory"),
    [
        ("managed", "managed"),
        ("array", "array"),
        ("stream_ordered", "stream-ordered"),
        ("never_mapped", "virtual"),
        ("registered", "registered"),
        ("graph_that_is_launched", "graph"),
        ("opened_by_ipc", "imported"),
    ],
)
def test_a_leak_has_its_kind(tmp_path, way, memory):
    """The importer is a process of its own."""
    pooled(PROGRAMS / "leaks/kinds", way, "leave", GPUPOOL_JSON=tmp_path / "%p.json")
    groups = [group for path in tmp_path.iterdir() for group in read_json(path)["leaked"]["groups"]]
    assert column(groups, "memory") == [memory]


def test_a_stored_pattern_suppresses_misuse(report_of):
    report = report_of(FAULTS / "interior_free", GPUPOOL_SUPPRESSIONS=RELEASE / "misuse.supp")
    assert report["misuse_count"] == 0
    assert columns(report["misuse_suppressions"], "pattern", "count") == [("^main$", 1)]


def test_a_stored_trace_of_the_new_kinds_is_read_whole():
    result = gpupool("replay", RELEASE / "kinds.csv")
    result.prints(*(f"^{kind} 0 +2 " for kind in ("device", "managed", "array", "stream-ordered")))
    assert result.err == ""


def test_a_profile_leaves_three_files_that_report_reads(profile, prefix):
    profile("--keep-allocators", "--", steps("device:4M exit:3"), status=3)
    for suffix in ("html", "pb", "record"):
        assert Path(f"{prefix}.{suffix}").stat().st_size > 0
    record = f"{prefix}.record"
    gpupool("report", "-o", f"{prefix}2", record)
    assert Path(f"{prefix}2.html").exists()
    gpupool("report", "--diff", record, record)
    gpupool("report", f"{prefix}.pb", status=1)


def test_the_other_new_commands_and_flags_work(tmp_path):
    assert Path(gpupool("library").out.strip()).samefile(LIBRARY)
    for order in ("memory", "growth", "name"):
        gpupool("top", "--once", "--sort", order)
    for shell in ("bash", "zsh"):
        gpupool("completion", shell).prints("gpupool")
    gpupool("run", "--help-all").prints("--swept")
    result, script = tmp_path / "result", 'echo "${LD_PRELOAD:+pooled} result" >"$1"; "$0" device:1'
    gpupool("compare", "--runs", 2, "--file", result, "sh", "-c", script, STEPS, result, status=1)
