"""gpupool plot."""

import shutil
from pathlib import Path

import pytest

from programs import COMMAND, FAILURE, SOURCES, gpupool, needs_module, stock

SAMPLE = SOURCES / "tests/traces/version-1.csv"


@pytest.fixture
def matplotlib():
    needs_module("matplotlib")


def test_the_series_are_those_of_the_trace(plot_input, trace):
    trace.write_text(
        "op,kind,id,bytes\n"
        "alloc,device,1,1000\nfree,device,1,\nalloc,device,2,1024\nalloc,device,3,1025\n"
    )
    (memory,) = plot_input(trace)["memories"]
    assert memory["in_use"] == [1000, 1000, 1024, 2049]
    assert memory["replayed"] == [1024, 1024, 1024, 2560]
    assert {power: count for power, count in enumerate(memory["hits"]) if count} == {10: 1}
    assert {power: count for power, count in enumerate(memory["misses"]) if count} == {10: 1, 11: 1}


def test_each_format_is_drawn(matplotlib, tmp_path):
    gpupool("plot", shutil.copy(SAMPLE, tmp_path / "a$^$.csv"), "-o", tmp_path / "a.svg")
    drawing = (tmp_path / "a.svg").read_text()
    for text in (
        "device 0: memory",
        "device 1: requests",
        "pinned: memory",
        "seconds",
        "as recorded",
    ):
        assert text in drawing
    gpupool("plot", "-o", tmp_path / "a.png", "tests/traces/rmm.csv")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    gpupool("plot", SAMPLE, f"--output={tmp_path}/a.PDF")
    assert (tmp_path / "a.PDF").read_bytes().startswith(b"%PDF")


def test_a_failure_is_explained_and_keeps_the_old_picture(matplotlib, tmp_path, trace):
    def plot(source, name):
        return gpupool("plot", source, "-o", tmp_path / name, status=1)

    (tmp_path / "a.png").write_text("old")
    plot("README.md", "a.png").says_only("README.md:[0-9]+: a header")
    trace.write_text("".join(SAMPLE.read_text().splitlines(keepends=True)[:2]))
    plot(trace, "a.png").says("nothing to draw")
    assert (tmp_path / "a.png").read_text() == "old"
    plot(SAMPLE, "a.csv").says("name a .png")
    plot(SAMPLE, "a").says("name a .png")
    plot(SAMPLE, "no/a.png").says("cannot write .*: No such file")


def test_what_is_missing_is_named(tmp_path):
    arguments = ["plot", SAMPLE, "-o", tmp_path / "a.png"]
    gpupool(arguments, PATH="/nowhere", status=FAILURE).says("plot needs python3")
    (tmp_path / "matplotlib.py").write_text("raise ImportError")
    gpupool(arguments, PYTHONPATH=tmp_path, status=1).says_only("pip install matplotlib")


def test_no_module_comes_from_the_current_folder(matplotlib, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "sample.csv")
    (tmp_path / "json.py").write_text("raise SystemExit(1)")
    gpupool("plot", "sample.csv", "-o", "a.png")
    assert (tmp_path / "a.png").exists()


def write_python(path, has_matplotlib=True):
    """A stand-in that prints its path when it is asked to draw."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\n[ "$3" ] || exit {int(not has_matplotlib)}\necho "$0"\n')
    path.chmod(0o755)
    return path


@pytest.fixture
def chosen_python(tmp_path):
    """Runs a copy of the command in prefix/bin through a link, as pipx does."""
    (tmp_path / "prefix/bin").mkdir(parents=True)
    (tmp_path / "link").symlink_to(shutil.copy(COMMAND, tmp_path / "prefix/bin"))
    command = [tmp_path / "link", "plot", SAMPLE, "-o", tmp_path / "a.png"]
    return lambda: Path(stock(command, PATH=tmp_path / "path").out.strip())


@pytest.mark.parametrize("mark", ["pyvenv.cfg", "conda-meta"])
def test_an_environments_python_comes_before_paths(chosen_python, tmp_path, mark):
    in_path = write_python(tmp_path / "path/python3")
    beside = write_python(tmp_path / "prefix/bin/python3")
    assert chosen_python() == in_path
    (tmp_path / "prefix" / mark).touch()
    assert chosen_python() == beside


def test_paths_python_stands_in_only_if_that_helps(chosen_python, tmp_path):
    in_path = write_python(tmp_path / "path/python3")
    pips = write_python(tmp_path / "prefix/bin/.gpupool-python")
    assert chosen_python() == pips
    write_python(pips, has_matplotlib=False)
    assert chosen_python() == in_path
    write_python(in_path, has_matplotlib=False)
    assert chosen_python() == pips
    pips.write_text("#!/no/such/python\n")
    assert chosen_python() == in_path
