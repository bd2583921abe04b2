"""Copies and waits in the statistics and in compare's verdict."""

import re
import sys

import pytest

from programs import COPIER, KIB, MIB, PROGRAMS, gpupool, matching, pick, pooled, read_json

UPLOADED = 20 * MIB + 3 * KIB
STAGING = PROGRAMS / "staging"
FOUR_UPLOADS = "copies_are_staged_unless_pooling_is_off_or_absent"
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


def counts(report):
    return {name: pick(figures, "calls", "bytes") for name, figures in report["copies"].items()}


def compare(*command, **variables):
    return gpupool("compare", "-n", 2, "--", *command, **variables)


def seconds_in(verdict, part):
    number, unit = re.search(rf"^ +{part} +([\d.]+) (\w+) +[\d.]+%", verdict.out, re.M).groups()
    return float(number) * SECONDS[unit]


@pytest.mark.parametrize("pooling", ["on", "off"])
def test_each_direction_has_its_calls_bytes_and_time(json_path, pooling):
    pooled(COPIER, "forms", GPUPOOL_JSON=json_path, GPUPOOL_POOLING=pooling).says(
        r"uploads: 20 MiB in 4 calls, which took [\d.]+ .?s", "downloads: 5 KiB in 2 calls"
    )
    report = read_json(json_path)
    assert counts(report) == {
        "upload": (4, UPLOADED),
        "download": (2, 5 * KIB),
        "undirected": (0, 0),
    }
    assert report["copies"]["upload"]["nanoseconds"] > 0
    assert pick(report["copies"]["download"], "staged_calls", "staged_bytes") == (0, 0)


def test_failed_and_empty_copies_and_those_on_one_side_do_not_count():
    assert pooled(COPIER, "uncounted").count(" calls?, which took") == 0


def test_only_the_first_small_copies_are_asked_their_direction(json_path):
    pooled(COPIER, "many", GPUPOOL_JSON=json_path).says("any direction .*: 500 KiB in 500 calls")
    assert counts(read_json(json_path)) == {
        "upload": (1000, 1000 * KIB),
        "download": (2, 4 * MIB + KIB),
        "undirected": (500, 500 * KIB),
    }


def test_a_forked_child_does_not_report_its_parents_copies():
    assert pooled(COPIER, "forking").count("uploads: 1 KiB in 1 call") == 1


def test_simulated_staging_is_counted_apart(report_of):
    upload = report_of(STAGING, "a_run_of_copies_earns_staging")["copies"]["upload"]
    assert pick(upload, "staged_calls", "staged_bytes") == (1, 4 * MIB)
    assert upload["calls"] >= 16


def test_simulated_staging_is_a_gain_only_in_quantity():
    much = pooled(STAGING, FOUR_UPLOADS)
    much.says("uploads: .*; staged 512 MiB in 4 calls$")
    much.never_says("little to gain")
    pooled(STAGING, "smaller_copies_are_never_staged", GPUPOOL_DEVICE_CACHE_LIMIT=0).says(
        "staged 128 MiB", "little to gain"
    )


def test_compare_shows_simulated_staging():
    verdict = compare(STAGING, FOUR_UPLOADS)
    verdict.prints("^ +upload +4 +512 MiB .* 512 MiB$", "512 MiB in 4 calls took .*: staged")


def test_compare_shows_the_copies_and_who_made_them():
    compare(COPIER, "forms", GPUPOOL_POOLING="off").prints(
        "^Copies +Without the pool, 6 calls to copy 20 MiB took",
        "^ +upload +4 +20 MiB .* 0 B$",
        "^ +download +2 +5 KiB ",
        "8 KiB in 3 calls took .*: below 4 MiB",
        "4 MiB in 1 call took .*: not pageable",
        "16 MiB in 2 calls took .*: pageable, but left to the driver",
    )


def test_compare_adds_up_processes_and_knows_every_direction():
    verdict = compare("sh", "-c", f"'{COPIER}' many; '{COPIER}' many")
    verdict.prints("^ +upload +3000 ", "^ +download +4 ")


def test_compare_says_nothing_of_copies_that_were_not_made():
    assert not matching("^Copies", compare(COPIER, "uncounted").out)


@pytest.mark.parametrize("call", ["download", "upload", "stream", "event", "context"])
def test_a_kernels_time_is_waiting_whichever_call_waits(call):
    verdict = compare(COPIER, "wait-in", call)
    assert seconds_in(verdict, "waiting") > 0.05
    if call.endswith("load"):
        verdict.prints("Of that, .* was waiting for the GPU's earlier work")


def test_a_free_that_waits_for_a_kernel_is_named():
    pattern = "Of the allocation, .* was in frees that found the GPU busy"
    compare(COPIER, "wait-in", "free").prints(pattern)
    assert not matching(pattern, compare(COPIER, "wait-in", "context").out)


def test_telling_waits_apart_adds_no_wait_and_leaves_a_capture_whole():
    compare(COPIER, "not-waiting").prints("^Copies +Without the pool, 3 calls")


@pytest.mark.parametrize(
    ("call", "part"),
    [
        ("cuInit", "start-up"),
        ("cuDevicePrimaryCtxRetain", "start-up"),
        ("cuModuleLoadData", "start-up"),
        ("cuMemcpyDtoHAsync_v2", "copies"),
        ("cuMemHostAlloc", "allocation"),
        ("cuLaunchKernel", "the rest"),
    ],
)
def test_a_simulated_slow_call_shows_in_its_part(call, part):
    assert seconds_in(compare(COPIER, "wait-in", "download", SIM_SLOW=call), part) >= 0.1


def test_a_simulated_slow_start_that_is_found_with_dlsym_is_timed():
    program = [sys.executable, "tests/stacks/frameworks.py"]
    assert seconds_in(compare(program, SIM_SLOW="cuInit"), "start-up") >= 0.1
