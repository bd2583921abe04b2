"""Each framework's arrays are at their own lines. These tests can share the GPU with each other."""

import collections

import pytest

from programs import MIB, needs_module
from script_runs import ALLOCATORS, ScriptRun, left_in, within_a_percent

FEATURES = ["pinned", "loader", "checkpointing", "graph", "compiled", "compiled_graphs", "profiler"]


def run_gpt2(prefix, allocator):
    needs_module("transformers")
    return ScriptRun(prefix, "gpt2.py", **ALLOCATORS[allocator])


def history_of(run):
    """PyTorch's history has no frames for the backward pass, which runs on another thread."""
    sizes = collections.Counter()
    for line, size in run.figures["history"].items():
        sizes[int(line) or run.line_marked("backward")] += size
    return sizes


def print_comparison(run, ours, history):
    print(f"{'line':>4} {'gpupool':>12} {'history':>12} deviation")
    deviations = {
        line: abs(ours[line] - history[line]) / (history[line] or ours[line])
        for line in sorted(ours | history)
    }
    for line, deviation in deviations.items():
        text = run.source_lines().get(line, "no line of the script").strip()
        print(f"{line:4} {ours[line]:12} {history[line]:12} {deviation:9.3%}  {text}")
    print(f"worst deviation: {max(deviations.values()):.3%}")


def assert_sums_are_pytorchs(run):
    figures = run.figures
    assert left_in(run.tensors()) == figures["allocated"]
    assert run.cached_by("PyTorch") == figures["reserved"] - figures["allocated"]
    assert run.page["notes"] == []


@pytest.mark.parametrize("allocator", ["default", "expandable"])
def test_each_line_of_gpt2_has_what_pytorchs_history_gives_it(prefix, allocator):
    run = run_gpt2(prefix, allocator)
    ours, history = run.left_by_line(run.tensors()), history_of(run)
    print_comparison(run, ours, history)
    assert dict(ours) == within_a_percent(dict(history))
    assert ours[run.line_marked("leaks")] == within_a_percent(run.figures["leaked"])
    assert_sums_are_pytorchs(run)
    run.assert_leak_leads_the_summary("leaks")


def test_gpt2_leaks_stream_ordered_blocks_with_the_async_backend(prefix):
    run = run_gpt2(prefix, "async")
    ordered = [each for each in run.page["stacks"] if each["kind"] == "stream-ordered"]
    ours = run.left_by_line(each for each in ordered if not run.is_cache(each, "PyTorch"))
    assert left_in(ordered) == within_a_percent(run.figures["reserved"])
    print(dict(ours))
    assert ours[run.line_marked("leaks")] == within_a_percent(run.figures["leaked"])
    assert ours.total() == within_a_percent(run.figures["allocated"])
    gradients = 124_439_808 * 4
    assert ours[run.line_marked("backward")] >= gradients and 0 not in ours
    assert run.page["notes"] == []
    run.assert_leak_leads_the_summary("leaks")


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    needs_module("torch")
    return ScriptRun(tmp_path_factory.mktemp("features") / "p", "torch_features.py")


@pytest.mark.parametrize("name", FEATURES)
def test_a_features_tensors_are_at_their_lines(features, name):
    if error := features.figures["errors"].get(name):
        pytest.fail(error)
    features.assert_marked_lines(name)


def test_the_features_leave_the_sums_equal_to_pytorchs(features):
    assert_sums_are_pytorchs(features)


def test_no_features_tensor_is_shown_at_generated_code_or_at_a_thread(features):
    def own_file(stack):
        frames = features.frames_of(stack)
        return next((frame["file"] for frame in frames if not frame["library"]), None)

    assert {own_file(stack) for stack in features.tensors()} == {str(features.script)}


def test_the_features_loader_pins_its_last_batch_on_a_thread_of_its_own(features):
    stacks = (each for each in features.stacks_on("Host") if not features.is_cache(each, "PyTorch"))
    assert features.left_by_line(stacks)[0] == within_a_percent(3 * MIB)


def run_array_leak(prefix, module):
    needs_module(module)
    run = ScriptRun(prefix, "array_leaks.py", module)
    print(dict(run.left_by_line(run.page["stacks"])))
    run.assert_marked_lines(module, run.stacks_on("GPU 0"))
    run.assert_leak_leads_the_summary(f"{module} keeps 768")
    assert run.result.count("--keep-allocators") == 1
    assert run.page["notes"] == []
    return run


def test_a_leak_in_cupy_is_at_its_line(prefix):
    run = run_array_leak(prefix, "cupy")
    figures, cached = run.figures, run.cached_by("CuPy")
    assert left_in(run.stacks_on("GPU 0")) - cached == within_a_percent(figures["allocated"])
    assert cached == figures["reserved"] - figures["allocated"] > 0


def test_a_leak_in_jax_is_at_its_line(prefix):
    run = run_array_leak(prefix, "jax")
    assert dict(run.page.peaks_in_mib())["GPU 0"] < 2048, "JAX reserved its share of the GPU"
    arrays = (stack for stack in run.page["stacks"] if stack["kind"] == "stream-ordered")
    assert left_in(arrays) == within_a_percent(run.figures["allocated"])
