"""The profile of planted.c, on either driver."""

import pytest

from profiles import PLANTED, PLANTED_SOURCE, Profile
from programs import FAILURE, MIB, column, pooled


@pytest.mark.parametrize("flags", [[], ["--pooling=off"]], ids=["pooled", "pooling off"])
def test_every_kind_is_at_its_line(profile, prefix, flags):
    profile(flags, PLANTED)
    page = Profile(f"{prefix}.html")
    page.assert_marked_lines(PLANTED_SOURCE, "holds")
    assert page.peaks_in_mib() == [("GPU 0", 70), ("Host", 5)]
    assert len(set(column(page["stacks"], "kind"))) == 7
    assert page["ending"] == "exit" and not page["notes"]
    assert (page.total("allocations"), page.total("allocations", library="Thrust")) == (120, 110)
    assert page.total("short_lived", name="hold_every_kind") == 0
    assert 0 < page.total("short_lived") <= 111
    assert min(column(page["stacks"], "nanoseconds")) > 0
    assert (page.total("left_bytes"), page.total("left_blocks")) == (72 * MIB, 3)
    series = column(page["memories"][0]["timeline"], "bytes")
    assert max(map(sum, zip(*series, strict=True))) == 70 * MIB
    assert {page["frames"][stack["frames"][-1]]["name"] for stack in page["stacks"]} == {"main"}


def test_every_process_has_its_files(profile, prefix, tmp_path):
    profile(PLANTED, "family")
    assert Profile(f"{prefix}.html").total("peak_bytes") == 3 * MIB
    children = [Profile(page) for page in tmp_path.glob("p.*.html")]
    left = sorted(column(child["stacks"], "left_bytes") for child in children)
    assert left == [[MIB], [2 * MIB]]


def test_running_out_of_memory_writes_the_profile(prefix):
    pooled(PLANTED, "abort", GPUPOOL_PROFILE=prefix, status=FAILURE).says("out of memory", "Wrote")
    page = Profile(f"{prefix}.html")
    assert page.total("left_bytes") == 3 * MIB
    assert page["ending"] == "running"
