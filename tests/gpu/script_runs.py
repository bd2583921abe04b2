"""A script of this folder, run under gpupool profile, and what the profile gives its lines."""

import collections
import contextlib
import json
import re
from pathlib import Path

import pytest

from profiles import Profile
from programs import ANY_STATUS, MIB, gpupool, matching

ALLOCATORS = {
    "default": {},
    "expandable": {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"},
    "async": {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"},
}


def within_a_percent(expected):
    return pytest.approx(expected, rel=0.01)


def left_in(stacks):
    return sum(stack["left_bytes"] for stack in stacks)


class ScriptRun:
    def __init__(self, prefix, script, *arguments, launcher=(), status=0, **variables):
        """With a launcher, the page is rank 0's."""
        self.script = Path(__file__).with_name(script)
        command = ["python3", *launcher, self.script, *arguments]
        # gpupool() prints only the last lines, and the summary starts before them.
        with contextlib.redirect_stdout(None):
            self.result = gpupool("profile", "-o", prefix, command, status=ANY_STATUS, **variables)
        print(self.result.err, self.result.out, sep="")
        assert self.result.status == status
        self.page = Profile(f"{prefix}.rank0.html" if launcher else f"{prefix}.html")

    @property
    def figures(self):
        return json.loads(self.result.out.splitlines()[-1])

    def source_lines(self):
        return dict(enumerate(self.script.read_text().splitlines(), 1))

    def line_marked(self, comment):
        (number,) = (n for n, text in self.source_lines().items() if text.endswith(f"# {comment}"))
        return number

    def place_marked(self, comment):
        """A pattern for the line as a summary names it."""
        return rf"{self.script.name}:{self.line_marked(comment)}\b"

    def frames_of(self, stack):
        return [self.page["frames"][number] for number in stack["frames"]]

    def line_of(self, stack):
        """The innermost line of the script in the stack, or 0."""
        frames = self.frames_of(stack)
        return next((each["line"] for each in frames if each["file"] == str(self.script)), 0)

    def stacks_on(self, memory):
        return [
            stack
            for stack in self.page["stacks"]
            if self.page["memories"][stack["memory"]]["name"] == memory
        ]

    def is_cache(self, stack, framework):
        names = [frame["name"] for frame in self.frames_of(stack)]
        return names == [f"(cached by {framework}, unused)"]

    def cached_by(self, framework):
        return left_in(each for each in self.stacks_on("GPU 0") if self.is_cache(each, framework))

    def tensors(self):
        """The stacks of PyTorch's allocator. cuBLAS has other stacks at the same lines."""
        return [
            stack
            for stack in self.stacks_on("GPU 0")
            if any("libc10_cuda" in (each["module"] or "") for each in self.frames_of(stack)[:1])
        ]

    def left_by_line(self, stacks):
        sizes = collections.Counter()
        for stack in stacks:
            sizes[self.line_of(stack)] += stack["left_bytes"]
        return +sizes

    def assert_marked_lines(self, mark, stacks=None):
        """Each line with the comment "MARK keeps N" has N MiB at the end, to the nearest MiB."""
        marked = {
            number: int(found[1])
            for number, text in self.source_lines().items()
            if (found := re.search(rf"# {mark} keeps (\d+)", text))
        }
        assert marked
        left = self.left_by_line(stacks or self.page["stacks"])
        assert {line: round(left[line] / MIB) for line in marked} == within_a_percent(marked)

    def assert_leak_leads_the_summary(self, comment):
        """A summary starts with its verdicts of growth, the fastest first."""
        verdicts = matching("gpupool: Growing: ", self.result.err)
        assert verdicts and re.search(rf"Growing: \S+ {self.place_marked(comment)}", verdicts[0])
