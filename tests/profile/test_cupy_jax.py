"""The Python files that gpupool profile adds, against the stand-ins in site-packages."""

import os
import signal
import textwrap

import pytest

from interpreters import interpreter
from jobs import started
from profiles import Profile
from programs import COMMAND, MIB, SOURCES, gpupool, stock, wait_until

STAND_INS = SOURCES / "tests/profile/site-packages"
FOLLOWED = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]
CUPY_LINE = "CuPy allocates through .* --keep-allocators"
JAX_LINE = "JAX uses its allocator cuda_async .* --keep-allocators"
ALLOCATOR = "XLA_PYTHON_CLIENT_ALLOCATOR"
PREALLOCATE = "XLA_PYTHON_CLIENT_PREALLOCATE"
PRINT_JAX_OPTIONS = "import jax; print(*jax.backend().options.values())"


@pytest.fixture(autouse=True)
def temporary(monkeypatch, tmp_path):
    """The folder in which the command makes its own."""
    folder = tmp_path / "tmp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("PYTHONPATH", str(STAND_INS))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return folder


@pytest.fixture
def python():
    return interpreter("3.12")


@pytest.fixture
def script(tmp_path):
    def write(text):
        path = tmp_path / "script.py"
        path.write_text(textwrap.dedent(text))
        return path

    return write


def assert_left(prefix, source):
    """A line with the comment "leaves N" has N MiB at the exit, and no other line has any."""
    page = Profile(f"{prefix}.html")
    lines = dict(enumerate(source.read_text().splitlines(), 1))
    marked = {number: int(line.partition("# leaves")[2] or 0) for number, line in lines.items()}
    left = {line: page.total("left_bytes", file=str(source), line=line) / MIB for line in lines}
    assert left == marked


@pytest.mark.parametrize("version", FOLLOWED)
def test_a_reused_block_of_cupy_belongs_to_its_new_line(profile, prefix, script, version):
    source = script("""
        import cupy, ctypes
        kept = []
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))
        for _ in range(3):
            temporary = cupy.empty(4 << 20)
            del temporary
            kept.append(cupy.empty(4 << 20))  # leaves 12
        freed_at_shutdown = cupy.empty(1 << 20)
        """)
    result = profile(interpreter(version), source)
    assert result.count(CUPY_LINE) == 1
    assert result.count("^gpupool: ") == result.count(".")
    assert_left(prefix, source)
    assert Profile(f"{prefix}.html").peaks_in_mib() == [("GPU 0", 13)]


@pytest.mark.parametrize(
    "release",
    [
        "thread = threading.Thread(target=arrays.clear); thread.start(); thread.join()",
        "arrays.append(arrays); del arrays; gc.collect()",
        "arrays[0].mem.free()",
    ],
    ids=["on another thread", "in a cycle", "by hand"],
)
def test_a_free_of_cupy_counts(profile, prefix, python, script, release):
    source = script(f"""
        import cupy, gc, os, threading
        arrays = [cupy.empty(4 << 20)]
        {release}
        assert cupy.get_default_memory_pool().used_bytes() == 0
        kept = cupy.empty(2 << 20)  # leaves 2
        os._exit(0)
        """)
    profile(python, source)
    assert_left(prefix, source)


def test_a_block_that_was_freed_by_hand_spares_the_next_owner(profile, prefix, python, script):
    source = script("""
        import cupy, os
        first = cupy.empty(4 << 20)
        first.mem.free()
        second = cupy.empty(4 << 20)  # leaves 4
        first.mem.free()
        assert first.mem.ptr == 0 and first.ptr == second.ptr
        del first
        os._exit(0)
        """)
    profile(python, source)
    assert_left(prefix, source)


def test_a_block_of_cupy_looks_as_it_does_without_us(profile, python, script):
    source = script("""
        import cupy
        pool = cupy.get_default_memory_pool()
        pointer = cupy.empty(1000)
        mem = pointer.mem
        print(mem.size, mem.ptr == pointer.ptr, mem.device_id, mem.identity, mem.pool is pool)
        print(hasattr(mem, "prefetch"), cupy.cuda.get_allocator().__self__ is pool)
        print(cupy.empty(0).ptr, pool.used_bytes())
        print(type(cupy.__loader__), cupy.__spec__.loader is cupy.__loader__)
        raise SystemExit(7)
        """)
    result = profile(python, source, status=7)
    result.says(CUPY_LINE)
    assert result.out == stock(python, source, status=7).out


def test_a_free_runs_no_python_of_ours(profile, python, script):
    """Python would ignore a KeyboardInterrupt that was raised there."""
    source = script("""
        import cupy, sys
        array = cupy.empty(1)
        sys.setprofile(lambda frame, event, _: event == "call" and print(frame.f_code.co_filename))
        del array
        sys.setprofile(None)
        """)
    assert profile(python, source).out == f"{STAND_INS}/cupy/memory.py\n"


def test_a_context_with_many_live_arrays_ends_quickly(profile, python, script):
    """A search of all arrays for each of their segments takes a hundred times as long."""
    source = script("""
        import ctypes, time, cupy
        arrays = [cupy.empty(512) for _ in range(100000)]
        start = time.thread_time()
        ctypes.CDLL("libcuda.so.1").cuDevicePrimaryCtxReset_v2(0)
        assert time.thread_time() - start < 4
    """)
    profile(python, source).says(r"Left at exit on GPU 0: 48\.8 MiB")


def test_cupy_gives_up_once_for_all_its_retries(profile, prefix, python, script):
    source = script("""
        import cupy
        held = cupy.empty(8 << 20)
        try:
            cupy.empty(1 << 40)
        except cupy.cuda.memory.OutOfMemoryError as error:
            print(repr(error), error.__context__)
        """)
    result = profile(python, source)
    assert result.out == stock(python, source).out
    assert result.count("Wrote .*html") == 2  # for the error, and at the exit
    (failure,) = Profile(f"{prefix}.html")["failures"]
    assert "1 TiB at <module> script.py:5 [CuPy]" in failure["sentence"]


def test_the_programs_own_allocator_for_cupy_wins(profile, python, script):
    source = script("""
        import cupy
        own = cupy.cuda.memory.MemoryPool()
        cupy.cuda.set_allocator(own.malloc)
        array = cupy.empty(512)
        print(type(array.mem).__name__, own.used_bytes())
        """)
    assert profile(python, source).out == "PooledMemory 512\n"


def test_a_program_may_look_for_cupy_before_it_imports_it(profile, python, script):
    source = script("""
        import importlib.util, sys
        spec = importlib.util.find_spec("cupy")
        assert spec.loader.is_package("cupy")
        assert not importlib.util.find_spec("jax_plugins.xla_cuda1")
        spec.loader = importlib.util.LazyLoader(spec.loader)
        sys.modules["cupy"] = cupy = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(cupy)
        cupy.empty(1)
        print(type(cupy.__loader__).__name__, type(cupy.__spec__.loader).__name__)
        """)
    result = profile(python, source)
    result.says(CUPY_LINE)
    assert result.out == "SourceFileLoader SourceFileLoader\n"


def test_frameworks_that_we_do_not_understand_are_left_alone(profile, python, tmp_path):
    (tmp_path / "jax_plugins").mkdir()
    (tmp_path / "jax_plugins/xla_cuda99.py").touch()
    (tmp_path / "cupy.py").touch()
    code = "import cupy, jax_plugins.xla_cuda99"
    profile(python, "-c", code, PYTHONPATH=tmp_path).says_only("no CUDA")


def test_each_array_of_jax_has_its_line(profile, prefix, python, script):
    source = script("""
        import jax
        jax.empty(2 << 20)  # leaves 2
        jax.empty(6 << 20)  # leaves 6
        """)
    assert profile(python, source).count(JAX_LINE) == 1
    assert_left(prefix, source)


@pytest.mark.parametrize(
    "name, value, is_ours",
    [
        (ALLOCATOR, "bfc", False),
        (ALLOCATOR, "platform", False),
        (ALLOCATOR, "CUDA_ASYNC", False),
        ("XLA_CLIENT_MEM_FRACTION", ".5", False),
        ("XLA_PYTHON_CLIENT_MEM_FRACTION", ".5", False),
        ("XLA_PYTHON_CLIENT_MEM_FRACTION", "", True),
        (PREALLOCATE, "true", False),
        (PREALLOCATE, "False", True),
        ("TF_FORCE_UNIFIED_MEMORY", "1", False),
        ("TF_FORCE_UNIFIED_MEMORY", "0", True),
    ],
)
def test_the_programs_own_setting_for_jax_wins(profile, python, name, value, is_ours):
    code = f"import jax, os; os.environ[{name!r}] = {value!r}; {PRINT_JAX_OPTIONS}"
    result = profile(python, "-c", code)
    assert result.count(JAX_LINE) == is_ours
    assert result.out == ("cuda_async False\n" if is_ours else stock(python, "-c", code).out)


@pytest.mark.parametrize("variables", [{}, {PREALLOCATE: "0"}, {"STAND_IN_HAS_NO_GPU": "1"}])
def test_our_settings_for_jax_do_not_reach_a_child(profile, python, script, variables):
    source = script("""
        import jax, os
        try:
            jax.backend()
        except RuntimeError as error:
            print(error, flush=True)
        os.system("env | grep ^XLA_")
        """)
    result = profile(python, source, **variables)
    assert result.count(JAX_LINE) == ("STAND_IN_HAS_NO_GPU" not in variables)
    assert result.out == stock(python, source, **variables).out


def assert_left_alone(run, python):
    code = f"import cupy; print(type(cupy.empty(1).mem).__name__); {PRINT_JAX_OPTIONS}"
    result = run(python, "-c", code)
    assert result.out == "PooledMemory\ndefault True\n"
    assert result.count(CUPY_LINE) == result.count(JAX_LINE) == 0
    return result


def test_the_flag_leaves_everything_alone(profile, python):
    assert_left_alone(lambda *words: profile("--keep-allocators", *words), python)
    assert profile("--keep-allocators", "printenv", "PYTHONPATH").out == f"{STAND_INS}\n"


def test_a_process_without_the_library_is_left_alone(profile, python):
    assert_left_alone(lambda *words: profile("env", "-u", "LD_PRELOAD", *words), python)


@pytest.mark.parametrize("version", ["3.9", "3.14t"])
def test_a_python_whose_frames_we_cannot_read_is_left_alone(profile, version):
    assert_left_alone(profile, interpreter(version))


@pytest.mark.parametrize("name", ["missing", "a:b"])
def test_the_program_runs_on_without_the_folder(profile, python, tmp_path, name):
    (tmp_path / "a:b").mkdir()
    result = assert_left_alone(lambda *words: profile(*words, TMPDIR=tmp_path / name), python)
    result.says("set TMPDIR", "will not show at their own lines")
    assert not any((tmp_path / "a:b").iterdir())


def test_a_profile_inside_another_wraps_once(profile, python, tmp_path, temporary):
    code = f"import cupy, sys; print(sys.path, len(sys.meta_path)); {PRINT_JAX_OPTIONS}"
    result = profile(COMMAND, "profile", "-o", tmp_path / "inner", python, "-c", code)
    assert result.count(CUPY_LINE) == result.count(JAX_LINE) == 1
    assert result.out == profile(python, "-c", code).out
    assert not any(temporary.iterdir())


SITECUSTOMIZE = {
    "none": None,
    "plain": "import sys; print(__name__, __file__, sys.path)",
    "raising": "raise ValueError('mine')",
    "importing what is missing": "import missing",
    "not parsing": "(",
}


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.15"])
@pytest.mark.parametrize("kind", SITECUSTOMIZE)
def test_python_starts_as_it_does_without_us(profile, tmp_path, version, kind):
    if SITECUSTOMIZE[kind]:
        (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE[kind])
    code = "import sys; print(sys.path, sorted(sys.modules), sys.modules.get('sitecustomize'))"
    ours, theirs = (
        run(interpreter(version), "-c", code, PYTHONPATH=tmp_path) for run in (profile, stock)
    )
    assert ours.out == theirs.out
    errors = [line for line in ours.err.splitlines() if not line.startswith("gpupool: ")]
    assert errors == theirs.err.splitlines()


@pytest.mark.parametrize("before", [[], ["PYTHONPATH="]], ids=["unset", "empty"])
def test_the_path_gets_no_empty_entry(prefix, temporary, before):
    command = [COMMAND, "profile", "-o", prefix, "printenv", "PYTHONPATH"]
    path = stock("env", "-u", "PYTHONPATH", before, command).out
    assert path.startswith(f"{temporary}/") and ":" not in path


def test_the_folder_is_private_and_goes_with_the_job(profile, python, temporary):
    code = "import glob, os; print(oct(os.stat(*glob.glob(os.environ['TMPDIR'] + '/*')).st_mode))"
    assert profile(python, "-c", code, PYTHONDONTWRITEBYTECODE="").out == "0o40700\n"
    assert not any(temporary.iterdir())
    profile("./missing", status=127)
    assert not any(temporary.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_folder_goes_after_a_signal(prefix, temporary, number):
    with started(COMMAND, "profile", "-o", prefix, "sh", "-c", "echo ready; exec sleep 300") as job:
        job.await_output("ready")
        assert any(temporary.iterdir())
        os.killpg(job.pid, number)
        assert job.finish().status == -number
    wait_until(lambda: not any(temporary.iterdir()))


def test_the_folder_stays_for_a_process_that_outlives_the_program(
    profile, python, script, tmp_path, temporary
):
    source = script(f"""
        import os, simulated, time
        simulated.allocate("cuMemAlloc_v2", 1)
        open("{tmp_path}/ready", "w").close()
        while os.path.exists("{tmp_path}/ready"):
            time.sleep(0.02)
        """)
    shell = '"$0" "$1" & until [ -e "$2" ]; do sleep 0.02; done'
    try:
        profile("sh", "-c", shell, python, source, tmp_path / "ready").says("still running")
        assert any(temporary.iterdir())
    finally:
        (tmp_path / "ready").unlink()
    wait_until(lambda: not any(temporary.iterdir()))


def test_the_help_has_the_flag():
    gpupool("profile", "--help").prints(r"\[--keep-allocators\]", "Leaves CuPy's and JAX's")
