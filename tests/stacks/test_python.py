"""Python frames, against each interpreter's own view of its stack."""

import ctypes
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from interpreters import interpreter
from programs import (
    CC,
    FAULTS,
    LIBRARY,
    PROGRAMS,
    SOURCES,
    column,
    columns,
    pooled,
    read_json,
    stock,
)

SCRIPT = SOURCES / "tests/profile/frames.py"
IN_SCRIPT = re.escape(f"{SCRIPT}:")


@pytest.fixture(params=["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"])
def python(request):
    return interpreter(request.param)


@pytest.fixture
def one_python():
    return interpreter("3.12")


def assert_same_stack(frames, expected):
    in_python = [frame for frame in frames if frame["python"]]
    assert columns(in_python, "function", "file", "line") == list(map(tuple, expected))
    # sorted() is native, and so must lie between its key and its caller.
    if expected[1][0] == "variety":
        is_python = column(frames, "python")
        assert not is_python[is_python.index(True) + 1]
        assert not is_python[-1]


@pytest.mark.parametrize("case", ["variety", "hot"])
def test_stacks_agree_with_the_interpreters(python, case, json_path):
    settings = {"GPUPOOL_STACKS": 256, "GPUPOOL_VERBOSITY": "quiet", "GPUPOOL_JSON": json_path}
    expected = dict(map(json.loads, pooled(python, SCRIPT, case, **settings).out.splitlines()))
    stacks = dict(columns(read_json(json_path)["leaked"]["groups"], "bytes", "allocated_at"))
    assert expected and expected.keys() == stacks.keys()
    for size, stack in expected.items():
        assert_same_stack(stacks[size], stack)


def test_misuse_names_its_lines(python):
    before = SCRIPT.read_text().partition("cuMemAlloc_v2(ctypes.byref(block), 100)\n")[0]
    line = before.count("\n") + 1
    result = pooled(python, SCRIPT, "double_free", GPUPOOL_STACKS=1)
    frames = re.findall("(?m)^gpupool: +#[0-9]* (.*)", result.err)
    assert frames == [f"double_free {SCRIPT}:{line + later}" for later in range(3)]


def test_daemons_may_allocate_during_exit(python, prefix):
    for _ in range(3):
        result = pooled(python, SCRIPT, "daemons", GPUPOOL_PROFILE=prefix, PYTHONMALLOC="debug")
        result.says("churn frames.py:")


def test_a_deep_stack_keeps_its_innermost_frames(python, prefix):
    result = pooled(python, SCRIPT, "deep", GPUPOOL_STACKS=16)
    assert result.count(f"#[0-9]+ leak {IN_SCRIPT}") == 1
    assert result.count(f"#[0-9]+ deep {IN_SCRIPT}") == 15
    pooled(python, SCRIPT, "deep", GPUPOOL_PROFILE=prefix).says("leak frames.py:[0-9]+ < deep")


def in_library(python, case, **settings):
    library = PROGRAMS / "stacks/hosted.so"
    return pooled(python, "tests/stacks/hosting.py", library, case, **settings)


def test_odd_frames_lie_below_the_scripts(python):
    in_library(python, "odd_frames").says("out of memory")
    result = in_library(python, "odd_frames", GPUPOOL_STACKS=16)
    result.says("#0 allocate ", "#[0-9]+ odd_frames .*hosting.py:")
    assert "0xdead" not in result.err


def test_a_coroutine_may_run_python(python):
    in_library(python, "in_coroutine", GPUPOOL_STACKS=16).says("#[0-9]+ .*<lambda> .*hosting.py:")


@pytest.mark.parametrize("case", ["lend", "lend_from_native_thread"])
def test_another_thread_may_run_the_state(python, case):
    """The frames of the other thread must not show, and would often be gone while being read."""
    result = in_library(python, case, GPUPOOL_STACKS=16, GPUPOOL_VERBOSITY="warnings")
    result.says("#0 allocate ")
    for function in ("climb", "borrower"):
        assert f"def {function}(" in Path("tests/stacks/hosting.py").read_text()
        assert function not in result.err


def test_only_some_settings_take_stacks(one_python, tmp_path, prefix):
    """The library's calls of _dl_find_object stand for the stacks that it takes."""
    if not hasattr(ctypes.CDLL(None), "_dl_find_object"):
        pytest.skip("the C library has no _dl_find_object")
    trap = tmp_path / "trap.so"
    source = b"void _dl_find_object(void) { __builtin_trap(); }"
    stock(CC, "-x", "c", "-shared", "-fPIC", "-o", trap, "-", stdin=source)

    def run(**options):
        return stock(one_python, SCRIPT, "hot", LD_PRELOAD=f"{LIBRARY}:{trap}", **options)

    run(GPUPOOL_TRACE=os.devnull).says("leak: device 0: 1 B")
    settings = {"STACKS": 1, "EXITCODE": 1, "JSON": os.devnull, "SWEPT": "fail"}
    for name, value in (settings | {"SUPPRESSIONS": os.devnull, "PROFILE": prefix}).items():
        run(**{f"GPUPOOL_{name}": value}, status=range(129, 256))


def copy_into(folder, name, source):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, folder / name)


@pytest.fixture
def beside(one_python, tmp_path):
    """Runs a script that leaks a byte, beside modules that each keep 2 KiB."""

    def run(*modules, **options):
        for module in modules:
            copy_into(tmp_path, module, FAULTS / "plugin.so")
        return pooled(one_python, "tests/stacks/frameworks.py", tmp_path, *modules, **options)

    return run


def test_without_stacks_a_framework_is_presumed(beside):
    result = beside("libc10_cuda.so")
    result.never_says("leak:", "summary")
    result.says("PyTorch's cache: device 0: 2 KiB in 2 blocks", "not checked: .*GPUPOOL_STACKS=16")
    result = beside("cupy/cuda/memory.so", "libc10_cuda.so", "libtorch_cuda.so")
    result.says(": PyTorch or CuPy's cache")
    beside("numba/cuda/cext/_helperlib.so").says("Numba's cache")
    result = beside("libvendor.so")
    assert result.count("leak:") == 2
    result.never_says("cache", "not checked")


def test_a_verdict_tells_a_leak_from_a_cache(beside, one_python, tmp_path):
    result = beside("libc10_cuda.so", GPUPOOL_EXITCODE=42, status=42)
    result.never_says("not checked", "#")
    result.says("PyTorch's cache: device 0: 2 KiB in 1 block", "leak: device 0: 1 B in 1 block")
    in_numba = copy_into(tmp_path, "numba/cuda/cudadrv/frames.py", SCRIPT)
    pooled(one_python, in_numba, "hot", GPUPOOL_EXITCODE=42).says("Numba's cache")


@pytest.mark.parametrize("version", ["3.9", "3.14t"])
def test_another_interpreter_gets_native_frames_and_one_note(version):
    python, note = interpreter(version), "native"
    result = pooled(python, SCRIPT, "variety", GPUPOOL_STACKS=64)
    assert result.count(f"only {note} frames") == 1
    assert SCRIPT.name not in result.err
    result.says(r"#0.*\[Python\]")
    assert note not in pooled(python, SCRIPT, "hot", GPUPOOL_JSON=os.devnull).err
