"""The flame graph of each view, on the pages of real programs."""

import re

from browsing import COPY_FIELDS, FIELDS, Keys, Page, check_figure, weight, with_data
from made_up import made_up
from profiles import Profile
from programs import COPIER

READ_AREAS = """
const chart = document.getElementById("timeline").getBoundingClientRect();
return Array.from(document.querySelectorAll("#timeline path"), path =>
    [path.dataset.kind, (chart.bottom - path.getBoundingClientRect().top) / chart.height]);
"""


def check_timeline(page, memory):
    kinds = [series["kind"] for series in memory["timeline"]]
    assert [key.text for key in page.all("#kinds .key")] == kinds, "wrong timeline legend"
    areas = page.driver.execute_script(READ_AREAS)
    assert [kind for kind, _ in areas] == kinds, f"the timeline has areas {areas}, not {kinds}"
    totals = []
    for series, (kind, height) in zip(memory["timeline"], areas, strict=True):
        totals = [n + (totals[i] if totals else 0) for i, n in enumerate(series["bytes"])]
        expected = max(totals, default=0) / max(memory["peak_bytes"], 1)
        assert abs(height - expected) < 0.02, f"{kind} reaches {height} of the peak, not {expected}"
    check_figure(page.text("#timeline text.peak"), memory["peak_bytes"])
    tip = page.hover(page.one("#timeline"))
    assert all(f"{kind}: " in tip for kind in kinds), f"the read-out {tip!r} lacks a kind"


def test_every_view_shows_the_profile(page):
    names = [label.text for label in page.all("#views label")]
    assert names == ["At the peak", "Allocations", "Short-lived", "Time", "Left at exit"]
    page.check_graph()
    for index, memory in enumerate(page.data["memories"]):
        page.choose_memory(index)
        check_figure(page.text("#peak").split("peaked")[-1], memory["peak_bytes"])
        assert page.text("#besides") == (memory["besides"] or ""), "wrong besides sentence"
        check_timeline(page, memory)
        for field in FIELDS:
            page.choose_view(field)
            page.check_graph()
        page.choose_view(FIELDS[0])
        page.press(Keys.ARROW_RIGHT)
        page.field = FIELDS[1]
        page.check_graph()
        kinds = [series["kind"] for series in memory["timeline"]]
        assert page.one("#kind").is_displayed() == (len(kinds) > 1), "kind filter wrongly shown"
        for kind in kinds if len(kinds) > 1 else []:
            page.choose_kind(kind)
            page.check_graph()
    page.choose_memory(0)
    page.driver.set_window_size(700, 800)
    assert page.one("#timeline").rect["width"] < 700, "the timeline ignores the window's width"
    page.check_graph()


def test_a_box_can_be_zoomed_and_left(page):
    page.choose_view("allocations")
    partial = [box for box in page.expected() if box.width < 0.98]
    assert partial, "the profile needs two stacks to zoom between"
    box = max(partial, key=lambda box: (bool(box.frames), box.left > 0, box.width))
    check_figure(page.hover(page.button(box)), round(box.width * weight(page.paths())))
    for back in (page.one("#reset").click, lambda: page.press(Keys.ESCAPE), None):
        page.button(box).click()
        page.check_graph(box)
        ancestors = [other["width"] for other in page.drawn() if other["row"] < box.row]
        assert len(ancestors) == box.row and min(ancestors) > 0.99, "ancestors should span"
        (back or page.one("#flame button").click)()
        page.check_graph()
        assert not page.one("#reset").is_enabled(), "there is no zoom left to reset"
    page.button(box).send_keys(Keys.ENTER)
    page.check_graph(box)
    assert page.text("#flame :focus .label") == box.label, "focus is lost"


def check_search(page, query):
    def matches(frames):
        fields = ("name", "function", "file", "library", "source")
        return any(query.lower() in (f[field] or "").lower() for f in frames for field in fields)

    page.search(query)
    paths = page.paths()
    matched = weight([path for path in paths if any(matches(step[2]) for step in path[1])])
    text = page.text("#matched")
    check_figure(text, matched)
    percent = float(re.search(r"([\d.]+)%", text)[1])
    assert abs(percent - 100 * matched / weight(paths)) <= 0.1, f"{query!r}: wrong share, {text!r}"
    for box, drawn in page.check_graph():
        assert drawn["match"] == matches(box.frames), f"{query!r}: wrong highlight on {box.label!r}"


def test_a_search_marks_and_sums_its_matches(page):
    page.choose_view("allocations")
    frames = [frame for box in page.expected() for frame in box.frames]
    assert frames, "the profile needs frames to search for"
    queries = {"e", ".*", "(", "no such frame"}
    for field in ("name", "function", "file", "library"):
        texts = [frame[field] for frame in frames if frame[field]]
        queries |= {text[-30:].swapcase() for text in texts[:1] + texts[-1:]}
    for query in sorted(filter(str.isprintable, queries)):
        check_search(page, query)
    page.search("e")
    page.press(Keys.ESCAPE)
    assert not page.text("#matched") and not page.all(".match"), "Escape should end the search"


def test_library_frames_can_be_unfolded(page):
    page.choose_view("allocations")
    folded = page.check_graph()
    page.toggle_folding()
    assert len(page.check_graph()) > len(folded), "the profile needs a run of library frames"
    page.press(Keys.SPACE)
    page.fold = True
    page.check_graph()


def test_markup_in_a_name_stays_text(page):
    def has_markup(text):
        return re.search("</|<img|&amp;|\"|'|__proto__", text or "")

    data = page.data
    notes = [note.get_property("textContent") for note in page.all("#notes li")]
    assert notes == data["notes"], f"the notes are altered: {notes}"
    page.choose_view("allocations")
    page.toggle_folding()
    seen = any(map(has_markup, notes))
    for box, _ in page.check_graph():
        for frame in box.frames[:1]:
            texts = [frame["function"] or frame["name"], frame["file"], frame["module"]]
            if any(map(has_markup, texts)):
                seen = True
                tip = page.hover(page.button(box))
                assert all(text in tip for text in texts if text), f"the tip is altered: {tip!r}"
                assert not page.all("#tip div *"), f"{box.label!r} made an element in the tip"
    assert seen, "the profile needs a name that holds markup"
    check_search(page, "</script><img")
    made = page.all("img, #flame span *, #notes li *, #matched *")
    assert not made and len(page.all("script")) == 2, "a name made an element"


def test_copies_have_views_of_their_own(browser, profile, prefix):
    profile(COPIER, "forms")
    page = Page(browser, prefix.with_suffix(".html"))
    page.check_graph()
    for field in COPY_FIELDS:
        page.choose_view(field)
        assert page.check_graph()
    assert "in 6 calls" in page.hover(page.one("#flame button"))
    page.check_quiet()


def test_a_page_may_have_copies_alone(browser, profile, prefix):
    profile(COPIER, "forms")
    path = prefix.with_suffix(".html")
    path.write_text(with_data(path.read_text(), Profile(path) | {"memories": [], "stacks": []}))
    page = Page(browser, path)
    page.field = COPY_FIELDS[0]
    assert page.check_graph() and not page.one("#timeline").is_displayed()
    assert [label.text for label in page.all("#views label")] == ["Copy time", "Copied"]
    page.choose_display("Table")
    check_figure(page.table("Own")[-1][0], weight(page.paths()))
    page.check_quiet()


def test_the_graph_can_be_inverted(page):
    page.choose_view("allocations")
    upright = {box.label for box, _ in page.check_graph() if box.row == 1}
    page.choose_display("Inverted")
    assert {box.label for box, _ in page.check_graph() if box.row == 1} != upright
    check_search(page, "temporary")
    page.toggle_folding()
    box = next(box for box, _ in page.check_graph() if box.row == 2)
    page.button(box).click()
    page.check_graph(box)
    page.choose_display("Flame graph")
    page.check_graph()


def test_a_search_finds_one_line_of_a_file(show):
    page = show(made_up())
    for query, label, figure in [
        ("train.py:13", "step · train.py:13", "260 MiB"),
        (" /job/TRAIN.py:130 ", "keep · train.py:130", "20 MiB"),
        ("torch.empty(n", "load · train.py:7", "100 MiB"),
    ]:
        page.search(query)
        assert set(page.texts("#flame .match .label")) == {label}
        assert page.text("#matched").startswith(f"Matched {figure} ")


def test_a_box_shows_its_whole_size_or_none(show):
    page = show(made_up())
    page.driver.set_window_size(600, 800)
    boxes = list(zip(page.all("#flame button"), page.all("#flame .size"), strict=True))
    shown = [(box.rect, size.rect) for box, size in boxes if size.is_displayed()]
    assert 0 < len(shown) < len(boxes)
    assert all(size["x"] + size["width"] <= box["x"] + box["width"] + 1 for box, size in shown)
