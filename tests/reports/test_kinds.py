"""The other kinds of memory in the JSON report and in traces."""

import re
import shlex
from pathlib import Path

import pytest

from programs import MIB, columns, gpupool, pick, pooled, read_trace, steady_part, steps

SAMPLE = Path("tests/traces/version-1-kinds.csv")
# The two arrays take the same memory, but differ in shape. These steps wrote the sample.
EACH_KIND = steps(
    "device:4M free pair-array:1024 pair-array:512 pair-array:1024"
    " pair-managed:4M pair-managed:4M pair-async:8M pair-async:8M"
)


@pytest.fixture(autouse=True)
def opt_in(plain_surroundings, monkeypatch):
    monkeypatch.setenv("GPUPOOL_ARRAY_CACHE_LIMIT", "auto")
    monkeypatch.setenv("GPUPOOL_MANAGED_CACHE_LIMIT", "auto")


def test_each_kind_has_its_statistics():
    result = pooled(EACH_KIND, GPUPOOL_IDLE_RELEASE="never")
    result.never_says("not pooled", "to gain")
    result.says(
        "^gpupool: array 0: 3 allocations, 1 hit ",
        "^gpupool: managed 0: 2 allocations, 1 hit ",
        "^gpupool: stream-ordered 0: 2 allocations, 1 hit ",
        "array 0: peak 4 MiB in use, 8 MiB held",
    )


def test_the_statistics_list_every_kind(report_of):
    report = report_of(EACH_KIND, GPUPOOL_IDLE_RELEASE="never")
    hits = columns(report["statistics"], "memory", "device", "hits")
    assert hits == [("device", 0, 0), ("managed", 0, 1), ("array", 0, 1), ("stream-ordered", 0, 1)]
    assert pick(report, "managed_allocations", "stream_ordered_allocations") == (2, 2)


def test_the_trace_has_each_kind(trace):
    pooled(EACH_KIND, GPUPOOL_IDLE_RELEASE="never", GPUPOOL_TRACE=trace)
    assert steady_part(trace, 12) == steady_part(SAMPLE, 12)


def test_a_replay_tells_shapes_apart(trace):
    def with_shapes(shape):
        trace.write_text(re.sub("(?m)0x[0-9a-f]*$", shape, SAMPLE.read_text()))
        return trace

    gpupool("replay", SAMPLE).prints(
        "^array 0 +6 +2 ", "^managed 0 +4 +1 ", "^stream-ordered 0 +4 +1 "
    )
    gpupool("replay", with_shapes("")).prints("^array 0 +6 +1 ")
    result = gpupool("replay", with_shapes("1.2E+17"), status=1)
    result.says(r'shape "1.2E\+17" is not a number such as')


def test_a_budget_covers_the_kinds_of_a_gpu_together(trace):
    result = gpupool("tune", "--budget", "16M", SAMPLE)
    result.prints(
        "^Device memory: 12 calls, and a peak of 8.0 MiB", r" 20.0 .*\(as now\) \(over budget\)"
    )
    advice = " ".join(re.findall("(?m)^export (.*)", result.out))
    settings = dict(word.split("=") for word in shlex.split(advice))
    settings |= {"GPUPOOL_MANAGED_CACHE_LIMIT": 0, "GPUPOOL_IDLE_RELEASE": "never"}
    pooled(EACH_KIND, GPUPOOL_TRACE=trace, **settings)
    held, sums = {}, []
    for row in read_trace(trace):
        if row["kind"] != "managed":
            held[row["kind"]] = int(row["held_bytes"])
            sums += [sum(held.values())] if row["op"] == "alloc" else []
    assert max(sums) <= 16 * MIB
