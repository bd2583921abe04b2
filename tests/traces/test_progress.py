"""The progress of the commands that read a trace."""

import re
import shlex

import pytest

from programs import CC, COMMAND, gpupool, needs, stock


@pytest.fixture
def clock(tmp_path):
    """Gives the variables under which each event takes so many microseconds."""
    stock(CC, "-shared", "-fPIC", "tests/traces/stepping_clock.c", "-o", tmp_path / "clock.so")
    return lambda step: {"LD_PRELOAD": tmp_path / "clock.so", "CLOCK_STEP_US": step}


def write_live_blocks(trace, count):
    rows = (f"alloc,device,{i},1000\n" for i in range(count))
    trace.write_text("op,kind,id,bytes\n" + "".join(rows))


def test_the_lines_follow_the_time_and_not_the_events(clock, trace):
    write_live_blocks(trace, 1000)
    assert gpupool("tune", trace, **clock(0)).err == ""
    text = gpupool("replay", "-", stdin=trace.read_bytes(), **clock(20000)).err
    assert re.findall("replaying: (.*)", text) == [
        "251 events after 5 s",
        "501 events after 10 s",
        "751 events after 15 s",
    ]


def test_a_share_covers_all_the_passes_of_a_step(clock, trace):
    """So many live blocks need several passes, each of which is shorter than the period."""
    write_live_blocks(trace, 100000)
    text = gpupool("tune", trace, **clock(40)).err
    shares = [int(share) for share in re.findall("trying settings: ([0-9]+)%", text)]
    assert len(shares) >= 2
    assert shares == sorted(set(shares))
    assert shares[0] < 50 < shares[-1]


def test_a_terminal_gets_one_line_that_is_erased(clock, trace):
    needs("script")
    write_live_blocks(trace, 1000)
    variables = [f"{name}={value}" for name, value in clock(1000).items()]
    line = shlex.join(["env", *variables, str(COMMAND), "tune", str(trace)])
    before_result = stock("script", "-qec", line, "/dev/null").out.split("Device memory")[0]
    assert re.fullmatch("(gpupool: [^\n\r]+% after . s\x1b\\[K\r|\x1b\\[K)+", before_result)
    assert before_result.count("\r") > 4
    assert before_result.endswith("\r\x1b[K")
