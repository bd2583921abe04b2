"""The table of the program's own lines."""

import os
import sys

from browsing import FIELDS, check_figure, weight
from made_up import MAIN, frame, made_up

SCRIPT = """import ctypes as c
cu, context = c.CDLL("libcuda.so.1"), c.c_void_p()
cu.cuInit(0), cu.cuDevicePrimaryCtxRetain(c.byref(context), 0)
cu.cuCtxSetCurrent(context)
cu.cuMemAlloc_v2(c.byref(c.c_uint64()), c.c_size_t(3 << 20))
"""


def show_table(show, data):
    page = show(data)
    page.choose_display("Table")
    return page


def names(page):
    return [line.split()[0] for (line,) in page.table("Line")[:-1]]


def test_a_line_has_its_own_bytes_and_its_total(show):
    page = show_table(show, made_up())
    assert page.table("Line", "Own", "Total", "Library", "Source") == [
        ("step train.py:13", "240 MiB", "260 MiB", "PyTorch", "out = model(batch)"),
        ("load train.py:7", "100 MiB", "100 MiB", "PyTorch", "weights = torch.empty(n)"),
        ("keep train.py:130", "20 MiB", "20 MiB", "", "losses.append(loss)"),
        ("(no own line, in NCCL) ", "16 MiB", "16 MiB", "NCCL", ""),
        ("main train.py:40", "–", "360 MiB", "", "run(model)"),
        ("descend train.py:21", "–", "140 MiB", "", "return descend(depth - 1)"),
        ("6 lines", "376 MiB", "", "", ""),
    ]
    assert page.table("Share", "Blocks", "Allocations")[0] == ("63.8%", "2", "7")
    page.drag(0.9)
    assert page.table("Own")[:2] == [("100 MiB",), ("80 MiB",)]


def test_the_table_sorts_by_any_column_in_either_direction(show):
    page = show_table(show, made_up())
    page.click("th button", "Total")
    assert names(page) == ["main", "step", "descend", "load", "keep", "(no"]
    page.press(" ")
    assert names(page) == ["(no", "keep", "load", "descend", "step", "main"]
    assert page.text("th[aria-sort=ascending]") == "Total"
    page.click("th button", "Line")
    assert names(page) == ["(no", "load", "step", "descend", "main", "keep"]


def test_a_search_filters_the_rows(show):
    page = show_table(show, made_up())
    page.search("train.py:13")
    assert names(page) == ["step"]
    page.search("pytorch")
    assert names(page) == ["step", "load"]


def test_a_line_leads_to_its_boxes(show):
    page = show_table(show, made_up())
    page.click("td button", "step train.py:13")
    assert page.one("#flame").is_displayed()
    assert set(page.texts("#flame .match .label")) == {"step · train.py:13"}


def test_a_long_table_is_sorted_and_summed_whole(show):
    stacks = [([frame(f"f{line}", line), MAIN], [line]) for line in range(1, 151)]
    page = show_table(show, made_up([*stacks, ([], [963])]))
    assert len(names(page)) == 100 and names(page)[:2] == ["(other", "f150"]
    assert page.table("Line", "Own")[-1] == ("152 lines", "12 GiB")
    page.click("th button", "Own")
    assert names(page)[:2] == ["main", "f1"]
    page.one("#more").click()
    assert len(names(page)) == 152 and not page.one("#more").is_displayed()


def test_a_real_table_has_the_source_of_each_line(visit, profile, prefix, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    os.utime(script, (0, 0))  # a file that changed after the process's start is not read
    profile(sys.executable, script)
    page = visit(prefix.with_suffix(".html"))
    page.choose_display("Table")
    expected = ("<module> script.py:5", "3 MiB", SCRIPT.splitlines()[4])
    assert page.table("Line", "Own", "Source")[0] == expected


def test_a_real_table_adds_up_in_every_view(page):
    page.choose_display("Table")
    for field in FIELDS:
        page.choose_view(field)
        check_figure(page.table("Own")[-1][0], weight(page.paths()))
