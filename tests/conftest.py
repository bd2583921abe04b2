import json
import os

import pytest

pytest.register_assert_rewrite("programs", "profiles")

from programs import SOURCES, gpupool, pooled, read_json  # noqa: E402


@pytest.fixture(autouse=True)
def plain_surroundings(monkeypatch):
    """Each test starts at the top of the sources, with none of the user's settings."""
    monkeypatch.chdir(SOURCES)
    for name in [name for name in os.environ if name.startswith("GPUPOOL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "trace.csv"


@pytest.fixture
def json_path(tmp_path):
    return tmp_path / "report.json"


@pytest.fixture
def report_of(json_path):
    """Runs a command with the pool, and returns its JSON report."""

    def run(*command, **options):
        json_path.unlink(missing_ok=True)
        pooled(*command, GPUPOOL_JSON=json_path, **options)
        return read_json(json_path)

    return run


@pytest.fixture
def prefix(tmp_path):
    return tmp_path / "p"


@pytest.fixture
def profile(prefix):
    """Runs gpupool profile, whose files start with `prefix`."""
    return lambda *arguments, **options: gpupool("profile", "-o", prefix, *arguments, **options)


@pytest.fixture
def plot_input(tmp_path):
    """Returns what gpupool plot gives its script. Drawing is slow, so python3 only prints that."""
    python = tmp_path / "bin/python3"
    python.parent.mkdir()
    python.write_text("#!/bin/sh\ncat\n")
    python.chmod(0o755)
    path = f"{python.parent}:{os.environ['PATH']}"
    return lambda trace: json.loads(gpupool("plot", trace, "-o", tmp_path / "a.png", PATH=path).out)
