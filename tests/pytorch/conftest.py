"""Scripts that import the stand-in for PyTorch."""

import re
import sys
import textwrap

import pytest

from profiles import Profile
from programs import MIB, PROGRAMS, gpupool

PREAMBLE = "import os, sys, threading, time, torch\nKIB, MIB = 1 << 10, 1 << 20\n"


class Script:
    def __init__(self, path, text):
        self.path, self.prefix = path, path.with_name("p")
        self.path.write_text(PREAMBLE + textwrap.dedent(text))
        self.command = [sys.executable, "-S", self.path]

    def profile(self, *arguments, **options):
        return gpupool("profile", "-o", self.prefix, self.command, *arguments, **options)

    def page(self):
        return Profile(f"{self.prefix}.html")

    def line(self, comment):
        """The number of the only line that ends with the comment."""
        (number,) = [number for number, _ in self.lines_with(f"{comment}$")]
        return number

    def at(self, comment):
        """A pattern for the way in which gpupool names that line."""
        return rf"script\.py:{self.line(comment)}\b"

    def lines_with(self, comment):
        lines = enumerate(self.path.read_text().splitlines(), 1)
        return [
            (number, found) for number, text in lines if (found := re.search(f"# {comment}", text))
        ]

    def assert_marks(self):
        """A line marked "holds N" has N MiB at the peak, and one marked "leaves N" at the end."""
        measures = {"holds": "peak_bytes", "leaves": "left_bytes"}
        marked = {
            (number, measures[found[1]]): float(found[2]) * MIB
            for number, found in self.lines_with(r"(holds|leaves) ([\d.]+)")
        }
        total, file = self.page().total, str(self.path)
        assert marked
        assert {key: total(key[1], file=file, line=key[0]) for key in marked} == marked

    def cached(self, measure):
        return self.page().total(measure, name="(cached by PyTorch, unused)")


@pytest.fixture
def release():
    """The build of the stand-in. A test chooses another by having this name as a parameter."""
    return "new"


@pytest.fixture
def script(tmp_path, monkeypatch, release):
    monkeypatch.setenv("PYTHONPATH", str(PROGRAMS / "pytorch" / release / "site-packages"))
    return lambda text: Script(tmp_path / "script.py", text)
