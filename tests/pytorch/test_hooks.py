"""What the hooks leave as it was, and what a profile has where they cannot work."""

import shutil

import pytest

from programs import LIBRARY, MIB, PROGRAMS, gpupool, pooled

REUSES_A_SEGMENT = """
    torch.empty(64 * MIB)  # leaves 64
    torch.empty(3 * MIB).abandon()  # leaves 0
"""
# Prints each of the stand-in's GOT entries and vtable slots that holds an address in gpupool.
LISTS_HOOKS = r"""
    import ctypes, re, subprocess
    torch.empty(MIB, pin_memory=True), torch.backward(MIB)
    maps = [row.split() for row in open("/proc/self/maps") if "/" in row]
    def extent(path):
        ends = [int(end, 16) for row in maps if row[5] == path for end in row[0].split("-")]
        return range(min(ends), max(ends))
    gpupool = extent(os.path.realpath(sys.argv[1]))
    for path in sorted({row[5] for row in maps if "/torch/lib/" in row[5]}):
        start = extent(path).start
        table = subprocess.check_output(["readelf", "-rWC", path], env={}, text=True)
        for offset, name in re.findall(r"(?m)^(\w+) +\w+ R_\w+ +\w+ (\S+::\w+)\(", table):
            if ctypes.c_size_t.from_address(start + int(offset, 16)).value in gpupool:
                print(os.path.basename(path), name)
"""


@pytest.mark.parametrize("release", ["new", "old"])
def test_a_profile_hooks_four_functions(script):
    assert sorted(script(LISTS_HOOKS).profile(LIBRARY).out.splitlines()) == [
        "libc10_cuda.so c10::reportMemoryUsageToProfiler",
        "libc10_cuda.so c10::reportOutOfMemoryToProfiler",
        "libtorch_cuda.so at::cuda::CachingHostAllocator::allocate",
        "libtorch_python.so torch::autograd::Engine::execute_with_graph_task",
    ]


def test_nothing_is_hooked_without_a_profile(script):
    assert pooled(script(LISTS_HOOKS).command, LIBRARY).out == ""


@pytest.mark.parametrize("release", ["unknown"])
def test_nothing_is_hooked_in_an_unknown_release(script):
    assert script(LISTS_HOOKS).profile(LIBRARY).out == ""


def test_pytorchs_own_profiler_still_gets_every_report(script):
    job = script("""
        kept = [torch.empty(2 * MIB) for _ in range(5)]
        del kept[:2]
        try:
            torch.empty(2000 * MIB)
        except torch.OutOfMemoryError:
            seen = torch.reports()
        print(seen.allocations, seen.frees, seen.bytes, seen.failures, seen.failed_bytes)
    """)
    assert job.profile().out == f"5 2 {6 * MIB} 1 {2000 * MIB}\n"


@pytest.mark.parametrize("release", ["unknown"])
def test_an_unknown_release_has_its_segments_and_a_note(script):
    job = script(REUSES_A_SEGMENT)
    job.profile().says("PyTorch does not report its tensors in a known way")
    job.assert_marks()
    assert job.cached("left_bytes") == 0 and len(job.page()["notes"]) == 1


def test_a_release_with_another_engine_has_its_tensors_and_a_note(script, tmp_path):
    packages = shutil.copytree(PROGRAMS / "pytorch/new/site-packages", tmp_path / "site-packages")
    library = packages / "torch/lib/libtorch_cpu.so"
    name = b"get_current_graph_task_nodes_in_graph"
    library.write_bytes(library.read_bytes().replace(name, name.replace(b"graph", b"other")))
    job = script("torch.empty(3 * MIB).abandon()  # leaves 3")
    job.profile(PYTHONPATH=packages).says("PyTorch is only partly known")
    job.assert_marks()


@pytest.mark.parametrize("expandable", [False, True], ids=["plain", "expandable"])
def test_a_sum_that_differs_from_pytorchs_brings_back_the_segments_and_a_note(script, expandable):
    job = script(f"""
        torch.settings.is_expandable = {expandable}
        torch.empty(60 * MIB)  # leaves 60
        before = torch.empty(3 * MIB)  # leaves 0
        torch.empty(4 * MIB).abandon()  # leaves 0
        torch.settings.skips_reporting = True
        unreported = torch.empty(5 * MIB)  # leaves 0
        torch.settings.skips_reporting = False
        torch.empty(6 * MIB).abandon()  # leaves 0
        torch.empty(42 * MIB).abandon()  # leaves 0
        torch.empty(80 * MIB).abandon()  # leaves 80
        del before, unreported
        assert torch.reports().allocations == 6
    """)
    job.profile().says("PyTorch's sum of its tensors differed")
    job.assert_marks()
    assert job.page().total("left_bytes") == 140 * MIB and len(job.page()["notes"]) == 1


def test_a_forked_child_that_frees_tensors_writes_nothing(script, tmp_path):
    job = script("""
        weights = torch.empty(6 * MIB)  # leaves 6
        batch = torch.empty(2 * MIB, pin_memory=True)  # leaves 2
        gradients = torch.backward(4 * MIB)  # leaves 4
        if os.fork() == 0:
            del weights, batch, gradients
            sys.exit(0 if torch.reports().frees == 2 else 1)
        assert os.wait()[1] == 0
        weights.abandon(), batch.abandon(), gradients[0].abandon()
    """)
    job.profile()
    job.assert_marks()
    assert sorted(path.name for path in tmp_path.glob("p.*")) == ["p.html", "p.pb", "p.record"]


@pytest.mark.parametrize("has_profile", [False, True], ids=["alone", "with a profile"])
@pytest.mark.parametrize("ending, status", [("pass", 0), ("os.kill(os.getpid(), 9)", 137)])
def test_check_does_not_fail_a_script_for_its_live_tensors(script, has_profile, ending, status):
    job = script(f"""
        torch.empty(64 * MIB)
        torch.empty(3 * MIB).abandon()  # leaves 3
        torch.empty(2 * MIB, pin_memory=True).abandon()  # leaves 2
        torch.backward(100 * MIB)[0].abandon()  # leaves 100
        {ending}
    """)
    flags = [f"--profile={job.prefix}"] if has_profile else []
    gpupool("check", flags, job.command, status=status).never_says("leak:", "leaked or misused")
    if has_profile:
        job.assert_marks()
