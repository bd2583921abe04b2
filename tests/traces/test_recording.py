"""GPUPOOL_TRACE."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from programs import (
    ANY_STATUS,
    EVERY_CHECK,
    PROGRAMS,
    column,
    gpupool,
    matching,
    pooled,
    read_trace,
    steady_part,
    steps,
    stock,
    wait_until,
)


@pytest.fixture
def traced(trace):
    return lambda *command, **options: pooled(*command, GPUPOOL_TRACE=trace, **options)


def sizes_of(op, trace):
    return [int(row["bytes"]) for row in read_trace(trace) if row["op"] == op]


def test_a_trace_has_a_row_for_each_event(traced, trace):
    """These steps wrote the sample. Later releases may add columns."""
    program = steps("device:4M device:3M pinned:1000 free device:4M gpu:1 device:1 reset")
    traced(program, GPUPOOL_DEVICE_CACHE_LIMIT="6M")
    assert steady_part(trace, 11) == steady_part("tests/traces/version-1.csv", 11)
    rows = read_trace(trace)
    times = [int(row["time_ns"]) for row in rows]
    assert times == sorted(times)
    assert len(set(column(rows, "thread"))) == 1


@pytest.mark.parametrize(
    "text", ["query device:8M free device:6M", "device:8M free query device:6M"]
)
def test_a_replay_follows_queries_of_the_free_memory(traced, trace, text):
    """Without a query, the second allocation is a hit."""
    traced(steps(text), GPUPOOL_IDLE_RELEASE="never").says("device 0: .* 2 allocations and 0 frees")
    gpupool("replay", trace).prints("^device 0 +3 +2 ")
    trace.write_text(re.sub(".*,query,.*\n", "", trace.read_text()))
    gpupool("replay", trace).prints("^device 0 +3 +1 ")


def test_threads_and_resets_make_a_whole_trace(traced, trace):
    result = traced(PROGRAMS / "stress", 1, 4000, GPUPOOL_FREE="defer")
    counts = re.findall(r"(\d+) allocations?, \d+ hits? .*, (\d+) frees?", result.err)
    replayed = [int(line.split()[-5]) for line in gpupool("replay", trace).out.splitlines()[1:]]
    assert replayed == [int(allocations) + int(frees) for allocations, frees in counts]
    assert len(set(column(read_trace(trace), "thread"))) > 6


@pytest.mark.parametrize("end", ["raise:9", "raise:11", "_exit", "exec"])
def test_a_sudden_end_loses_no_row(traced, trace, end):
    traced(steps("device:1 device:2 device:3", end), status=ANY_STATUS)
    assert sizes_of("alloc", trace) == [1, 2, 3]


def test_an_exec_keeps_the_earlier_trace(traced, trace):
    # A process's start is known only to 10 ms.
    result = traced(steps("sleep:30 device:1 exec device:2 exec device:3"))
    result.says("before an exec.* is now .*/trace.csv.2$")
    assert [sizes_of("alloc", f"{trace}{suffix}") for suffix in (".1", ".2", "")] == [[1], [2], [3]]
    traced(steps("device:4")).never_says("exec")
    assert not os.path.exists(f"{trace}.3")
    assert sizes_of("alloc", trace) == [4]


def test_a_named_pipe_without_a_reader_gets_one_warning(traced, trace):
    os.mkfifo(trace)
    assert traced(steps("device:1")).count("no process is reading the pipe") == 1


def test_a_named_pipe_gets_every_row(traced, trace, tmp_path):
    """The test holds the pipe open only until the program has it, so the reader sees the end."""
    os.mkfifo(trace)
    pairs = [step for size in range(1, 2001) for step in (f"device:{size}", "free")]
    program = steps("device:1", f"await:{tmp_path}/go", "free", *pairs)
    with open(trace, "r+b", 0) as writer, open(trace) as reader, ThreadPoolExecutor() as threads:
        run = threads.submit(traced, program)
        run.add_done_callback(lambda _: writer.close())
        assert any(",alloc," in line for line in reader)
        writer.close()
        (tmp_path / "go").touch()
        assert len(matching(",free,", reader.read())) == 2001
        run.result()


def test_a_host_that_takes_the_descriptor_is_left_alone(traced, trace, tmp_path):
    traced(steps("device:1", f"reuse-descriptors:{tmp_path}/own", "free")).never_says("TRACE")
    assert (tmp_path / "own").read_text() == ""
    assert sizes_of("free", trace) == [1]


def test_the_trace_takes_no_low_descriptor(traced):
    program = steps("device:1 next-descriptor")
    assert int(traced(program).out) == int(stock(program).out)


@pytest.mark.parametrize("case", ["free_from_a_destructor", "a_forked_child_cannot_use_the_gpu"])
def test_late_frees_and_forks_are_traced_once(traced, trace, case):
    traced(PROGRAMS / "contract", case)
    gpupool("replay", trace)
    assert len(sizes_of("free", trace)) == 8


def test_a_free_that_ends_after_its_context_is_replayed(traced, trace):
    case = [PROGRAMS / "pooled", "a_context_is_not_destroyed_under_a_free"]
    traced(case, GPUPOOL_POOLING="off", SIM_SLOW="cuMemFree_v2")
    gpupool("replay", trace).prints("^device 0 ")


@pytest.mark.parametrize("name", ["missing/trace", "/dev/full", "."])
def test_an_unwritable_trace_gets_one_warning(tmp_path, name):
    path = tmp_path / name
    result = pooled(steps("device:1 free"), GPUPOOL_TRACE=path)
    result.says("everything was freed")
    warning = f'cannot write to GPUPOOL_TRACE="{re.escape(str(path))}": .*; the trace ends here'
    assert result.count(warning) == 1


def test_two_processes_do_not_mix_their_rows(traced, trace, tmp_path):
    with ThreadPoolExecutor() as threads:
        first = threads.submit(traced, steps("device:1", f"await:{tmp_path}/go", "free"))
        wait_until(lambda: first.done() or trace.exists() and ",alloc," in trace.read_text())
        traced(steps("device:2 free"))
        (tmp_path / "go").touch()
    first.result().says(r"another process has changed the file \(put %p")
    gpupool("replay", trace)


def test_every_output_fits_the_smallest_stack(traced, trace):
    case = [PROGRAMS / "contract", "a_thread_with_the_smallest_stack_may_allocate"]
    result = traced(case, GPUPOOL_LOG="/dev/full", GPUPOOL_VERBOSITY="debug", **EVERY_CHECK)
    result.says("double free", "out of memory")
    assert sizes_of("alloc", trace)
