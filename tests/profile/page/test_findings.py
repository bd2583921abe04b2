"""Rising lines and out-of-memory errors."""

from pytest import approx

from browsing import check_figure
from made_up import MAIN, failure, frame, made_up, rise
from programs import FAILURE, MIB, steps


def test_a_page_without_findings_shows_none(page):
    assert not page.all("#findings *, line.failure") and not page.one("#failure-key").is_displayed()


def test_a_rising_line_leads_the_page_and_opens_its_stacks(show):
    page = show(made_up(growth=[rise(1, 3)], failures=[failure(6, [100])]))
    assert page.text("article .sentence") == page.data["growth"][0]["sentence"]
    assert page.one("article").rect["y"] < page.one("#timeline").rect["y"]
    page.click("article button", "Show its stacks")
    page.expect_values([0, 200 * MIB, 0, 20 * MIB, 0])
    assert page.check_graph()
    assert page.places("path.history")[0].top == approx(220 / 376, abs=0.02)


def test_a_failure_lists_its_largest_holders_and_the_remainder(show):
    stacks = [([frame("f", line, f"hold({line})"), MAIN], [50]) for line in (1, *range(1, 8))]
    page = show(made_up(stacks, failures=[failure(6, [20, 20, 1, 30, 2, 9, 8, 7])]))
    assert page.text(".failed .sentence") == page.data["failures"][0]["sentence"]
    assert page.cells(".holders") == [
        ["40 MiB", "f · train.py:1", "hold(1)"],
        ["30 MiB", "f · train.py:3", "hold(3)"],
        ["9 MiB", "f · train.py:5", "hold(5)"],
        ["8 MiB", "f · train.py:6", "hold(6)"],
        ["7 MiB", "f · train.py:7", "hold(7)"],
        ["3 MiB", "2 other lines", ""],
    ]
    assert [place.left for place in page.places("line.failure")] == approx([0.6], abs=0.005)


def test_a_holding_line_is_split_by_its_callers(show):
    wrapper = frame("allocate", 1)
    stacks = [([wrapper, wrapper, frame("f", line), MAIN], [50]) for line in (2, 3, 4, 5)]
    page = show(made_up(stacks, failures=[failure(6, [1, 20, 2, 10])]))
    assert [row[:2] for row in page.cells(".holders")] == [
        ["33 MiB", "allocate · train.py:1"],
        ["20 MiB", "from f · train.py:3"],
        ["10 MiB", "from f · train.py:5"],
        ["3 MiB", "from 2 other callers"],
    ]


def test_the_holders_open_in_the_graph_and_the_table(show):
    page = show(made_up(failures=[failure(6, [100, 30, 5])]))
    page.click("article button", "Flame graph")
    page.expect_values([100 * MIB, 30 * MIB, 5 * MIB, 0, 0])
    assert page.check_graph()
    page.click("article button", "Table")
    assert page.table("Line", "Own")[1] == ("step train.py:13", "35 MiB")


def test_a_failure_may_have_no_memory(show):
    page = show(made_up([], memories=[], failures=[failure(6, [], memory=None, frames=[])]))
    assert page.one(".failed .sentence").is_displayed() and page.one("#empty").is_displayed()
    assert not page.all("article button")


def test_the_last_failure_leads_and_none_is_lost(show):
    page = show(made_up(failures=[failure(n, [n], sentence=f"{n}") for n in (1, 2, 3, 4)]))
    assert page.texts(".sentence") == ["4", "1"]
    page.click("summary", "2 more out-of-memory errors")
    assert page.texts(".sentence") == ["4", "1", "2", "3"]


def test_a_real_failure_shows_its_holders(visit, profile, prefix):
    profile(steps("device:300M device:200M device:900M"), status=FAILURE)
    page = visit(prefix.with_suffix(".html"))
    assert "900 MiB" in page.text(".failed .sentence")
    assert page.text(".cause").startswith("Likeliest cause: a problem too large")
    assert page.cells(".facts")[-2:] == [
        ["16 MiB", "the context, the modules and any other processes together"],
        ["Free: 508 MiB of 1 GiB"],
    ]
    page.click("article button", "Flame graph")
    check_figure(page.drawn()[0]["size"], 500 * MIB)
