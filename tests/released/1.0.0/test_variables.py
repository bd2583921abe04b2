"""Every variable, with each form of value in docs/options.md, and what it does."""

import os
from pathlib import Path

import pytest

from programs import FAULTS, MIB, PROGRAMS, STEPS, gpupool, pick, pooled, steps

SIZES = (
    "DEVICE_CACHE_LIMIT DEVICE_MAX_SIZE PINNED_CACHE_LIMIT PINNED_MAX_SIZE DEFER_LIMIT"
    " DEVICE_ARENA PINNED_ARENA QUARANTINE"
)


def flag_for(name, value):
    return f"--{name.lower().replace('_', '-')}={value}"


def assert_accepted(names, *values):
    """The library takes each value without a warning. So does the command, which hands it on."""
    for value in values:
        variables = {f"GPUPOOL_{name}": value for name in names.split()}
        assert pooled(STEPS, **variables).err == ""
        result = gpupool("run", [flag_for(name, value) for name in names.split()], "--", "env")
        assert {f"{name}={value}" for name in variables} <= set(result.out.splitlines())


def assert_refused(names, value):
    """The library warns once and goes on, and the command runs nothing."""
    for name in names.split():
        pooled(STEPS, **{f"GPUPOOL_{name}": value}).says_only(f"GPUPOOL_{name}")
        assert gpupool("run", flag_for(name, value), "--", "echo", "ran", status=2).out == ""


@pytest.fixture
def statistics(report_of):
    """Runs the steps with settings that lack their prefix, and returns the first statistics."""

    def run(text, **settings):
        variables = {f"GPUPOOL_{name.upper()}": value for name, value in settings.items()}
        return report_of(steps(text), **variables)["statistics"][0]

    return run


def test_sizes_are_accepted():
    assert_accepted(SIZES, 4096, "512M", "512MiB", "1.5 gb", "64k", "1T", "25%", "100%")
    assert_accepted(SIZES, " 2G ", 0, "off", "")
    assert_refused(SIZES, "200%")


def test_switches_are_accepted():
    names = "POOLING DEVICE_SPLIT PINNED_HUGE_PAGES"
    assert_accepted(names, 1, "on", "yes", "true", " ON ")
    assert_accepted(f"{names} HELP", 0, "off", "no", "false", " False ", "")
    assert_refused(names, "maybe")


def test_times_are_accepted():
    assert_accepted(
        "IDLE_RELEASE", "500ms", 10, "10s", "2min", "1h", "never", 0, "off", " 2MIN ", ""
    )
    assert_refused("IDLE_RELEASE", "soon")


def test_lists_of_blocks_are_accepted():
    names, longest = "DEVICE_PREALLOC PINNED_PREALLOC", ",".join(f"{n}K:1" for n in range(1, 33))
    assert_accepted(names, "4M:16", "4M:16,64M:2", " 4mib:1 ", longest, "none", "off", "")
    assert_refused(names, "4M")


def test_words_are_accepted():
    assert_accepted("FILL", "none", "zero", "poison", "off", " Zero ", "")
    assert_accepted("FREE", "wait", "defer", " DEFER ", "")
    assert_accepted("VERBOSITY", "quiet", "warnings", "stats", 0, 1, 2, "off", " Quiet ", "")
    assert_refused("FILL FREE VERBOSITY", "loud")


def test_numbers_are_accepted():
    assert_accepted("STREAM_POOL STACKS EXITCODE GUARD", 0, 16, " 255 ", "off", "")
    assert_accepted("STREAM_POOL", 4096)
    assert_accepted("STACKS", 256)
    assert_accepted("GUARD", "4K", "1M")
    assert_refused("STREAM_POOL STACKS EXITCODE GUARD", "many")


def test_signals_are_accepted():
    assert_accepted("REPORT_SIGNAL", "USR1", "USR2", "HUP", "QUIT", 40, " usr1 ", "none", "off", "")
    assert_refused("REPORT_SIGNAL", "KILL")


@pytest.mark.parametrize("word", ["none", "off", ""])
def test_words_for_no_file_make_none(word, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {f"GPUPOOL_{name}": word for name in ("JSON", "TRACE", "SUPPRESSIONS")}
    result = pooled(steps("device:1 free"), GPUPOOL_LOG=word or "stderr", **variables)
    result.says(".")
    result.never_says("GPUPOOL_")
    assert os.listdir() == []


def test_a_misspelt_name_gets_one_warning():
    pooled(STEPS, GPUPOOL_POOLNG=0).says_only("GPUPOOL_POOLNG")


@pytest.mark.parametrize(
    "size",
    [
        "4194304",
        "4096k",
        "4M",
        "4MiB",
        " 4 mb ",
        "0.00390625G",
        "0.000003814697265625T",
        "0.390625%",
    ],
)
def test_every_spelling_of_a_size_means_the_same(statistics, size):
    """A block of 4 MiB is pooled and one a byte larger is not, on the simulated card of 1 GiB."""
    text = "device:4M free device:4M free device:4194305 free device:4194305"
    assert statistics(text, device_max_size=size)["hits"] == 1


@pytest.mark.parametrize("kind", ["device", "pinned"])
def test_the_limits_of_a_memory_hold(statistics, kind):
    limited = statistics(f"{kind}:4M {kind}:4M {kind}:4M free", **{f"{kind}_cache_limit": "8M"})
    assert 0 < limited["held_bytes"] <= 8 * MIB
    assert statistics(f"{kind}:4M free {kind}:4M", **{f"{kind}_max_size": 0})["hits"] == 0


@pytest.mark.parametrize("kind", ["device", "pinned"])
def test_memory_is_allocated_ahead(statistics, kind):
    ahead = statistics(f"{kind}:4M {kind}:16M {kind}:4M", **{f"{kind}_prealloc": "4M:2,16M:1"})
    assert ahead["hits"] == 3
    arena = statistics(f"{kind}:4M {kind}:16M {kind}:6M", **{f"{kind}_arena": "32M"})
    assert pick(arena, "driver_allocations", "held_bytes") == (1, 32 * MIB)


@pytest.mark.parametrize(
    "values, hits", [([1, "on", "yes", "true", ""], 1), ([0, "off", "no", "false"], 0)]
)
def test_pooling_has_hits(statistics, values, hits):
    for value in values:
        assert statistics("device:4M free device:4M", pooling=value)["hits"] == hits


def test_blocks_are_filled():
    pooled(steps("device:3M pinned:3M free zeroed-device:3M zeroed-pinned:3M"), GPUPOOL_FILL="zero")
    pooled(FAULTS / "uninitialised", GPUPOOL_FILL="poison").prints("^-?nan -1$")


@pytest.mark.parametrize(
    "time, held", [("20ms", 0), ("never", 4 * MIB), (0, 4 * MIB), (100, 4 * MIB)]
)
def test_an_idle_cache_holds(statistics, time, held):
    """The sleep is longer than the pool would keep a block unasked."""
    assert statistics("device:4M free sleep:2500", idle_release=time)["held_bytes"] == held


def test_frees_are_deferred_up_to_the_limit():
    case = [PROGRAMS / "modes", "defer_waits_when_too_much_is_pending"]
    pooled(case, GPUPOOL_FREE="defer", GPUPOOL_DEFER_LIMIT="16M")


def test_blocks_are_split(statistics):
    split = statistics("device:32M free device:4M device:4M", device_split="on")
    assert split["driver_allocations"] == 1


@pytest.mark.parametrize("switch, status", [("on", 0), ("off", 1)])
def test_huge_pages_are_pinned(switch, status):
    """Huge pages are registered, so they need no pinned memory from the driver."""
    variables = {"GPUPOOL_PINNED_HUGE_PAGES": switch, "SIM_FAIL": "cuMemHostAlloc,2,1"}
    pooled(steps("pinned:64M free"), status=status, **variables)


def test_streams_are_reused(report_of):
    report = report_of(steps("device:1 device:1 device:1"), GPUPOOL_STREAM_POOL=4)
    assert pick(report, "stream_creations", "stream_hits") == (3, 2)


def test_each_verbosity_prints_more():
    program, counts = steps("device:1 misuse free"), []
    for number, word in enumerate(["quiet", "warnings", "stats", "debug"]):
        counts.append(pooled(program, GPUPOOL_VERBOSITY=word).count(""))
        result = pooled(program, GPUPOOL_VERBOSITY=number)
        assert result.count("^gpupool:") == counts[-1]
        result.never_says("GPUPOOL_VERBOSITY")
    assert counts == sorted(set(counts))


def test_the_log_is_appended_to(tmp_path):
    log = tmp_path / "log"
    log.write_text("before\n")
    assert pooled(steps("device:1"), GPUPOOL_LOG=log).err == ""
    assert log.read_text().startswith("before\ngpupool: ")


def test_paths_take_patterns(tmp_path, monkeypatch):
    """The program moves, but a relative path is from where it started."""
    monkeypatch.chdir(tmp_path)
    host, outputs = os.uname().nodename, ["LOG", "JSON", "TRACE"]
    Path(f"S.{host}.7.%").write_text("leak:*\n")
    variables = {f"GPUPOOL_{name}": f"{name} %p.%h.%r.%%" for name in outputs}
    variables |= {"GPUPOOL_SUPPRESSIONS": "S.%h.%r.%%", "GPUPOOL_EXITCODE": 1, "PMI_RANK": 7}
    process = int(pooled("sh", "-c", 'echo $$; exec "$0" cd:/ device:1', STEPS, **variables).out)
    for name in outputs:
        assert Path(f"{name} {process}.{host}.7.%").read_text()


def test_the_rank_comes_from_mpi_or_slurm(tmp_path, rank_variables):
    def file_written(**variables):
        pooled(steps("device:1"), GPUPOOL_JSON=tmp_path / "%r", **variables)
        (path,) = tmp_path.iterdir()
        path.unlink()
        return path.name

    assert file_written() == "0"
    for name in rank_variables:
        assert file_written(**{"SLURM_PROCID": 1, name: 5}) == "5"


@pytest.mark.parametrize("depth", [0, 2])
def test_stacks_have_the_depth_asked_for(report_of, depth):
    report = report_of(FAULTS / "double_free", GPUPOOL_STACKS=depth)
    assert len(report["misuses"][0]["called_at"]) == depth


def test_the_checking_options_find_faults(report_of):
    assert report_of(FAULTS / "free_after_reuse", GPUPOOL_QUARANTINE="256M")["misuse_count"] == 1
    assert report_of(FAULTS / "overflow", GPUPOOL_GUARD=256)["misuse_count"] == 2
    report = report_of(FAULTS / "write_after_free", GPUPOOL_QUARANTINE="8M", GPUPOOL_FILL="poison")
    assert report["misuse_count"] == 2


def test_the_exit_code_replaces_only_success():
    for text, status in [
        ("device:1", 23),
        ("misuse", 23),
        ("device:1 exit:7", 7),
        ("device:1 free", 0),
    ]:
        pooled(steps(text), GPUPOOL_EXITCODE=23, status=status)
    for program in ("reset", "out_of_memory"):
        pooled(FAULTS / program, GPUPOOL_EXITCODE=23, status=0)


@pytest.mark.parametrize(
    "signal, number", [("USR1", 10), ("USR2", 12), ("HUP", 1), ("QUIT", 3), (40, 40)]
)
def test_each_signal_gives_a_report(report_of, json_path, signal, number):
    program = steps(f"device:3M raise:{number}", f"await:{json_path}", "_exit")
    assert report_of(program, GPUPOOL_REPORT_SIGNAL=signal)["at_exit"] is False


def test_help_names_every_variable():
    result = pooled("true", GPUPOOL_HELP="on")
    assert result.out == ""
    names = (
        f"{SIZES} DEVICE_PREALLOC PINNED_PREALLOC POOLING FILL IDLE_RELEASE FREE DEVICE_SPLIT"
        " PINNED_HUGE_PAGES STREAM_POOL VERBOSITY LOG JSON TRACE STACKS SUPPRESSIONS GUARD EXITCODE"
        " REPORT_SIGNAL HELP"
    )
    result.says(*(f"GPUPOOL_{name}=" for name in names.split()))
