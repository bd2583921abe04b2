"""Jobs on a simulated card of the test's own, which top lists before other checks' processes."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from programs import COMMAND, DRIVER_PATH, gpupool, wait_until


class Job:
    def __init__(self, words, variables):
        self.process = subprocess.Popen(
            [COMMAND, *words],
            env=os.environ | {"LD_LIBRARY_PATH": DRIVER_PATH} | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.id = self.do("pass")

    def do(self, code):
        """Runs a line of Python in job.py."""
        print(code, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def has_uuids(self):
        """A record gets a GPU's UUID some time after the first allocation there."""
        pattern = rf"GPU that its processes number.*\n(.{{30}}(?<=  ).*\n)*.*\(process {self.id}\b"
        return not re.search(pattern, gpupool("top", "--once").out)

    def end(self):
        self.process.stdin.close()
        self.process.wait()


@pytest.fixture(autouse=True)
def card(tmp_path, monkeypatch):
    (tmp_path / "card").touch()
    monkeypatch.setenv("SIM_CARD", str(tmp_path / "card"))


@pytest.fixture
def job(tmp_path):
    jobs = []

    def start(code, *arguments, verb=None, **variables):
        verb = verb or ["profile", "-o", tmp_path / f"p{len(jobs)}"]
        program = ["python3", Path(__file__).with_name("job.py"), *arguments]
        jobs.append(Job([*verb, "--", *program], variables))
        jobs[-1].do(code)
        wait_until(jobs[-1].has_uuids)
        return jobs[-1]

    yield start
    for started in jobs:
        started.end()
