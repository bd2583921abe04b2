"""The leak report against NVIDIA's."""

import re

from programs import ANY_STATUS, PROGRAMS, needs, stock


def test_compute_sanitizer_finds_the_same_leaks(report_of):
    needs("compute-sanitizer")
    program = PROGRAMS / "gpu/leaks"
    result = stock("compute-sanitizer", "--leak-check", "full", program, status=ANY_STATUS)
    sizes = re.findall("(?m)^=* Leaked ([0-9,]+) bytes", result.out)
    theirs = [int(size.replace(",", "")) for size in sizes]
    report = report_of(program)
    lists = [report[key] for key in ("leaked", "swept", "possibly_freed", "framework_caches")]
    groups = [group for blocks in lists for group in blocks["groups"]]
    ours = [group["block_bytes"] for group in groups for _ in range(group["blocks"])]
    assert theirs
    assert sorted(ours) == sorted(theirs)
