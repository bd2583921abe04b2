"""gpupool profile and GPUPOOL_PROFILE on the simulated driver, and pprof's view of their files."""

import json
import re
from pathlib import Path

import pytest

from profiles import PLANTED, PLANTED_SOURCE, Profile
from programs import COMMAND, COPIER, MIB, column, gpupool, needs, pooled, steps, stock


def assert_files(folder, *names):
    assert [name for name in names if not (folder / name).stat().st_size] == []


def count_files(folder, pattern):
    return len(list(folder.glob(pattern)))


def test_the_summary_fits_one_screen(profile, prefix):
    result = profile(PLANTED)
    assert result.out == ""
    assert result.count("") <= 35
    result.says(
        "^gpupool: GPU 0 peaked at 70 MiB",
        "^gpupool: Host peaked at 5 MiB",
        "^gpupool: +40 MiB  device 0 +hold_every_kind planted.c:[0-9]+ < plant planted.c:[0-9]+$",
        r"^gpupool: +100  device 0  plant planted.c:[0-9]+ < main planted.c:[0-9]+ \[Thrust\]$",
        "Allocations: 120$",
        "Short-lived ones: ",
        "Time in allocations: ",
        "Left at exit on GPU 0: 69 MiB$",
        "Left at exit on the host: 3 MiB$",
        re.escape(f"Wrote {prefix}.html"),
    )


@pytest.mark.parametrize(
    "processes, sentence",
    [
        ("900,me:530,700", "explains another 500 MiB"),
        ("330", "explains another 300 MiB"),
        ("900,700", "NVML does not say"),
    ],
)
def test_the_rest_of_the_card_is_the_processs_own(profile, processes, sentence):
    # 10 MiB are in use, 20 are cached, and 50 are managed.
    program = steps("device:20M free device:2M virtual:8M managed:50M")
    result = profile("--idle-release=never", program, SIM_PROCESSES=processes)
    result.says(f"GPU 0 peaked at .* {sentence}")


def test_the_rest_of_the_card_is_measured_before_a_reset(profile, prefix):
    profile(steps("device:4M reset"), SIM_PROCESSES="me:104").says("explains another 100 MiB")
    assert Profile(f"{prefix}.html").total("left_bytes") == 4 * MIB


def test_each_gpu_has_its_peak(profile, prefix):
    profile(steps("device:8M free gpu:1 device:2M device:2M"))
    assert Profile(f"{prefix}.html").peaks_in_mib() == [("GPU 0", 8), ("GPU 1", 4)]


def test_pprof_reads_every_measure(profile, prefix, tmp_path):
    def pprof(flags):
        return stock("go", "tool", "pprof", flags.split(), f"{prefix}.pb", HOME=tmp_path)

    needs("go")
    line = Path(PLANTED_SOURCE).read_text().partition("holds 40")[0].count("\n") + 1
    profile(PLANTED)
    top = pprof("-top -lines")
    assert top.err == ""
    top.prints(
        "^Type: peak_bytes", f"^ +40MB .* hold_every_kind .*planted.c:{line}$", " 75MB +100% +main"
    )
    pprof("-top -sample_index=allocations").prints(
        r" 100 .* thrust::sort<\.\.\.>\(", "of 120 total"
    )
    pprof("-top -sample_index=left_bytes -tagfocus=kind=pinned").prints("accounting for 3MB")
    pprof("-top -sample_index=time").prints("^Type: time", "Total samples = [0-9.]+[nmu]?s")
    pprof("-tags").prints("70.0MB .*: GPU 0", "8.0MB .*: virtual")
    pprof("-raw").prints("onerror=alert", "THRUST_300001_SM_900_NS::sort<std::vector<double")


def test_pprof_reads_the_copies(profile, prefix, tmp_path):
    needs("go")
    profile(COPIER, "forms")
    flags = ["-top", "-sample_index=copied_bytes", "-tagfocus=kind=download"]
    top = stock("go", "tool", "pprof", flags, f"{prefix}.pb", HOME=tmp_path)
    top.prints("^ +5kB .* forms$")


def test_a_plain_preload_names_files_as_the_command_does(prefix, tmp_path):
    pooled(PLANTED, "family", GPUPOOL_PROFILE=prefix)
    assert_files(tmp_path, "p.pb")
    assert count_files(tmp_path, "p.[0-9]*.pb") == 2
    pooled(PLANTED, "family", GPUPOOL_PROFILE=prefix, PMI_RANK=3)
    assert_files(tmp_path, "p.rank3.pb")
    assert count_files(tmp_path, "p.rank3.*.pb") == 2


def test_a_parents_title_does_not_make_its_child_the_first(prefix, tmp_path):
    pooled(PLANTED, "family", GPUPOOL_PROFILE=prefix, HAS_TITLE=1)
    assert count_files(tmp_path, "p.[0-9]*.pb") == 2


def test_each_rank_has_its_files(profile, tmp_path, monkeypatch):
    needs("mpirun")
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        monkeypatch.setenv(f"OMPI_{name}", "1")
    profile("mpirun", "-n", 2, PLANTED, "child")
    stock("mpirun", "-n", 2, COMMAND, "profile", "-o", tmp_path / "q%r", PLANTED, "child")
    assert_files(tmp_path, "p.rank0.html", "p.rank1.pb", "p.ranks.html", "q0.html", "q1.pb")


def test_a_prefix_may_be_left_out_or_be_a_folder_or_a_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    gpupool("profile", steps("cd:/ device:1"))
    gpupool("profile", "-o", "folder/", steps("device:1"))
    gpupool("profile", "-o", "a b.html", steps("device:1"))
    assert_files(
        tmp_path, "gpupool-profile.html", "folder/gpupool-profile.pb", "a b.html", "a b.pb"
    )


def test_a_bad_prefix_is_refused_before_the_program_runs(tmp_path):
    missing = tmp_path / "missing/p"
    for prefix, message in [
        (missing, re.escape(f"cannot write the profile to {missing}: No such file")),
        ("50%z", "has a % that is not"),
        ("off", "turns the profile off"),
    ]:
        result = gpupool("profile", "-o", prefix, "echo", "ran", status=2)
        assert result.out == ""
        result.says(message)
    result = pooled(steps("device:1 exit:3"), GPUPOOL_PROFILE=missing, status=3)
    result.says("peaked at 1 B", "cannot write the profile to .*p.html: No such file")


def test_a_signal_writes_the_profile_of_a_running_process(profile, prefix):
    program = steps("device:3M raise:40", f"await:{prefix}.html", "free")
    result = profile("--report-signal=40", program)
    result.says("Live now on GPU 0: 3 MiB", "Left at exit on GPU 0: none")


def test_an_exit_from_a_signal_handler_leaves_the_files_to_the_command(profile, tmp_path):
    pooled(PLANTED, "handler", GPUPOOL_PROFILE=tmp_path / "q", status=12)
    profile(PLANTED, "handler", status=12).says("Live at the end on GPU 0: 3 MiB")
    assert [page.name for page in tmp_path.glob("*.html")] == ["p.html"]


def test_a_watchdog_can_end_a_stuck_process(profile):
    profile(PLANTED, "watchdog", status=9)


FILLS_THE_CARD = """import ctypes
cuda, context, block = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
while cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(3 << 20)) == 0:
    pass
"""


def test_the_rounding_of_blocks_is_not_taken_for_free_memory(profile):
    profile("python3", "-c", FILLS_THE_CARD).says(
        "252 MiB  the rounding of blocks", "Free: 0 B of 1 GiB", "Likeliest cause: a leak"
    )


def test_a_small_stack_is_enough_for_a_failure_and_the_exit(profile):
    profile(PLANTED, "small-stack").says("out of memory: .* at .*fail_and_exit", "Left at exit")


def test_a_child_without_fork_handlers_leaves_the_record_alone(profile):
    profile(PLANTED, "clone").says("Left at exit on GPU 0: 4 MiB")


def test_a_sandbox_stops_only_the_record(profile):
    profile(PLANTED, "sandbox", status=137)


def test_a_hung_nvml_stops_neither_a_reset_nor_the_exit(profile):
    result = profile(steps("device:1M reset gpu:0 device:2M"), SIM_NVML_HANGS=1)
    result.says("peaked at 2 MiB .* NVML does not say")


def test_stacks_beyond_the_cap_are_still_counted(profile, prefix):
    profile(PLANTED, "crowd").says("too many stacks", r"5001  device 0  \(other stacks\)")
    page = Profile(f"{prefix}.html")
    assert (len(page["stacks"]), page.total("allocations")) == (20001, 25001)


def test_a_check_may_profile_too(prefix):
    assert gpupool("check", f"--profile={prefix}", PLANTED, status=1).count("leak:") == 3
    Profile(f"{prefix}.html").assert_marked_lines(PLANTED_SOURCE, "holds")


def test_text_folds_libraries_and_stops_at_main():
    result = gpupool("check", PLANTED, "thrust", status=1)
    frames = re.findall(r"(?m)^(.*) \S*planted.c:[0-9]*(.*)", result.err)
    assert ["".join(parts) for parts in frames] == [
        "gpupool:     #0-1 thrust::sort<...>(std::vector<...>) [Thrust]",
        "gpupool:     #2 main",
    ]


def test_json_keeps_whole_names_and_every_frame():
    report = json.loads(gpupool("run", "--stacks=16", "--json=/dev/stdout", PLANTED, "thrust").out)
    frames = report["leaked"]["groups"][0]["allocated_at"]
    name = "void thrust::THRUST_300001_SM_900_NS::temporary<std::vector<double, std::allocator"
    assert frames[0]["function"].startswith(name)
    assert any("libc.so" in module for module in column(frames, "module"))
