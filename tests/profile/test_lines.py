"""What the summary says of the program's lines: their shares, their growth, and a failure."""

import re
from pathlib import Path

import pytest

from profiles import SERVICE, SERVICE_SOURCE, Profile
from programs import MIB, column, gpupool

FAILING_LINE = Path(SERVICE_SOURCE).read_text().partition("/* fails */")[0].count("\n") + 1


def rows_after(heading, text):
    """The mebibytes and the text of each row of a list, without the rows of callers."""
    block = re.search(rf"{heading}.*\n((?:gpupool:  .*\n)+)", text)[1]
    return [(int(size), rest) for size, rest in re.findall(r"([0-9]+) MiB  (.*)", block)]


def test_a_leak_leads_the_summary(profile, prefix):
    first = profile(SERVICE, "leak", 4).err.splitlines()[0]
    found = re.fullmatch(
        r"gpupool: Growing: obtain service.c:\d+ < remember service.c:\d+ kept rising by "
        r"([\d.]+) MiB/s, to [\d.]+ MiB of device 0. At that rate, GPU 0 would be full in .*\.",
        first,
    )
    assert found and 7 < float(found[1]) < 13
    page = Profile(f"{prefix}.html")
    (growth,) = page["growth"]
    assert [page["stacks"][number]["left_bytes"] for number in growth["stacks"]] == [
        page.total("left_bytes", name="remember")
    ]


@pytest.mark.parametrize("mode", ["steady", "warm-up"])
def test_other_runs_get_no_verdict(profile, prefix, mode):
    assert profile(SERVICE, mode, 3).err.startswith("gpupool: GPU 0 peaked")
    assert Profile(f"{prefix}.html")["growth"] == []


def test_a_list_adds_up_to_its_total(profile):
    result = profile(SERVICE, "spread")
    rows = rows_after("GPU 0 peaked at 227 MiB", result.err)
    assert column(rows, 0) == [128, 64, 9, 8, 7, 11]
    assert re.fullmatch(r"device 0  descend service.c:\d+", rows[0][1])
    assert rows[-1][1] == "in 2 other lines"
    assert sum(column(rows_after("Left at exit on GPU 0: 222 MiB", result.err), 0)) == 222


def test_a_failure_names_its_line_and_the_holders(profile, prefix):
    result = profile("--verbosity=warnings", SERVICE, "spread")
    heading = rf"cudaMalloc of 1 TiB at obtain \S+ < spread service.c:{FAILING_LINE}"
    rows = rows_after(f"out of memory: device 0: {heading}, with 227 MiB live", result.err)
    assert column(rows, 0) == [128, 64, 9, 8, 7, 11]
    (failure,) = Profile(f"{prefix}.html")["failures"]
    assert re.search(heading, failure["sentence"])
    assert sum(column(failure["holders"], "bytes")) == 227 * MIB
    gpupool("report", prefix).prints(heading)


def test_the_page_has_each_moments_stacks_and_each_lines_text(profile, prefix):
    profile(SERVICE, "steady", 0.3)
    page = Profile(f"{prefix}.html")
    moments = page["memories"][0]["moments"]
    for number, moment in enumerate(moments):
        held = (stack["history"][number : number + 1] for stack in page["stacks"])
        assert sum(map(sum, held)) == moment["bytes"]
    assert (max(column(moments, "bytes")), moments[-1]["bytes"]) == (68 * MIB, 64 * MIB)
    assert "obtain(64 * MIB); /* holds 64 */" in column(page["frames"], "source")
