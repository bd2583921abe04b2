"""A page of several ranks or processes."""

from pytest import approx

from made_up import KEEP, MAIN, SECOND, STEP, failure, made_up, memory_of, together

ONLY_HERE = [([KEEP, MAIN], [0, 0, 0, 0, 8])]


def rank(number, mebibytes, more=(), **changes):
    """Each rank has another GPU. One with more stacks also numbers its frames differently."""
    stacks = [*more, ([STEP, MAIN], [10, mebibytes, 10, 10, 10])]
    return made_up(stacks, f"GPU {number % 8}", rank=number, pid=100 + number, **changes)


def test_one_process_has_no_cards(page):
    assert not page.one("#processes").is_displayed()


def test_the_ranks_are_drawn_on_the_same_scales(show):
    page = show(together(rank(0, 100), rank(1, 400, nanoseconds=20 * SECOND)))
    assert page.texts(".card .peak") == ["100 MiB", "400 MiB"]
    areas = [page.places("path", chart)[0] for chart in page.all(".card > svg")]
    assert [area.top for area in areas] == approx([0.25, 1], abs=0.02)
    assert [area.right for area in areas] == approx([0.5, 0.5], abs=0.02)


def test_a_card_chooses_the_rank_and_keeps_the_view(show):
    page = show(together(rank(0, 100), rank(1, 400, ONLY_HERE, ending="abrupt")))
    page.choose_view("left_bytes")
    page.all(".card")[1].click()
    assert page.chosen_view() == "Live at the end"
    assert "rank 1 · process 101" in page.text("#process")
    page.data = page.data["others"][0]
    assert page.check_graph()


def test_the_table_compares_the_lines_of_the_ranks(show):
    page = show(together(rank(0, 100), rank(1, 400, ONLY_HERE)))
    page.one("#compare").click()
    columns = ("Line", "Spread", "Most in", "rank 0", "rank 1")
    assert page.table(*columns)[0] == (
        "step train.py:13",
        "300 MiB",
        "rank 1",
        "100 MiB",
        "400 MiB",
    )
    page.drag(0.9)
    assert page.table(*columns) == [
        ("step train.py:13", "–", "", "10 MiB", "10 MiB"),
        ("main train.py:40", "–", "", "–", "–"),
        ("keep train.py:130", "8 MiB", "rank 1", "–", "8 MiB"),
        ("3 lines", "", "", "10 MiB", "18 MiB"),
    ]
    page.one("#totals").click()
    assert page.table(*columns)[1] == ("main train.py:40", "8 MiB", "rank 1", "10 MiB", "18 MiB")


def test_the_host_is_compared_with_the_host(show):
    first, second = rank(0, 100), rank(1, 400)
    first["memories"].append(memory_of("Host", [0] * 5))
    page = show(together(first, second))
    page.choose_memory(1)
    assert page.texts(".card .peak") == ["0 B", "none"]
    page.all(".card")[1].click()
    assert page.text("#peak").startswith("GPU 1 of rank 1 ")


def test_a_failure_in_one_of_64_ranks_is_found(show):
    ranks = [rank(number, 100 + number) for number in sorted(range(64), key=str)]
    ranks[-1]["failures"] = [failure(6, [7], frames=[0])]
    page = show(together(*ranks))
    assert page.texts(".card strong") == [f"rank {number}" for number in range(64)]
    assert "100 MiB in rank 0 to 163 MiB in rank 63" in page.text("#peaks")
    assert page.texts(".card:has(.failed) strong") == ["rank 9"]
    page.one("#compare").click()
    assert page.table("Spread", "rank 63")[0] == ("63 MiB", "163 MiB")
    page.driver.set_window_size(500, 800)
    root = page.one("html")
    assert root.get_property("scrollWidth") <= root.get_property("clientWidth")
    page.click("article button", "Flame graph")
    assert page.text("#cards label:has(:checked) strong") == "rank 9"
    assert page.drawn()[0]["size"] == "7 MiB"
