"""The post-mortem that gpupool prints when PyTorch gives up.

The simulated GPU has 1 GiB, of which each context takes 16 MiB.
"""

import re
import sys

import pytest

from interpreters import interpreter
from jobs import started
from programs import FAILURE, SOURCES, gpupool

NEIGHBOUR = """
import time, torch
weights = torch.empty(800 << 20)
print("ready", flush=True)
time.sleep(600)
"""
LAYERS = """
import time, torch
class Linear:
    def __init__(self):
        self.weight = torch.empty(10 << 20)
        time.sleep(0.02)
def load_balancing_loss():
    time.sleep(0.02)
    return torch.empty(10 << 20)
"""


def causes_in(text):
    return re.findall(r"Likeliest cause: (.*)", text)


def assert_cause(job, result, cause):
    """The cause is given at once, and again by the summary, the report and the page."""
    report = gpupool("report", job.prefix).out
    found = causes_in(result.err) + causes_in(report)
    assert len(found) == 3 and all(sentence.startswith(cause) for sentence in found), found
    assert job.page()["failures"][-1]["cause"] == f"Likeliest cause: {found[-1]}"


def test_a_leak_is_the_cause(script):
    job = script("""
        weights = torch.empty(100 * MIB)
        while True:
            activations = torch.empty(20 * MIB)
            torch.empty(10 * MIB).abandon()  # the leak
            time.sleep(0.02)
    """)
    result = job.profile(status=FAILURE)
    assert_cause(job, result, "a leak")
    result.says(f"Likeliest cause: .*{job.at('the leak')}")


@pytest.mark.parametrize("expandable", [False, True], ids=["plain", "expandable"])
def test_a_model_too_large_is_the_cause(script, expandable):
    job = script(f"""
        torch.settings.is_expandable = {expandable}
        weights = torch.empty(500 * MIB)  # weights
        gradients = torch.backward(300 * MIB)  # gradients
        moments = torch.empty(400 * MIB)  # fails
    """)
    result = job.profile(status=FAILURE)
    assert_cause(job, result, "a model too large")
    result.says(
        f"out of memory: .*400 MiB .*{job.at('fails')}",
        f"500 MiB .*{job.at('weights')}",
        f"300 MiB .*{job.at('gradients')}",
    )


@pytest.mark.parametrize(
    "name, cause", [("Linear", "a model too large"), ("load_balancing_loss", "a leak")]
)
def test_only_a_library_that_builds_a_model_may_rise_without_leaking(script, tmp_path, name, cause):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/layers.py").write_text(LAYERS)
    job = script(f"""
        sys.path.append("{tmp_path}/site-packages")
        from layers import {name}
        kept = [{name}() for _ in range(200)]
    """)
    job.command[0] = interpreter("3.12")
    assert_cause(job, job.profile(status=FAILURE), cause)


def test_fragmentation_is_the_cause(script):
    job = script("""
        def pin_a_segment():
            torch.empty(100 * MIB)
            filler = torch.empty(98 * MIB)
            torch.empty(2 * MIB).abandon()  # pins
            return filler

        fillers = [pin_a_segment() for _ in range(10)]
        del fillers
        torch.empty(200 * MIB)
    """)
    result = job.profile(status=FAILURE)
    assert_cause(job, result, "fragmentation")
    result.says(
        "Cached and unused: 980 MiB, with 98 MiB in its largest hole",
        f"980 MiB  is kept by 20 MiB of tensors from .*{job.at('pins')}",
    )


def test_a_line_that_pins_a_segment_is_not_given_other_lines_tensors(script):
    job = script("""
        torch.empty(900 * MIB)
        larger = torch.empty(20 * MIB)  # pins
        smaller = torch.empty(10 * MIB)
        torch.empty(880 * MIB)
    """)
    job.profile(status=FAILURE).says(f"870 MiB  is kept by 20 MiB of .*{job.at('pins')}")


@pytest.mark.parametrize("call", ["torch.new_communicator", "cupy.empty"])
def test_pytorchs_cache_is_the_cause_for_a_request_that_cannot_use_it(script, call):
    job = script(f"""
        sys.path.append("{SOURCES}/tests/profile/site-packages")
        import cupy
        torch.empty(900 * MIB)
        try:
            {call}(300 * MIB)
        except MemoryError:
            pass
    """)
    job.command = [interpreter("3.12"), "-B", job.path]
    assert_cause(job, job.profile(), "PyTorch's cache, as it keeps 900 MiB unused")


def test_a_request_that_pytorch_does_not_report_is_still_its_own(script):
    """PyTorch's pinned allocator and its stream-ordered backend pass a refusal on in silence."""
    job = script("""
        cached = []
        try:
            while True:
                cached.append(torch.empty(64 * MIB, pin_memory=True))
        except torch.OutOfMemoryError:
            cached.clear()
        torch.empty(128 * MIB, pin_memory=True)
    """)
    assert causes_in(job.profile(status=FAILURE).err)[-1].startswith("fragmentation")


def test_a_neighbour_is_the_cause(script, tmp_path, monkeypatch):
    job = script("""
        weights = torch.empty(100 * MIB)
        torch.empty(200 * MIB)
    """)
    monkeypatch.setenv("SIM_CARD", str(tmp_path / "card"))
    with started(sys.executable, "-c", NEIGHBOUR) as neighbour:
        neighbour.await_output("ready")
        result = job.profile(status=FAILURE, SIM_PROCESSES=f"me:116,{neighbour.pid}:816")
    assert_cause(job, result, "a neighbour")
    result.says(f"816 MiB  another process, with the ID {neighbour.pid}$")


def test_memory_that_pytorch_cannot_see_is_listed(script):
    job = script("""
        weights = torch.empty(500 * MIB)
        torch.new_communicator(300 * MIB)
        torch.empty(400 * MIB)
    """)
    result = job.profile(status=FAILURE, SIM_PROCESSES="me:816")
    assert_cause(job, result, "a model too large")
    result.says(
        "Outside PyTorch: 316 MiB$", "300 MiB  NCCL$", " 16 MiB  the context and the modules$"
    )


def test_the_processs_own_limit_is_the_cause(script):
    job = script("""
        torch.settings.limit = 200 * MIB
        weights = torch.empty(150 * MIB)
        torch.empty(100 * MIB)
    """)
    assert_cause(job, job.profile(status=FAILURE), "the process's own limit")


def test_a_refusal_that_pytorch_recovered_from_does_not_hide_a_later_limit(script):
    job = script("""
        torch.empty(600 * MIB)
        weights = torch.empty(700 * MIB)
        torch.settings.limit = 750 * MIB
        torch.empty(100 * MIB)
    """)
    assert_cause(job, job.profile(status=FAILURE), "the process's own limit")


@pytest.mark.parametrize("expandable", [False, True], ids=["plain", "expandable"])
def test_a_retry_that_succeeds_is_no_error(script, expandable):
    job = script(f"""
        torch.settings.is_expandable = {expandable}
        large, small = torch.empty(600 * MIB), torch.empty(20 * MIB)
        del large
        torch.empty(700 * MIB).abandon()  # leaves 700
    """)
    job.profile().never_says("out of memory: .")
    job.assert_marks()
    assert job.page()["failures"] == []


def test_a_loop_that_catches_errors_is_not_flooded_and_the_summary_has_the_last(script):
    job = script("""
        weights = torch.empty(600 * MIB)
        for step in range(1000):
            try:
                torch.empty((500 + step) * MIB)
            except torch.OutOfMemoryError:
                pass
        print("the loop has ended", file=sys.stderr, flush=True)
        torch.settings.limit = 650 * MIB
        torch.empty(100 * MIB)  # the last
    """)
    during, after = job.profile(status=FAILURE).err.split("the loop has ended")
    assert 1 <= len(causes_in(during)) <= 3 and during.count("\n") < 100
    assert causes_in(after)[-1].startswith("the process's own limit")
    gpupool("report", job.prefix).prints(f"100 MiB .*{job.at('the last')}")


def test_errors_at_many_lines_print_three_post_mortems_and_the_summary_has_the_last(script):
    job = script("""
        weights = torch.empty(600 * MIB)
        for line in range(100):
            try:
                exec("\\n" * line + "torch.empty(500 * MIB)")
            except torch.OutOfMemoryError:
                pass
        print("the loop has ended", file=sys.stderr, flush=True)
        torch.empty(700 * MIB)  # the last
    """)
    during, after = job.profile(status=FAILURE).err.split("the loop has ended")
    assert len(causes_in(during)) == 3 and len(causes_in(after)) == 1
    assert re.search(f"out of memory: .*700 MiB .*{job.at('the last')}", after)


@pytest.mark.parametrize("ending, status", [("pass", 0), ("os.kill(os.getpid(), 9)", 137)])
def test_the_record_has_the_latest_error_of_a_line(script, ending, status):
    job = script(f"""
        weights = torch.empty(600 * MIB)
        for size in (500 * MIB, 700 * MIB):
            try:
                torch.empty(size)
            except torch.OutOfMemoryError:
                time.sleep(1)
        {ending}
    """)
    job.profile(status=status)
    gpupool("report", job.prefix).prints("out of memory: .*a request of 700 MiB")


def test_a_cache_that_is_no_longer_followed_is_not_said_to_be_empty(script):
    job = script("""
        torch.settings.skips_reporting = True
        unseen = torch.empty(2 * MIB)
        torch.settings.skips_reporting = False
        torch.empty(2 * MIB)
        torch.empty(2000 * MIB)
    """)
    result = job.profile(status=FAILURE)
    result.says("a request of 1.9 GiB", "differed from gpupool's")
    assert "Cached and unused" not in result.err
