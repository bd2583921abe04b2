"""Drives a profile's page in Chromium, and compares what it shows with the data that it holds."""

import json
import re
import shutil
from collections import defaultdict, namedtuple

import pytest

from profiles import PLANTED, Profile
from programs import COPIER, needs

webdriver = pytest.importorskip("selenium.webdriver")

from selenium.webdriver import ActionChains, Keys  # noqa: E402
from selenium.webdriver.common.by import By  # noqa: E402
from selenium.webdriver.support.select import Select  # noqa: E402

FIELDS = ["peak_bytes", "allocations", "short_lived", "nanoseconds", "left_bytes"]
COPY_FIELDS = ["copy_nanoseconds", "copied_bytes"]
UNITS = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40, "PiB": 2**50}
UNITS |= {"ns": 1, "µs": 10**3, "ms": 10**6, "s": 10**9, "allocation": 1}
FIGURE = re.compile(rf"([\d,.]+) ({'|'.join(UNITS)})s?\b")
# The page may merge a narrower box with its siblings.
WIDE = 0.02
# Left and width are fractions of the graph's width. Frames are all those that the box stands for.
Box = namedtuple("Box", "row left width label frames")

READ_BOXES = """
const graph = document.getElementById("flame").getBoundingClientRect();
return Array.from(document.querySelectorAll("#flame button"), button => {
    const box = button.getBoundingClientRect();
    return {row: Math.round((box.top - graph.top) / (box.height + 1)),
        left: (box.left - graph.left) / graph.width, width: box.width / graph.width,
        label: button.textContent, match: button.classList.contains("match")};
});
"""
READ_AREAS = """
const chart = document.getElementById("timeline").getBoundingClientRect();
return Array.from(document.querySelectorAll("#timeline path"), path =>
    [path.dataset.kind, (chart.bottom - path.getBoundingClientRect().top) / chart.height]);
"""


def check_figure(text, expected):
    found = FIGURE.search(text)
    assert found, f"no figure in {text!r}"
    number, unit = float(found[1].replace(",", "")), UNITS[found[2]]
    rounding = unit * (0.0051 if number < 10 else 0.051)
    assert abs(number * unit - expected) <= rounding, f"{text!r} should show {expected}"


def label_of(frame):
    label = f"{frame['library']}: {frame['name']}" if frame["library"] else frame["name"]
    if frame["file"]:
        label += " · " + frame["file"].split("/")[-1]
        label += f":{frame['line']}" if frame["line"] else ""
    return label


def steps_of(frames, stack, fold):
    """The boxes that a stack passes through, each as (identity, label, frames)."""
    steps, previous = [], None
    for index in reversed(stack["frames"]):
        frame = frames[index]
        if fold and previous and frame["library"] == previous:
            steps[-1][2].append(frame)
        else:
            steps.append((index, label_of(frame), [frame]))
        previous = frame["library"]
    leaf = (stack["kind"], stack["kind"] + ("" if stack["copies"] else " memory"), [])
    return [*(steps or [(None, "(other stacks)", [])]), leaf]


def boxes_below(paths, least, row=1, left=0):
    """Lay out paths, each (width, steps), widest sibling first, down to a width of least."""
    siblings = defaultdict(list)
    for width, steps in paths:
        if len(steps) >= row:
            siblings[steps[row - 1][:2]].append((width, steps))
    for (_, label), group in sorted(siblings.items(), key=lambda item: -weight(item[1])):
        if weight(group) < least:
            break
        frames = [frame for _, steps in group for frame in steps[row - 1][2]]
        yield Box(row, left, weight(group), label, frames)
        yield from boxes_below(group, least, row + 1, left)
        left += weight(group)


def weight(paths):
    return sum(width for width, _ in paths)


class Page:
    """The page in the browser, and the choices made in it so far."""

    def __init__(self, driver, path):
        self.data = Profile(path)
        self.driver, self.url = driver, path.as_uri()
        self.memory, self.kind, self.field, self.fold = 0, "all", FIELDS[0], True
        driver.get(self.url)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.one(selector).get_property("textContent")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def hover(self, element):
        ActionChains(self.driver, duration=0).move_to_element(element).perform()
        assert self.one("#tip").is_displayed(), "hovering shows nothing"
        return self.text("#tip")

    def choose_view(self, field):
        self.all("#views label")[(FIELDS + COPY_FIELDS).index(field)].click()
        self.field = field

    def choose_memory(self, index):
        if index != self.memory:
            Select(self.one("#memory")).select_by_index(index)
            self.memory, self.kind = index, "all"

    def choose_kind(self, kind):
        Select(self.one("#kind")).select_by_visible_text(kind)
        self.kind = kind

    def toggle_folding(self):
        self.one("#fold").click()
        self.fold = not self.fold

    def search(self, query):
        self.one("#search").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, query)

    def paths(self):
        return [
            (stack[self.field], steps_of(self.data["frames"], stack, self.fold))
            for stack in self.data["stacks"] + self.data["copies"]
            if stack["memory"] in (self.memory, None)
            and self.kind in ("all", stack["kind"])
            and stack[self.field]
        ]

    def expected(self, top=None):
        """The wide boxes below the root, or from the box top down when it is zoomed."""
        paths = self.paths()
        total = weight(paths)
        top = top or Box(0, 0, 1, "", [])
        boxes = [
            box._replace(
                left=(box.left / total - top.left) / top.width, width=box.width / total / top.width
            )
            for box in boxes_below(paths, WIDE * top.width * total)
            if box.row >= top.row
        ]
        return [box for box in boxes if 0 < box.left + box.width / 2 < 1]

    def drawn(self):
        return self.driver.execute_script(READ_BOXES)

    def button(self, box):
        return self.all("#flame button")[find(self.drawn(), box)]

    def check_graph(self, top=None):
        """Returns the expected boxes, each with the one drawn for it."""
        total = weight(self.paths())
        where = f"memory {self.memory}, kind {self.kind}, {self.field}"
        assert self.one("#empty").is_displayed() == (not total), f"{where}: wrong empty notice"
        assert self.one("#flame").is_displayed() == bool(total), f"{where}: graph wrongly shown"
        if not total:
            return []
        drawn, expected = self.drawn(), self.expected(top)
        check_figure(drawn[0]["label"].split(": ")[-1], total)
        found = {find(drawn, box): box for box in expected}
        for index, box in enumerate(drawn):
            below = box["row"] > (top.row if top else 0) and box["width"] > WIDE + 0.002
            merged = re.fullmatch(r"\(\d+ more\)", box["label"])
            assert index in found or merged or not below, f"{where}: unexpected box {box}"
        return [(box, drawn[index]) for index, box in found.items()]

    def check_quiet(self):
        errors = [entry["message"] for entry in self.driver.get_log("browser")]
        assert not errors, f"the console shows {errors}"
        events = [json.loads(e["message"])["message"] for e in self.driver.get_log("performance")]
        urls = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
            and event["params"]["documentURL"].startswith("file:")
        ]
        assert len(urls) == 1, f"the page should be the only request: {urls}"


def find(drawn, box):
    for index, other in enumerate(drawn):
        close = abs(other["left"] - box.left) < 0.002 and abs(other["width"] - box.width) < 0.002
        if close and (other["row"], other["label"]) == (box.row, box.label):
            return index
    pytest.fail(f"no box {box.label!r} at row, left, width = {box[:3]}")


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
    last = "Left at exit" if page.data["at_exit"] else "Live now"
    names = [label.text for label in page.all("#views label")]
    assert names == ["At the peak", "Allocations", "Short-lived", "Time", last], f"views: {names}"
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
    assert page.driver.switch_to.active_element.text.split() == box.label.split(), "focus is lost"


def check_search(page, query):
    def matches(frames):
        fields = ("name", "function", "file", "library")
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
    assert page.text("#program") == data["program"], "the program's name is altered"
    notes = [note.get_property("textContent") for note in page.all("#notes li")]
    assert notes == data["notes"], f"the notes are altered: {notes}"
    page.choose_view("allocations")
    page.toggle_folding()
    seen = any(map(has_markup, [data["program"], *notes]))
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
    made = page.all("img, #flame button *, #notes li *, #program *, #process *, #matched *")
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
    data = json.dumps(Profile(path) | {"memories": [], "stacks": []})
    path.write_text(
        re.sub('(?s)(?<=id="profile">).*?(?=</script>)', lambda _: data, path.read_text())
    )
    page = Page(browser, path)
    page.field = COPY_FIELDS[0]
    assert page.check_graph() and not page.one("#timeline").is_displayed()
    assert [label.text for label in page.all("#views label")] == ["Copy time", "Copied"]
    page.check_quiet()


def start_browser():
    needs("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "--headless",
        "--no-sandbox",  # the sandbox refuses to run as root
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING", "performance": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


@pytest.fixture(scope="module")
def browser():
    with start_browser() as driver:
        yield driver


@pytest.fixture
def page(browser, profile, prefix):
    profile(PLANTED)
    browser.set_window_size(1200, 800)
    page = Page(browser, prefix.with_suffix(".html"))
    yield page
    page.check_quiet()
