"""bench/page.py, on made-up figures and a copy of the page."""

import re
import shutil
from pathlib import Path

import plan
import pytest
from page_tables import TABLES
from saved_run import Run

from programs import SOURCES, needs_module, stock

HOST = {
    "gpu": "Made-up GPU",
    "driver": "1.2",
    "cuda": "3.4",
    "cpu": "Made-up CPU",
    "cores": "5",
    "kernel": "6.7",
    "gpupool": "8.9.0",
    "date": "2001-02-03",
}
PART = re.compile(r"(<!-- make bench: \w+ -->\n).*?(<!-- end -->)", re.DOTALL)


@pytest.fixture
def run():
    """Each contender of the page's jobs has a time for each figure."""
    jobs = plan.page_jobs(Path())
    contenders = {contender for job in jobs.values() for contender in job.commands}
    figures = [row.figure for tables in TABLES.values() for table in tables for row in table.rows]
    results = {figure: {contender: [7.0] for contender in contenders} for figure in figures}
    return Run(HOST, {name: job.share_of(3) for name, job in jobs.items()}, results=results)


@pytest.fixture
def page(tmp_path):
    return Path(shutil.copy(SOURCES / "docs/performance.md", tmp_path))


@pytest.fixture
def write(run, page, json_path):
    def write(status=0):
        needs_module("matplotlib")
        run.save(json_path)
        return stock(SOURCES / "bench/page.py", json_path, "--docs", page.parent, status=status)

    return write


def test_each_style_of_table_has_its_cells(run, page, write):
    run.results["4 MiB pair"] |= {"stock": [99.97], "gpupool": [0.7, 0.5, 0.4]}
    run.results["kernel launch"] |= {"stock": [2], "gpupool": [2.1]}
    run.results["256 MiB down, untouched"] |= {"stock": [12000, 15000, 11000], "gpupool": [3000]}
    run.results["PyTorch step"] |= {
        "stock": [40000],
        "gpupool": [16000],
        "defer+split": [11000],
        "own allocator": [10000],
        "profiled": [10500],
        "Python history": [9900],
        "history": [14000],
        "profiled, allocator off": [20000],
    }
    run.results["2D array pair"]["reuse"] = [0.5]
    write()
    assert set(page.read_text().splitlines()) >= {
        "| Measurement | Stock | gpupool | Defer | `cudaMallocAsync` | CUB |",
        "| 4 MiB pair | 100 | 0.500 (0.400–0.700) | 7.00 | 7.00 | 7.00 |",
        "| Kernel launch | 2.00 | 2.10 | 1.05× |",
        "| Copy | Stock | gpupool | Speed-up | Pinned memory |",
        "| 256 MiB down, into untouched pages | 12,000 (11,000–15,000) | 3,000 | 4.00× |  |",
        "| Pair of a 1024×1024 array of floats † | 7.00 | 0.500 | 14.0× |",
        "| PyTorch step, ms | 40.0 | 16.0 | 2.50× | 11.0 | 10.0 |",
        "| The PyTorch step above | +5.0% | -1.0% | +40.0% |",
        "| The same, with PyTorch's allocator off | +25.0% |  |  |",
    }


def test_only_the_marked_parts_change(run, page, write):
    prose = PART.sub(r"\1\2", page.read_text())
    run.results["4 MiB pair"]["stock"] = [4321]
    write()
    run.results["4 MiB pair"]["stock"] = [8765]
    write()
    assert PART.sub(r"\1\2", page.read_text()) == prose
    assert len(PART.findall(prose)) == len(TABLES) + 1
    for text in page.read_text(), page.with_name("speed.svg").read_text():
        assert "8,765" in text and "4,321" not in text


def test_the_page_names_the_host_and_the_runs(page, write):
    write()
    words = " ".join(page.read_text().split())
    assert all(fact in words for fact in HOST.values())
    assert "3 runs of each job (but 2 of `torch`, 2 of `cupy`)" in words


def test_missing_figures_are_named_and_nothing_is_written(run, page, write):
    before = page.read_text()
    del run.results["CuPy loop"], run.results["4 MiB pair"]["CUB"]
    # RMM may be absent, but not in part.
    run.results["4 MiB pair"]["RMM"] = [1]
    write(status=1).says("CuPy loop: stock$", "4 MiB pair: CUB$", "random sizes: RMM$")
    assert page.read_text() == before and not page.with_name("speed.svg").exists()


def test_a_lost_marker_costs_no_text(page, write):
    before = page.read_text().replace("<!-- end -->\n", "", 1)
    page.write_text(before)
    write(status=1).says("lacks the markers of host")
    assert page.read_text() == before


def test_another_file_is_refused(page, json_path):
    json_path.write_text('{"statistics": []}')
    result = stock(SOURCES / "bench/page.py", json_path, "--docs", page.parent, status=2)
    result.says("is not a run's figures")
