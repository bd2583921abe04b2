"""Drives a profile's page in Chromium, and compares what it shows with the data that it holds."""

import json
import re
import shutil
from collections import defaultdict, namedtuple

import pytest

from profiles import Profile
from programs import needs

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
# The edges of a shape on a chart, as fractions from the chart's bottom left corner.
Place = namedtuple("Place", "left right top bottom")
MARKUP = "</script><img src=x onerror=alert(1)>'\"&amp;<!--"

READ_BOXES = """
const graph = document.getElementById("flame").getBoundingClientRect();
return Array.from(document.querySelectorAll("#flame button"), button => {
    const box = button.getBoundingClientRect();
    return {row: Math.round((box.top - graph.top) / (box.height + 1)),
        left: (box.left - graph.left) / graph.width, width: box.width / graph.width,
        label: button.firstChild.textContent, size: button.lastChild.textContent,
        match: button.classList.contains("match")};
});
"""
READ_TABLE = """
return Array.from(document.querySelectorAll(arguments[0] + " tr"), row =>
    Array.from(row.cells, cell => cell.textContent));
"""
READ_PLACES = """
const chart = arguments[0].getBoundingClientRect();
return Array.from(arguments[0].querySelectorAll(arguments[1]), shape => {
    const {left, right, top, bottom} = shape.getBoundingClientRect();
    return [(left - chart.left) / chart.width, (right - chart.left) / chart.width,
        (chart.bottom - top) / chart.height, (chart.bottom - bottom) / chart.height];
});
"""


def check_figure(text, expected):
    if re.fullmatch(r"[\d,]+", text):
        assert text == f"{expected:,}"
        return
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


def steps_of(frames, stack, fold, inverted):
    """The boxes that a stack passes through, each as (identity, label, frames)."""
    steps, previous = [], None
    for index in reversed(stack["frames"]):
        frame = frames[index]
        if fold and previous and frame["library"] == previous:
            steps[-1][2].append(frame)
        else:
            steps.append((index, label_of(frame), [frame]))
        previous = frame["library"]
    if inverted:
        steps.reverse()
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
        self.inverted = False
        driver.get(self.url)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.one(selector).get_property("textContent")

    def texts(self, selector):
        return [found.get_property("textContent") for found in self.all(selector)]

    def click(self, selector, text):
        self.all(selector)[self.texts(selector).index(text)].click()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def hover(self, element):
        ActionChains(self.driver, duration=0).move_to_element(element).perform()
        assert self.one("#tip").is_displayed(), "hovering shows nothing"
        return self.text("#tip")

    def choose_view(self, field):
        self.all("#views label")[(FIELDS + COPY_FIELDS).index(field)].click()
        self.field = field

    def chosen_view(self):
        return self.text("#views label:has(:checked)")

    def choose_display(self, name):
        self.click("#displays label", name)
        self.inverted = name == "Inverted"

    def expect_values(self, values):
        """For a view that is no field of the data: each stack in turn should have this value."""
        self.field = "expected"
        for stack, value in zip(self.data["stacks"], values, strict=True):
            stack["expected"] = value

    def drag(self, *fractions):
        """Presses at the first fraction of the timeline's width, and lets go at the last."""
        chart = self.one("#timeline")
        first, *rest = (round((at - 0.5) * chart.rect["width"]) for at in fractions)
        actions = ActionChains(self.driver, duration=0)
        actions.move_to_element_with_offset(chart, first, 0).click_and_hold()
        for offset in rest:
            actions.move_to_element_with_offset(chart, offset, 0)
        actions.release().perform()

    def places(self, selector, chart=None):
        found = self.driver.execute_script(READ_PLACES, chart or self.one("#timeline"), selector)
        return [Place(*edges) for edges in found]

    def cells(self, selector):
        return self.driver.execute_script(READ_TABLE, selector)

    def table(self, *columns):
        head, *rows = self.cells("#lines")
        return [tuple(row[head.index(name)] for name in columns) for row in rows]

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
            (stack[self.field], steps_of(self.data["frames"], stack, self.fold, self.inverted))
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
        check_figure(drawn[0]["size"], total)
        found = {find(drawn, box): box for box in expected}
        for index, box in found.items():
            check_figure(drawn[index]["size"], round(box.width * (top.width if top else 1) * total))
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


def with_data(page_text, data):
    text = json.dumps(data).replace("<", "\\u003c")
    return re.sub('(?s)(?<=id="profile">).*?(?=</script>)', lambda _: text, page_text)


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
