"""Stored traces.

This release's library wrote two-gpus.csv and threads.csv on the simulated driver, and RMM wrote
rmm.csv. spreadsheet.csv is minimal.csv with the liberties that the manual allows.
"""

from pathlib import Path

import pytest

from programs import STEPS, column, gpupool, pooled, read_trace, steady_part, steps

STORED = Path(__file__).parent / "traces"


def replayed(trace):
    """Each memory with its calls and its peak on the stock driver."""
    rows = [line.rsplit(None, 5) for line in gpupool("replay", trace).out.splitlines()[1:]]
    return [(memory, int(calls), float(peak)) for memory, calls, _, _, peak, _ in rows]


def allocations_in(plot):
    return [sum(memory["hits"] + memory["misses"]) for memory in plot["memories"]]


def assert_least_budget(trace, flag, mib):
    gpupool("tune", flag, f"{mib}M", trace)
    gpupool("tune", flag, f"{mib - 1}M", trace, status=1)


def test_a_trace_of_two_gpus_is_read_whole(plot_input):
    """Its reset takes the blocks of device 0 and the pinned ones."""
    trace = STORED / "two-gpus.csv"
    assert replayed(trace) == [("device 0", 6, 20.0), ("device 1", 1, 10.0), ("pinned", 3, 6.0)]
    assert allocations_in(plot_input(trace)) == [4, 1, 2]
    assert_least_budget(trace, "--budget", 20)
    assert_least_budget(trace, "--pinned-budget", 6)


def test_a_trace_of_threads_with_flags_and_bypasses_is_read_whole(plot_input):
    trace = STORED / "threads.csv"
    assert replayed(trace) == [("device 0", 47, 4.2), ("pinned", 26, 0.5)]
    assert allocations_in(plot_input(trace)) == [38, 22]
    assert_least_budget(trace, "--budget", 5)


def test_rmms_log_is_read_whole(plot_input):
    trace = STORED / "rmm.csv"
    assert replayed(trace) == [("device 0", 10, 10.0)]
    assert allocations_in(plot_input(trace)) == [5]
    assert_least_budget(trace, "--budget", 11)


def assert_is_the_minimal_csv(trace, plot_input):
    assert replayed(trace) == [("device 0", 4, 12.0), ("pinned", 2, 4.0)]
    assert allocations_in(plot_input(trace)) == [2, 1]
    assert_least_budget(trace, "--budget", 12)
    assert_least_budget(trace, "--pinned-budget", 4)


@pytest.mark.parametrize("name", ["minimal.csv", "spreadsheet.csv"])
def test_a_csv_is_read_whole(plot_input, name):
    assert_is_the_minimal_csv(STORED / name, plot_input)


@pytest.mark.parametrize("separator", ["\t", "|"])
def test_tabs_and_bars_separate_fields_too(plot_input, trace, separator):
    trace.write_text((STORED / "minimal.csv").read_text().replace(",", separator))
    assert_is_the_minimal_csv(trace, plot_input)


def test_the_same_steps_write_the_same_columns(trace):
    program = steps(
        "device:4M device:3M pinned:5M free device:4M pinned:1000 gpu:1 device:10M reset"
        " gpu:0 device:20M"
    )
    pooled(program, GPUPOOL_TRACE=trace, GPUPOOL_DEVICE_CACHE_LIMIT="6M")
    assert steady_part(trace, 11) == steady_part(STORED / "two-gpus.csv", 11)


def test_times_rise_from_0_and_threads_are_the_kernels(trace):
    script = 'echo $$; exec "$0" device:1 sleep:20 free'
    process = pooled("sh", "-c", script, STEPS, GPUPOOL_TRACE=trace).out.strip()
    rows = read_trace(trace)
    assert list(rows[0])[:2] == ["time_ns", "thread"]
    times = [int(row["time_ns"]) for row in rows]
    assert times == sorted(times)
    assert times[0] == 0 and times[-1] >= 20e6
    assert set(column(rows, "thread")) == {process}
