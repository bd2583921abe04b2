"""The verbs, flags and exit statuses of docs/command.md, docs/traces.md and the help."""

import re
import shutil
from pathlib import Path

import pytest

from programs import (
    COMMAND,
    FAULTS,
    MIB,
    STEPS,
    gpupool,
    needs_module,
    pooled,
    read_json,
    steps,
    stock,
)

RELEASE = Path(__file__).parent
SAMPLE = RELEASE / "traces/two-gpus.csv"
VERBS = ["compare", "run", "check", "tune", "plot", "replay"]


def test_help_and_version_succeed():
    gpupool("--version").prints(r"^gpupool [0-9]+\.[0-9]+\.[0-9]+$")
    for verb in ["", *VERBS]:
        gpupool(verb.split(), "--help").prints(".")
        gpupool(verb.split(), "-h").prints(".")


def test_a_mistake_gives_2_and_runs_nothing():
    mistakes = [[], ["rnu", "echo", "ran"], ["plot", SAMPLE], ["tune", "--budget", "lots", SAMPLE]]
    mistakes += ["compare --runs none -- echo ran".split()]
    for verb in VERBS:
        mistakes += [[verb], [verb, "--no-such-flag", "--", "echo", "ran"]]
    for arguments in mistakes:
        assert gpupool(arguments, status=2).out == ""


@pytest.mark.parametrize("verb", ["run", "check"])
def test_a_flag_overrides_its_variable_in_each_form(verb, tmp_path, json_path):
    flags = ["--device-cache-limit", "2G", "--pooling", "off", f"--log={tmp_path}/log"]
    flags += ["--json", json_path, "--trace=t", "--suppressions", "/dev/null", "--device-split"]
    names = "DEVICE_CACHE_LIMIT POOLING LOG JSON TRACE SUPPRESSIONS DEVICE_SPLIT".split()
    result = gpupool(
        verb,
        flags,
        "printenv",
        [f"GPUPOOL_{name}" for name in names],
        GPUPOOL_DEVICE_CACHE_LIMIT="1G",
        GPUPOOL_POOLING="on",
        GPUPOOL_DEVICE_SPLIT="off",
    )
    values = ["2G", "off", f"{tmp_path}/log", str(json_path), "t", "/dev/null", "on"]
    assert result.out.splitlines() == values


def test_run_becomes_the_program(json_path):
    gpupool("run", f"--json={json_path}", "--", steps("device:4M free device:4M"))
    assert read_json(json_path)["statistics"][0]["hits"] == 1
    assert gpupool("run", "--", "printf", "[%s]", "", "a b", "--help").out == "[][a b][--help]"
    outer, inner = stock(
        "sh", "-c", """echo $$; exec "$0" run -- sh -c 'echo $$'""", COMMAND
    ).out.split()
    assert outer == inner


def test_run_adds_to_the_environment():
    gpupool("run", "--", "env", LD_PRELOAD="libm.so.6", ASAN_OPTIONS="verbosity=0").prints(
        "^LD_PRELOAD=libm.so.6[: ].*/libgpupool.so[.0-9]*$",
        "^ASAN_OPTIONS=.*verify_asan_link_order=0",
        "^ASAN_OPTIONS=.*verbosity=0",
    )


@pytest.mark.parametrize("verb", ["run", "check"])
def test_the_status_is_the_programs_or_says_why_not(verb, tmp_path):
    gpupool(verb, "--", steps("device:1 free"))
    gpupool(verb, "--", steps("device:1 exit:7"), status=7)
    gpupool(verb, "--", steps("raise:15"), status=143)
    assert gpupool(verb, "cat", stdin=b"in\n").out == "in\n"
    gpupool(verb, "--", SAMPLE, status=126)
    gpupool(verb, "--", "no-such-program", status=127)
    stock(shutil.copy(COMMAND, tmp_path), verb, "--", "true", status=125)


def test_check_fails_on_a_fault_in_any_process():
    for fault in ("leak", "double_free", "free_after_reuse", "overflow", "write_after_free"):
        gpupool("check", "--", FAULTS / fault, status=1)
    gpupool("check", "--", FAULTS / "clean")
    gpupool("check", "--", FAULTS / "reset")
    gpupool("check", "--exitcode=9", "--", steps("device:1"), status=9)
    gpupool("check", "--", "sh", "-c", '"$0" device:1; true', STEPS, status=1)
    gpupool("check", "--", steps("misuse _exit"), status=1)


def test_check_keeps_what_is_set_and_passes_on_signals():
    assert gpupool("check", "--", "printenv", "GPUPOOL_GUARD", GPUPOOL_GUARD=8).out == "8\n"
    script = 'trap "exit 4" $0; kill -$0 $PPID; while :; do sleep 0.01; done'
    for signal in ("TERM", "USR1", "USR2", 40):
        gpupool("check", "--", "sh", "-c", script, signal, status=4)


@pytest.mark.parametrize("verb, status", [("check", 125), ("compare", 1)])
def test_a_lost_preload_gives_its_status(verb, status):
    gpupool(verb, "--", "env", "-u", "LD_PRELOAD", steps("device:1 sleep:2000"), status=status)


@pytest.mark.parametrize(
    "flags, times",
    [("", 11), ("--runs 3", 7), ("--runs=2 --device-cache-limit=8M", 5), ("-n 2", 5), ("-n2", 5)],
)
def test_compare_runs_the_program(tmp_path, flags, times):
    script = '"$0" device:4M free device:4M free; echo >>"$1"; echo same'
    gpupool("compare", flags.split(), "--", "sh", "-c", script, STEPS, tmp_path / "runs")
    assert (tmp_path / "runs").read_text() == "\n" * times


def test_compare_fails_on_a_difference_or_a_failed_run(tmp_path):
    differing = ["sh", "-c", '"$0" device:1 free; echo "with $LD_PRELOAD"', STEPS]
    for program in (differing, steps("device:1 free exit:5")):
        gpupool("compare", "-n", 2, "--", program, TMPDIR=tmp_path, status=1)


def test_tunes_advice_can_be_evaluated_and_keeps_the_budget(trace, json_path):
    """The table is for people. What follows, from the first comment or export, is for a shell."""
    program = steps(
        "device:2M free device:2M free device:8M free device:32M free pinned:4M"
        " free pinned:16M free"
    )
    gpupool("run", f"--trace={trace}", "--", program)
    flags = ["--budget", "36M", "--pinned-budget=18M", "--device-max-size", "1 gb"]
    advice = re.search("(?ms)^(#|export) .*", gpupool("tune", flags, trace).out)[0]
    script = f'{advice}\n[ "$GPUPOOL_DEVICE_MAX_SIZE" ]; exec "$@"'
    result = pooled("sh", "-ec", script, "sh", program, GPUPOOL_JSON=json_path)
    result.never_says('GPUPOOL_[A-Z_]*="', "not a setting")
    device, pinned = read_json(json_path)["statistics"]
    assert device["hits"] > 0
    assert device["peak_held_bytes"] <= 36 * MIB
    assert pinned["peak_held_bytes"] <= 18 * MIB


def test_replay_takes_settings_and_standard_input():
    log = RELEASE / "traces/rmm.csv"
    assert gpupool("replay", "-", stdin=log.read_bytes()).out == gpupool("replay", log).out
    unpooled = gpupool("replay", "--pooling=off", log)
    unpooled.prints(" 10 +10 +100.00% ")
    assert gpupool("replay", log, GPUPOOL_POOLING="off").out == unpooled.out
    gpupool("tune", "--budget", "12M", "-", stdin=log.read_bytes()).prints("^export GPUPOOL_")


def test_what_is_no_trace_gives_1(tmp_path):
    for path in (tmp_path / "missing", RELEASE / "gpupool.h"):
        gpupool("replay", path, status=1)
        gpupool("tune", path, status=1)


def test_plot_draws_a_picture(tmp_path):
    """Each drawing takes seconds, so the other formats are left to the plot suite."""
    needs_module("matplotlib")
    gpupool("plot", "--device-cache-limit=8M", SAMPLE, "--output", tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
