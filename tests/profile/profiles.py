"""The figures that a profile's page holds."""

import json
import re
from pathlib import Path

from programs import MIB, PROGRAMS, column

PLANTED = PROGRAMS / "profile/planted"
PLANTED_SOURCE = "tests/profile/planted.c"
SERVICE = PROGRAMS / "profile/service"
SERVICE_SOURCE = "tests/profile/service.c"


class Profile(dict):
    def __init__(self, page):
        text = Path(page).read_text(encoding="utf-8")
        super().__init__(json.loads(re.search(r'id="profile">(.*?)</script>', text, re.S)[1]))
        assert self.total("peak_bytes") == sum(column(self["memories"], "peak_bytes"))

    def total(self, measure, **wanted):
        """The sum over all stacks, or over those that have a frame with the wanted values."""

        def matches(stack):
            frames = (self["frames"][number] for number in stack["frames"])
            return not wanted or any(wanted.items() <= frame.items() for frame in frames)

        return sum(stack[measure] for stack in self["stacks"] if matches(stack))

    def peaks_in_mib(self):
        return [(memory["name"], memory["peak_bytes"] / MIB) for memory in self["memories"]]

    def assert_marked_lines(self, source, mark):
        """Each line of the source with the comment "MARK N" holds N MiB at the peak."""
        file = next(
            file for file in column(self["frames"], "file") if (file or "").endswith(source)
        )
        marked = {
            number: int(found[1]) * MIB
            for number, line in enumerate(Path(source).read_text().splitlines(), 1)
            if (found := re.search(rf"[#*] {mark} (\d+)", line))
        }
        assert marked
        assert {line: self.total("peak_bytes", file=file, line=line) for line in marked} == marked
