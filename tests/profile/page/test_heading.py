"""What the page says about the run, and how it treats the text that came from the program."""

import shlex

import pytest

from browsing import MARKUP
from made_up import failure, frame, made_up, rise, together


def test_the_heading_has_the_command_the_host_and_the_date(show):
    command = ["python", "train.py", "--name", "it's new", "", "$HOME"]
    page = show(made_up(command=command))
    assert shlex.split(page.text("h1")) == command
    assert page.text("h1").endswith("'$HOME'")
    assert page.text("#process").startswith("node7 · ")
    assert page.one("time").get_attribute("datetime") == "2023-11-14T22:13:20.000Z"
    assert "Nov 2023" in page.text("time")


@pytest.mark.parametrize(
    ("ending", "words", "view"),
    [
        ("exit", "ran for 10 s", "Left at exit"),
        ("running", "snapshot after 10 s", "Live now"),
        ("abrupt", "ended abruptly after 10 s", "Live at the end"),
    ],
)
def test_the_ending_names_the_last_view(show, ending, words, view):
    page = show(made_up(ending=ending))
    assert page.text("#process").endswith(words)
    assert page.texts("#views label")[-1] == view


def test_markup_stays_text_in_every_part(show):
    stack = [frame(MARKUP, library=MARKUP), frame(MARKUP, 1, MARKUP, file=MARKUP)]
    words = {"sentence": MARKUP, "cause": MARKUP, "facts": [{"bytes": 1, "text": MARKUP}]}
    findings = {
        "growth": [rise(0, sentence=MARKUP)],
        "failures": [failure(6, [3], frames=[0, 1], **words)],
    }
    one = made_up([(stack, [1, 2, 3])], command=[MARKUP], host=MARKUP, notes=[MARKUP], **findings)
    page = show(together(one, made_up()))
    page.click("summary", "The failing stack")
    page.click("article button", "Table")
    assert shlex.split(page.text("h1")) == [MARKUP]
    for part in ("#process", "#notes", ".rising .sentence", ".failed .sentence", ".card .place"):
        assert MARKUP in page.text(part), part
    for part in ("article li", "article code", ".holders .source", "#lines .line"):
        assert MARKUP in page.text(part), part
    for part in (".cause", ".facts"):
        assert MARKUP in page.text(part), part
    assert page.table("Source", "Library")[0] == (MARKUP, MARKUP)
    assert not page.all("img") and len(page.all("script")) == 2
