"""What gpupool top --once prints."""

import fcntl
import os
import re
from pathlib import Path

import pytest

from programs import DRIVER_PATH, PROGRAMS, gpupool, matching, wait_until

NO_JOB = "^No profiled job is running. Start one with: gpupool profile"
IN_DOUBT = r"^NVML's process \d+ \({} MiB\), perhaps profiled$"


def top(*flags, **variables):
    return gpupool("top", "--once", *flags, **variables).out


def rows_under(title, text):
    """The rows of one GPU, from its heading on, each with single spaces."""
    rows = re.search(rf"(?m)^.{{28}}{title}.*\n(.{{28}}  .*\n)*", text)[0]
    return [" ".join(row.split()) for row in rows.splitlines()]


def first_gpu(*flags, **variables):
    return rows_under("GPU 0", top(*flags, **variables))


def assert_rows(rows, *patterns):
    """Any row may have a rate after its size, since the job has only just allocated."""
    assert len(rows) == len(patterns), rows
    for row, pattern in zip(rows, patterns, strict=True):
        assert re.search(pattern, re.sub(r" [+-][\d.]+ \w+/\w+", "", row)), (row, pattern)


def callers(rows):
    return re.findall(
        r"(?m)^[^<]*< (\w+) job", "\n".join(row for row in rows if "alloc" not in row)
    )


def test_a_wrapper_is_divided_among_the_callers_that_hold_memory_now(job):
    one = job("hold('small', 2); hold('large', 6); hold('gone', 20); release('gone')", "x", "y")
    assert_rows(
        first_gpu(SIM_PROCESSES=f"{one.id}:256"),
        "^256 MiB GPU 0, 25% of 1 GiB: Simulated GPU$",
        rf"^8 MiB python3\S* \(process {one.id}\), NVML 256 MiB, peak 28 MiB: .*job.py x y$",
        r"^8 MiB allocate job.py:\d+$",
        "^6 MiB < large job.py",
        "^2 MiB < small job.py",
    )


def test_ranks_are_grouped_by_the_gpus_uuid(job):
    job("hold('a', 4)", OMPI_COMM_WORLD_RANK="0")
    job(
        "hold('b', 6); use_gpu(1); hold('c', 2)",
        OMPI_COMM_WORLD_RANK="1",
        CUDA_VISIBLE_DEVICES="1,0",
    )
    text = top()
    assert_rows(rows_under("GPU 0", text)[1::2], "^4 MiB .*rank 0", "^2 MiB .*rank 1")
    assert_rows(rows_under("GPU 1", text)[1:], "^6 MiB .*rank 1", "^6 MiB allocate .* < b ")


def test_pinned_memory_is_under_the_host(job):
    one = job("hold('staging', 6, cuda.cuMemAllocHost_v2)")
    rows = rows_under("Host", top())
    at = rows.index(matching(rf"\(process {one.id}\)", "\n".join(rows))[0])
    assert_rows(rows[at : at + 2], "^6 MiB python3", "^6 MiB pinned: allocate .* < staging ")


def test_only_the_caller_that_keeps_rising_is_marked(job):
    job("hold('weights', 500); leak('remember')")
    text = ""

    def is_marked():
        nonlocal text
        text = top("--sort", "growth")
        return (
            "!" in "".join(rows_under("GPU 0", text)) and "full in" in rows_under("GPU 0", text)[0]
        )

    wait_until(is_marked)
    rows = rows_under("GPU 0", text)
    rate = re.search(r" (\+[\d.]+ \w+/\w+)! < remember ", rows[3])[1]
    assert all(f" {rate} " in row for row in rows[:3])
    assert rows[4].startswith("500 MiB < weights ")
    assert matching("^A line with ! keeps rising", text)


def test_the_order_is_by_memory_or_by_name(job):
    job("hold('b', 6); hold('c', 4); hold('a', 2)")
    assert callers(first_gpu()) == ["b", "c", "a"]
    assert callers(first_gpu("--sort=name")) == ["a", "b", "c"]
    gpupool("top", "--sort=size", status=2).says('--sort "size" is not memory, growth or name')


def test_small_lines_share_a_row_unless_they_keep_rising(job):
    job("[hold(f'f{n}', 100 + n) for n in range(7)]; leak('drip')")
    rows = []

    def is_marked():
        rows[:] = first_gpu()
        return matching("! < drip", "\n".join(rows))

    wait_until(is_marked)
    assert callers(rows) == ["f6", "f5", "f4", "f3", "f2", "drip"]
    assert_rows(rows[-1:], "^201 MiB in 2 other lines$")


@pytest.fixture
def awaited_job():
    """A job's name, whose records stay after their processes as they do for a slow presenter."""
    name = f"{os.getpid():06x}"
    path = Path(f"/dev/shm/gpupool-record.{name}")
    with path.open("w") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        print(file=file, flush=True)
        yield name
        for left in path.parent.glob(f"{path.name}*"):
            left.unlink()


def test_checked_and_ended_processes_are_left_out(job, awaited_job, prefix):
    job("hold('a', 2)", verb=["check", "--log=/dev/null"])
    killed = job("hold('b', 2)", verb=["run", f"--profile={prefix}"], _GPUPOOL_JOB=awaited_job)
    job("hold('c', 2)")
    assert sorted(re.findall(r"< (\w) job", "".join(first_gpu()))) == ["b", "c"]
    killed.process.kill()
    killed.process.wait()
    assert re.findall(r"< (\w) job", "".join(first_gpu())) == ["c"]


def test_a_gpu_without_a_job_has_its_other_processes():
    text = top(
        SIM_PROCESSES="100,412", SIM_GRAPHICS="100,30", LD_PRELOAD=PROGRAMS / "top/no_records.so"
    )
    assert_rows(
        rows_under("GPU 0", text),
        "^512 MiB GPU 0, 50% of 1 GiB: Simulated GPU$",
        *(rf"^{mib} MiB process \d+, by NVML$" for mib in (412, 100, 30)),
    )
    assert_rows(rows_under("GPU 1", text), "^0 B GPU 1, ")
    assert matching(NO_JOB, text)


def test_another_process_is_named_and_is_not_taken_for_the_job(job):
    other = job("hold('a', 2)", verb=["run"])
    job("hold('b', 4)")
    assert_rows(
        first_gpu(SIM_PROCESSES=f"{other.id}:300")[1:],
        r"^4 MiB python3\S* \(process \d+\), peak",
        "< b ",
        rf"^300 MiB python3\S* \(process {other.id}\), by NVML$",
    )


def test_with_the_hosts_ids_a_lone_process_is_the_job(job):
    job("hold('a', 4)")
    assert_rows(first_gpu(SIM_PROCESSES="300")[1:], "NVML 300 MiB", "< a ")
    assert_rows(
        first_gpu(SIM_PROCESSES="30,300", SIM_MPS_CLIENTS="300")[1:],
        "NVML 300 MiB",
        "< a ",
        "^30 MiB process",
    )


def test_with_the_hosts_ids_no_process_counts_twice(job):
    job("hold('a', 4)")
    assert_rows(
        first_gpu(SIM_PROCESSES="200,300", SIM_GRAPHICS="9")[1:],
        r"\), peak",
        "< a ",
        IN_DOUBT.format(300),
        IN_DOUBT.format(200),
        "^9 MiB process",
    )


def test_a_process_whose_gpu_is_not_known_does_not_count_twice(job):
    one = job("pass", SIM_FAIL="cuDeviceGetUuid_v2,999,1")
    one.do("hold('a', 4)")
    text = top(SIM_PROCESSES=f"{one.id}:300")
    assert_rows(rows_under("GPU 0", text)[1:], IN_DOUBT.format(300))
    rows = rows_under("GPU that its processes number 0", text)
    assert matching(rf"^4 MiB .*\(process {one.id}\)", "\n".join(rows))


def test_a_mig_instance_stands_for_its_gpu(job):
    job("hold('a', 4)")
    assert_rows(
        first_gpu(SIM_MIG=1), "GPU 0, MIG 3, .*: Simulated instance", "^4 MiB python3", "< a "
    )


@pytest.mark.parametrize(
    ("variable", "problem"),
    [
        (None, "is not installed"),
        ("SIM_NVML_FAILS", "cannot start"),
        ("SIM_NVML_HANGS", "does not answer"),
    ],
)
def test_without_nvml_the_job_is_still_shown(job, tmp_path, variable, problem):
    one = job("hold('a', 4)")
    (tmp_path / "libnvidia-ml.so.1").touch()
    text = top(**{variable: 1} if variable else {"LD_LIBRARY_PATH": f"{tmp_path}:{DRIVER_PATH}"})
    assert re.search(rf"4 MiB .* GPU-[-0-9a-f]{{36}}\n.*\(process {one.id}\)", text)
    assert matching(f"^NVML {problem}, so GPUs' totals and other processes are missing", text)
    assert not matching(NO_JOB, text)


def test_names_cannot_steer_the_terminal(job):
    job(r"hold('größe\x1b[2J\n\x7f\x9b', 4)", b"\xff\x07")
    assert_rows(first_gpu()[1:], r"job.py \?\?$", r"< größe\?\[2J\?\?\?\? job.py")


def test_a_pipe_gets_plain_text(job):
    job("hold('a', 4)")
    text = gpupool("top").out
    assert text.split()[:3] == ["HELD", "GROWTH", "GPU,"]
    assert_rows(rows_under("GPU 0", text)[1:], "^4 MiB python3", "< a ")
