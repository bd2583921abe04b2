"""Planted out-of-memory errors get the right cause. Most of these tests fill the GPU."""

import re

import pytest

from programs import needs_module
from script_runs import ALLOCATORS, ScriptRun

TWO_RANKS = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
SCREEN_LINES = 50


def exhaust(prefix, job, module="torch", status=1, **options):
    needs_module(module)
    run = ScriptRun(prefix, "exhaustion.py", job, status=status, **options)
    if status:
        run.result.says(rf"\b{module}[a-z.]*\.OutOfMemoryError: ")
    return run


def explanation(run, cause, kept=1):
    """The one post-mortem, which is printed at once and which the summary may repeat."""
    said = "\n".join(re.findall("gpupool: (.*)", run.result.err))
    texts = re.findall(r"^out of memory: .*?Likeliest cause: [^\n]*", said, re.M | re.S)
    assert 1 <= len(texts) == run.result.count("gpupool: out of memory: ") <= 2
    assert all(f"Likeliest cause: {cause}" in text for text in texts)
    assert len(texts[0].splitlines()) <= SCREEN_LINES
    assert len(run.page["failures"]) == kept
    assert run.page["notes"] == []
    return texts[0]


def test_a_leak_in_a_training_loop_is_the_cause(prefix):
    run = exhaust(prefix, "leak")
    text = explanation(run, "a leak")
    assert re.search(run.place_marked("leaks"), text) and "cuBLAS" in text
    run.result.says(rf"Growing: \S+ {run.place_marked('leaks')}")


def test_a_model_that_is_too_large_is_the_cause(prefix):
    explanation(exhaust(prefix, "large_model"), "a model too large")


def test_fragmentation_is_the_cause(prefix):
    run = exhaust(prefix, "fragmentation")
    assert re.search(run.place_marked("pins a segment"), explanation(run, "fragmentation"))


def test_the_other_nccl_rank_is_the_cause(prefix):
    text = explanation(exhaust(prefix, "neighbour", launcher=TWO_RANKS), "a neighbour")
    assert "NCCL" in text and "cuBLAS" in text


def test_a_limit_that_the_process_set_is_the_cause(prefix):
    explanation(exhaust(prefix, "own_limit"), "the process's own limit")


@pytest.mark.parametrize("allocator", ["expandable", "async"])
def test_pytorchs_other_allocators_get_a_post_mortem(prefix, allocator):
    run = exhaust(prefix, "large_batch", **ALLOCATORS[allocator])
    text = explanation(run, "a model too large")
    assert re.search(run.place_marked("too large"), text)
    assert re.search(run.place_marked("the batch"), text)
    assert re.search(r"MiB  the context and the modules", text)


def test_errors_that_a_loop_catches_are_explained_once(prefix):
    run = exhaust(prefix, "caught_errors", status=0)
    assert run.figures["errors"] == 200
    explanation(run, "a model too large", kept=2)  # the first and the latest
    assert run.result.count("gpupool: ") <= 3 * SCREEN_LINES


def test_cupys_error_is_raised_and_explained_once(prefix):
    run = exhaust(prefix, "cupy_request", module="cupy")
    assert re.search(run.place_marked("the table"), explanation(run, "a model too large"))
