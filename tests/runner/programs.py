"""How a pytest test runs programs, and what it can say about their output.

check_pytest chooses the build, the library and the driver. Without it, the tests use the folder
"build" and the simulated driver.
"""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[2]
BUILD = Path(os.environ.get("TEST_BUILD", SOURCES / "build"))
LIBRARY = os.environ.get("TEST_LIBRARY", f"{BUILD}/libgpupool.so")
DRIVER_PATH = os.environ.get("TEST_DRIVER_PATH", f"{BUILD}/sim:{BUILD}/deps/lib")
COMMAND = BUILD / "gpupool"
PROGRAMS = BUILD / "tests"
FAULTS = Path(os.environ.get("TEST_FAULTS") or PROGRAMS / "faults")
STEPS = PROGRAMS / "steps"
COPIER = PROGRAMS / "reports/copier"
CC = shlex.split(os.environ.get("CC", "cc"))

KIB = 1 << 10
MIB = 1 << 20
TIME_LIMIT_SECONDS = 300
EVERY_CHECK = {
    "GPUPOOL_STACKS": 16,
    "GPUPOOL_QUARANTINE": "8M",
    "GPUPOOL_GUARD": 64,
    "GPUPOOL_FILL": "poison",
}
# Values of `status` for a program whose exact status is not the subject.
ANY_STATUS = range(256)
FAILURE = range(1, 256)


def matching(pattern, text):
    return [line for line in text.splitlines() if re.search(pattern, line)]


def known_messages():
    rows = matching("^[a-z]", (SOURCES / "tests/runner/messages.txt").read_text())
    return [row.split(None, 1)[1] for row in rows]


@dataclass
class Result:
    status: int
    out: str
    err: str

    def count(self, pattern):
        """The number of lines on stderr that match."""
        return len(matching(pattern, self.err))

    def says(self, *patterns):
        for pattern in patterns:
            assert matching(pattern, self.err), f"not on stderr: {pattern}"

    def never_says(self, *patterns):
        """The messages suite sees each of these messages, so a change of wording fails there."""
        for pattern in patterns:
            assert pattern in known_messages(), "add it to tests/runner/messages.txt"
            assert not matching(pattern, self.err)

    def says_only(self, pattern):
        assert self.count(".") == 1
        self.says(pattern)

    def prints(self, *patterns):
        for pattern in patterns:
            assert matching(pattern, self.out), f"not on stdout: {pattern}"


def words_of(command):
    return [str(word) for part in command for word in (part if type(part) is list else [part])]


def read_back(file):
    file.seek(0)
    text = file.read().decode(errors="replace")
    # pytest shows this if the test fails.
    print(*text.splitlines()[-40:], sep="\n", end="\n" if text else "")
    return text


def stock(*command, status=0, stdin=b"", **variables):
    """Runs a command with more variables, and asserts its status. A list stands for its words."""
    variables = {"LD_LIBRARY_PATH": DRIVER_PATH} | variables
    words = ["env", *(f"{name}={value}" for name, value in variables.items()), *words_of(command)]
    print("$", ascii(shlex.join(words))[1:-1][:1000])
    # With pipes, this would also wait for the children that outlive the program.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        limited = ["timeout", "-k", "10", str(TIME_LIMIT_SECONDS), *words]
        code = subprocess.run(limited, input=stdin, stdout=out, stderr=err).returncode
        result = Result(128 - code if code < 0 else code, read_back(out), read_back(err))
    assert result.status in (status if type(status) is range else [status])
    return result


def pooled(*command, **options):
    return stock(*command, **{"LD_PRELOAD": LIBRARY} | options)


def gpupool(*arguments, **options):
    return stock(COMMAND, *arguments, **options)


def steps(text="", *more):
    """The command for tests/steps.c. Only `text` is split, so the others may hold paths."""
    return [STEPS, *text.split(), *more]


def needs(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not in PATH")


def needs_module(name):
    """For the programs that a test starts, whose path of modules is not pytest's."""
    if subprocess.run(["python3", SOURCES / "tests/runner/has_module.py", name]).returncode:
        pytest.skip(f"Python has no module {name}")


def wait_until(condition):
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def read_trace(path):
    lines = Path(path).read_text().splitlines()
    return list(csv.DictReader(line for line in lines if line and not line.startswith("#")))


def steady_part(trace, width):
    """The first columns, less the times, the threads and the size of the host, which vary."""
    lines = Path(trace).read_text().splitlines()
    rows = [line.split(",")[2:width] or [line] for line in lines]
    return [
        [re.sub("[0-9]{7,}", "RAM", cell) for cell in row]
        if row[:2] == ["memory", "pinned"]
        else row
        for row in rows
    ]


def pick(item, *keys):
    return tuple(item[key] for key in keys)


def columns(items, *keys):
    return [pick(item, *keys) for item in items]


def column(items, key):
    return [item[key] for item in items]
