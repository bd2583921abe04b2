"""PyTorch's wheels have what gpupool relies on, in the same form as the stand-in."""

import re
import subprocess
import sys

import pytest

from programs import BUILD, PROGRAMS, stock

VERSIONS = {"old": "2.4.0", "new": "2.16.0"}
TOOLS = ["pip==26.3.1", "remotezip==0.12.6"]
DEFINED, IMPORTED = "--defined-only", "--undefined-only"


@pytest.fixture(scope="module", params=VERSIONS)
def folders(request, tmp_path_factory):
    """The folders of a real release's libraries, which are fetched once, and of its stand-in's."""
    version = VERSIONS[request.param]
    real = BUILD / f"deps/torch-{version}"
    if not (real / "libtorch_python.so").exists():
        tools = tmp_path_factory.mktemp("tools")
        stock(sys.executable, "-m", "pip", "install", "--quiet", "--target", tools, TOOLS)
        stock(sys.executable, "tests/pytorch/fetch_libraries.py", version, real, PYTHONPATH=tools)
    return real, PROGRAMS / "pytorch" / request.param / "site-packages/torch/lib"


def output_of(*command):
    return subprocess.check_output(command, text=True)


def symbols(library, selection, pattern):
    names = output_of("nm", "--dynamic", "--just-symbols", selection, library).split()
    return sorted(name for name in names if re.search(pattern, name))


def allocators_virtual_functions(library):
    """The names in the first slots of c10::Allocator's vtable, after its two destructors."""
    table = re.search(r"(\w+) . _ZTVN3c109AllocatorE\n", output_of("nm", "--dynamic", library))
    rows = re.findall(r"(?m)^(\w+) +\w+ R_\w+ +\w+ (\w+)", output_of("readelf", "-rW", library))
    names = {int(offset, 16): name for offset, name in rows}
    return [names[int(table[1], 16) + 16 + 8 * slot] for slot in (2, 3)]


@pytest.mark.parametrize(
    "library, selection, pattern, count",
    [
        ("libc10.so", DEFINED, "report(MemoryUsage|OutOfMemory)ToProfiler", 2),
        ("libc10_cuda.so", IMPORTED, "report(MemoryUsage|OutOfMemory)ToProfiler", 2),
        ("libc10_cuda.so", IMPORTED, "__gmon_start__", 1),
        ("libtorch.so", IMPORTED, "__gmon_start__", 1),
        ("libtorch_python.so", IMPORTED, "__gmon_start__", 1),
        ("libtorch_python.so", IMPORTED, "6Engine23execute_with_graph_task", 1),
        ("libtorch_python.so", IMPORTED, "get(Caching)?HostAllocator", 1),
    ],
)
def test_the_wheel_has_the_stand_ins_symbols(folders, library, selection, pattern, count):
    real, stand_in = (symbols(folder / library, selection, pattern) for folder in folders)
    assert real == stand_in and len(real) == count


def test_the_wheel_can_tell_a_workers_task(folders):
    """The real libtorch_cpu.so is too large to fetch, so an import stands for its definition."""
    real, stand_in = folders
    name = "get_current_graph_task_nodes_in_graph"
    (defined,) = symbols(stand_in / "libtorch_cpu.so", DEFINED, name)
    assert symbols(real / "libtorch_python.so", IMPORTED, name) == [defined]


def test_the_wheel_has_the_stand_ins_vtable(folders):
    real, stand_in = (allocators_virtual_functions(folder / "libc10.so") for folder in folders)
    assert real == stand_in and "is_simple_data_ptr" in real[1]


def test_libtorch_starts_after_the_library_of_the_pinned_allocator(folders):
    for folder in folders:
        assert "Shared library: [libtorch_cuda.so]" in output_of(
            "readelf", "-d", folder / "libtorch.so"
        )
