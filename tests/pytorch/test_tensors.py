"""Each tensor is at its own line, and the rest of PyTorch's segments is in a row of its own."""

import pytest

from interpreters import interpreter
from profiles import Profile
from programs import MIB, PROGRAMS, column

both_releases = pytest.mark.parametrize("release", ["new", "old"])


@both_releases
def test_a_leak_in_a_reused_block_is_at_its_own_line(script):
    job = script("""
        torch.empty(64 * MIB)  # leaves 0
        for step in range(10):
            activations = torch.empty(5 * MIB)  # leaves 0
            torch.empty(3 * MIB + 512).abandon()  # the leak
    """)
    job.profile()
    page, leaked = job.page(), 10 * (3 * MIB + 512)
    job.assert_marks()
    assert page.total("left_bytes", file=str(job.path), line=job.line("the leak")) == leaked
    assert job.cached("left_bytes") == 64 * MIB - leaked
    assert page.total("left_bytes") == 64 * MIB
    assert page.total("allocations", file=str(job.path)) == 21
    assert not page["notes"]


def test_the_peak_is_the_fullest_instant_with_least_cached(script):
    job = script("""
        torch.empty(30 * MIB)  # holds 0
        weights = torch.empty(20 * MIB)  # holds 20
        torch.empty(40 * MIB)  # holds 0
        gradients = torch.empty(36 * MIB)  # holds 36
        torch.empty(9 * MIB)  # holds 9
        torch.empty(8 * MIB)  # holds 0
    """)
    job.profile()
    job.assert_marks()
    assert job.page().peaks_in_mib() == [("GPU 0", 70)]
    assert job.cached("peak_bytes") == 5 * MIB


def test_a_new_segment_is_not_the_peak_in_place_of_its_tensor(script):
    job = script("""
        torch.settings.reports_late = True
        weights = torch.empty(7 * MIB)  # holds 7
    """)
    job.profile()
    job.assert_marks()
    assert job.cached("peak_bytes") == MIB


def test_a_cache_that_grows_back_to_the_same_size_keeps_the_fuller_peak(script):
    job = script("""
        torch.settings.is_expandable = True
        weights = torch.empty(20 * MIB)  # holds 20
        torch.empty(39 * MIB)  # holds 39
        torch.empty_cache(0)
        activations = torch.empty(21 * MIB)  # holds 0
    """)
    job.profile()
    job.assert_marks()
    assert job.page().peaks_in_mib() == [("GPU 0", 60)]


def test_an_emptied_cache_keeps_only_the_segments_that_have_tensors(script):
    job = script("""
        torch.empty(30 * MIB)  # leaves 0
        torch.empty(4 * MIB).abandon()  # leaves 4
        torch.empty(50 * MIB)  # holds 50
        torch.empty_cache(0)
    """)
    job.profile()
    job.assert_marks()
    assert (job.cached("left_bytes"), job.page().total("left_bytes")) == (26 * MIB, 30 * MIB)


def test_memory_from_outside_pytorch_keeps_its_line(script):
    job = script("""
        torch.empty(3 * MIB).abandon()  # leaves 3
        torch.new_communicator(6 * MIB)  # leaves 6
        torch.empty(1 * MIB).abandon()  # leaves 1
    """)
    job.profile()
    job.assert_marks()
    assert job.page().total("left_bytes") == 10 * MIB


def test_each_gpu_has_its_own_tensors_and_cache(script):
    job = script("""
        first = torch.empty(7 * MIB, device=0)  # holds 7
        second = torch.empty(3 * MIB, device=1)  # holds 3
        third = torch.empty(12 * MIB, device=1)  # holds 12
    """)
    job.profile()
    job.assert_marks()
    assert job.page().peaks_in_mib() == [("GPU 0", 8), ("GPU 1", 16)]
    assert job.cached("peak_bytes") == 2 * MIB and not job.page()["notes"]


def test_a_tensor_may_span_the_pages_of_an_expandable_segment(script):
    job = script("""
        torch.settings.is_expandable = True
        first = torch.empty(15 * MIB)  # holds 15
        second = torch.empty(50 * MIB)  # holds 50
        third = torch.empty(20 * MIB)  # holds 20
    """)
    job.profile()
    job.assert_marks()
    assert job.page().peaks_in_mib() == [("GPU 0", 100)]
    assert job.cached("peak_bytes") == 15 * MIB


def test_an_expandable_segment_loses_and_regains_pages_between_its_tensors(script):
    job = script("""
        torch.settings.is_expandable = True
        torch.empty(15 * MIB).abandon()  # leaves 15
        middle = torch.empty(70 * MIB)  # leaves 0
        torch.empty(20 * MIB).abandon()  # leaves 20
        del middle
        torch.empty_cache(0)
        assert torch.totals(0).reserved == 60 * MIB
        torch.empty(10 * MIB).abandon()  # leaves 10
    """)
    job.profile()
    job.assert_marks()
    assert (job.cached("left_bytes"), job.page().total("left_bytes")) == (35 * MIB, 80 * MIB)


@both_releases
def test_a_pinned_tensor_in_a_reused_block_is_at_its_own_line(script):
    job = script("""
        both = [torch.empty(8 * MIB, pin_memory=True) for _ in range(2)]  # leaves 0
        del both
        torch.empty(8 * MIB, pin_memory=True).abandon()  # leaves 8
        torch.empty(0, pin_memory=True)  # leaves 0
        torch.empty(2 * MIB, pin_memory=True)  # leaves 0
    """)
    job.profile()
    job.assert_marks()
    assert job.page().peaks_in_mib() == [("Host", 18)]
    assert job.cached("left_bytes") == 10 * MIB and not job.page()["notes"]


def test_pinned_blocks_go_back_to_pytorch_and_then_to_the_driver(script):
    job = script("""
        for step in range(100):
            torch.empty(3 * MIB, pin_memory=True)
        torch.empty_cache(0)
    """)
    job.profile()
    assert job.page().peaks_in_mib() == [("Host", 4)]
    assert job.page().total("left_bytes") == 0


def test_a_program_without_python_has_its_lines_too(profile, prefix):
    profile(PROGRAMS / "pytorch/native")
    page = Profile(f"{prefix}.html")
    page.assert_marked_lines("tests/pytorch/native.cpp", "holds")
    assert page.peaks_in_mib() == [("GPU 0", 40), ("Host", 5)]


def test_the_verdict_names_a_leak_that_grows_within_a_segment(script):
    job = script("""
        torch.empty(400 * MIB)
        for step in range(100):
            activations = torch.empty(4 * MIB)
            torch.empty(1 * MIB).abandon()  # the leak
            time.sleep(0.02)
    """)
    result = job.profile()
    result.says(f"Growing: .*{job.at('the leak')} .*kept rising")
    assert result.count("Growing") == 1


def test_a_cache_that_grows_gets_no_verdict(script):
    job = script("""
        torch.empty(500 * MIB)
        tensors = [torch.empty(5 * MIB) for _ in range(100)]
        while tensors:
            tensors.pop()
            time.sleep(0.02)
    """)
    job.profile()
    page = job.page()
    assert max(column(page["memories"][0]["moments"], "bytes")) == job.cached("left_bytes")
    assert page["growth"] == []


ORDERED = """
        import ctypes
        torch.empty(1)
        cuda, pool = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        cuda.cuDeviceGetDefaultMemPool(ctypes.byref(pool), 0)
        RELEASE_THRESHOLD = 4
        cuda.cuMemPoolSetAttribute(pool, RELEASE_THRESHOLD, ctypes.byref(ctypes.c_uint64(-1)))
        first, second, third = (ctypes.c_uint64() for _ in range(3))
        cuda.cuMemAllocAsync(ctypes.byref(first), 128 * MIB, None)  # holds 128
        cuda.cuMemAllocAsync(ctypes.byref(second), 32 * MIB, None)  # holds 32
        cuda.cuMemFreeAsync(first, None)
        cuda.cuCtxSynchronize()
        cuda.cuMemAllocAsync(ctypes.byref(third), 64 * MIB, None)  # leaves 64
        cuda.cuMemFreeAsync(second, None)
        cuda.cuCtxSynchronize()
"""


def ordered_cache_in(job):
    """Less the 2 MiB segment of the script's one ordinary tensor."""
    return job.cached("left_bytes") - 2 * MIB


def test_what_the_stream_ordered_backend_has_cached_is_a_row(script):
    job = script(ORDERED)
    job.profile()
    job.assert_marks()
    assert ordered_cache_in(job) == 96 * MIB


def test_a_trim_empties_the_stream_ordered_backends_row(script):
    job = script(ORDERED + "        cuda.cuMemPoolTrimTo(pool, 0)\n")
    job.profile()
    assert ordered_cache_in(job) == 0


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"])
def test_new_code_at_the_address_of_freed_code_has_its_own_line(script, version):
    job = script("""
        for number in range(1, 20):
            exec(compile("torch.empty(number * MIB * 2).abandon()", f"cell{number:02}.py", "exec"))
    """)
    job.command[0] = interpreter(version)
    job.profile()
    page = job.page()
    left = [page.total("left_bytes", file=f"cell{number:02}.py") for number in range(1, 20)]
    assert left == [number * MIB * 2 for number in range(1, 20)]
