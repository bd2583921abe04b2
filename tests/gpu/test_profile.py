"""Profiles on the real driver, of programs whose lines hold known amounts."""

import pytest

from profiles import Profile
from programs import MIB, PROGRAMS, needs_module

HOLDERS = "tests/gpu/holders.py"


@pytest.fixture
def profile_of_job(profile, prefix):
    def run(module):
        needs_module(module)
        profile("python3", HOLDERS, f"{module}_job")
        return Profile(f"{prefix}.html")

    return run


def test_thrust_is_folded(profile, prefix):
    profile(PROGRAMS / "gpu/leaks").says(
        r"sort_some leaks.cu:[0-9]+ < main leaks.cu:[0-9]+ \[Thrust\]",
        "No allocation explains another [0-9.]+ MiB",
    )
    page = Profile(f"{prefix}.html")
    assert page.total("peak_bytes", line=14) == 10 * 640 * 480 * 4
    assert page.total("allocations", library="Thrust") == 2 * 1000 + 1


@pytest.mark.parametrize("module", ["cupy", "numba"])
def test_a_frameworks_memory_is_at_the_scripts_lines(profile_of_job, module):
    profile_of_job(module).assert_marked_lines(HOLDERS, f"{module}_job holds")


def test_pytorchs_memory_is_at_the_scripts_lines_and_in_its_libraries(profile_of_job):
    page = profile_of_job("torch")
    page.assert_marked_lines(HOLDERS, "torch_job holds")
    assert page.total("peak_bytes", library="NCCL") > 100 * MIB
    assert page.total("peak_bytes", library="cuBLAS") > MIB
