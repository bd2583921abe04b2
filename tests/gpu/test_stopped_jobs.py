"""Real jobs that leak, watched with top and then stopped by a signal."""

import os
import re
import signal
import time

import pytest

from jobs import started
from profiles import Profile
from programs import COMMAND, PROGRAMS, gpupool, needs_module

SIGNALS = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
TRAINING = "tests/gpu/training.py"


def watch_and_stop(prefix, command, ranks, number):
    """Signals the processes that top shows. Returns the job's result."""
    with started(COMMAND, "profile", "-o", prefix, command) as job:
        job.await_output("ready", ranks)
        time.sleep(6)
        shown = gpupool("top", "--once").out
        assert len(re.findall(r"MiB/s.*remember", shown)) >= ranks
        records = list(prefix.parent.glob("*.record"))
        processes = re.findall(r"\(process (\d+)", gpupool("report", "-o", prefix, records).out)
        assert len(processes) == ranks and all(process in shown for process in processes)
        for process in processes:
            os.kill(int(process), number)
        return job.finish()


def assert_right(page, source):
    page.assert_marked_lines(source, "holds")
    (growth,) = page["growth"]
    found = re.search(r"remember .* kept rising by ([\d.]+) MiB/s.* full in", growth["sentence"])
    assert found and 220 < float(found[1]) < 290
    assert page["ending"] != "running"


@SIGNALS
def test_a_cpp_program(prefix, number):
    assert watch_and_stop(prefix, [PROGRAMS / "gpu/service"], 1, number).status == -number
    assert_right(Profile(f"{prefix}.html"), "tests/gpu/service.cu")


@SIGNALS
def test_two_ranks_of_pytorch(prefix, number):
    needs_module("torch")
    launch = ["python3", "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    assert watch_and_stop(prefix, [*launch, TRAINING], 2, number).status == 1
    for rank in (0, 1):
        assert_right(Profile(f"{prefix}.rank{rank}.html"), TRAINING)
    assert len(Profile(f"{prefix}.ranks.html")["others"]) == 1
