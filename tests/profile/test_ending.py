"""However a job ends, it leaves its profile. On either driver."""

import os
import signal
import time
from pathlib import Path

import pytest

from jobs import started
from profiles import SERVICE, SERVICE_SOURCE, Profile
from programs import COMMAND, LIBRARY, MIB, column, gpupool, steps, stock, wait_until


def profiling(prefix, *command, **variables):
    return started(COMMAND, "profile", "-o", prefix, *command, **variables)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def process_of(prefix):
    wait_until(Path(f"{prefix}.record").exists)
    gpupool("report", "-o", prefix.parent / "early", prefix)
    return Profile(prefix.parent / "early.html")["pid"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV])
def test_a_killed_program_has_its_profile_and_its_status(prefix, number):
    with profiling(prefix, SERVICE, "steady") as job:
        job.await_output("ready")
        os.kill(process_of(prefix), number)
        result = job.finish()
    assert result.status == -number
    result.says("ended without its exit handlers", "64 MiB .*< load_weights service.c")
    page = Profile(f"{prefix}.html")
    page.assert_marked_lines(SERVICE_SOURCE, "holds")
    assert page["ending"] == "abrupt" and Path(f"{prefix}.pb").exists()
    assert page["command"] == [str(SERVICE), "steady"]


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["alone", "with its group"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_killing_the_command_leaves_the_profile_too(prefix, kill, number):
    with profiling(prefix, SERVICE, "steady") as job:
        job.await_output("ready")
        kill(job.pid, number)
        assert job.finish().status == -number
        wait_until(Path(f"{prefix}.html").exists)
    Profile(f"{prefix}.html").assert_marked_lines(SERVICE_SOURCE, "holds")


def test_the_last_instant_counts(profile, prefix, tmp_path):
    profile(steps("device:8M free device:2M pinned:1M raise:9"), status=137)
    page = Profile(f"{prefix}.html")
    assert page.peaks_in_mib() == [("GPU 0", 8), ("Host", 1)]
    assert page.total("left_bytes") == 3 * MIB
    assert names_in(tmp_path) == ["p.html", "p.pb", "p.record"]
    gpupool("report", prefix).prints("Live at the end on GPU 0: 2 MiB$")


@pytest.mark.parametrize("pause", [0, 0.01, 0.05, 0.2, 0.8])
def test_a_kill_in_the_middle_of_a_call_does_no_harm(prefix, tmp_path, pause):
    with profiling(prefix, SERVICE, "busy") as job:
        job.await_output("ready")
        time.sleep(pause)
        os.killpg(job.pid, signal.SIGTERM)
        job.finish()
    page = Profile(f"{prefix}.html")
    assert page.total("left_bytes") in (64 * MIB, 65 * MIB)
    assert page.total("peak_bytes") in (64 * MIB, 65 * MIB)
    assert names_in(tmp_path) == ["p.html", "p.pb", "p.record"]


def test_each_killed_rank_and_child_has_its_files(profile, prefix, tmp_path):
    script = """PMI_RANK=0 "$0" device:2M raise:9 & PMI_RANK=1 "$0" device:4M raise:15 &
        "$0" device:6M raise:9; wait; exit 7"""
    result = profile("sh", "-c", script, steps(), status=7)
    result.says(r"Profile of .* of steps \(process [0-9]+, rank 1\), which ended without")
    assert Profile(f"{prefix}.rank1.html").peaks_in_mib() == [("GPU 0", 4)]
    assert [Profile(page).peaks_in_mib() for page in tmp_path.glob("p.[0-9]*.html")] == [
        [("GPU 0", 6)]
    ]
    both = Profile(f"{prefix}.ranks.html")
    assert column([both, *both["others"]], "rank") == [0, 1]


def test_a_process_that_outlives_the_job_is_presented_when_it_is_killed(profile, tmp_path):
    script = """"$0" device:2M await:"$1/end" raise:9 &
        until ls "$1"/*.record; do sleep 0.05; done 2>/dev/null"""
    profile("sh", "-c", script, steps(), tmp_path).says("a process of the job is still running")
    assert not list(tmp_path.glob("*.html"))
    (tmp_path / "end").touch()
    wait_until(lambda: list(tmp_path.glob("*.html")))


def test_a_program_that_is_removed_at_once_keeps_its_names(profile, prefix, tmp_path):
    script = """cp "$0" "$1/copy"; "$1/copy" device:2M await:"$1/end" raise:9 &
        until ls "$1"/*.record; do sleep 0.05; done 2>/dev/null
        sleep 1; rm "$1/copy"; touch "$1/end"; wait"""
    profile("sh", "-c", script, steps(), tmp_path).says(r"2 MiB .* add steps\.c")
    gpupool("report", *tmp_path.glob("*.record")).prints("copy is gone or has been rebuilt")


def test_a_bare_preload_keeps_its_record_current(prefix, tmp_path):
    def shows(text):
        return Path(f"{prefix}.record").exists() and text in gpupool("report", prefix).out

    program = steps("device:2M", f"await:{tmp_path}/go", "device:4M", "sleep:60000")
    with started(program, LD_PRELOAD=LIBRARY, GPUPOOL_PROFILE=prefix):
        wait_until(lambda: shows("Live now on GPU 0: 2 MiB"))
        (tmp_path / "go").touch()
        wait_until(lambda: shows("Live now on GPU 0: 6 MiB"))
    assert shows("which was still running")


def test_a_job_without_allocations_is_told_so(profile):
    profile("sh", "-c", "kill -9 $$", status=137).says("there is no profile")


COUNTS_SIGNALS = """
import os, signal, sys, time
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted\\n"))
signal.signal(signal.SIGUSR1, lambda *_: sys.exit(5))
print("ready", flush=True)
while True:
    time.sleep(0.01)
"""


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["the command", "the group"])
def test_a_signal_reaches_the_program_once(prefix, kill):
    with profiling(prefix, "python3", "-c", COUNTS_SIGNALS) as job:
        job.await_output("ready")
        kill(job.pid, signal.SIGINT)
        job.await_output("interrupted")
        time.sleep(0.2)
        os.kill(job.pid, signal.SIGUSR1)
        result = job.finish()
    assert (result.status, result.out.count("interrupted")) == (5, 1)


def test_what_went_with_a_reset_is_not_live_at_the_end(profile):
    result = profile(steps("device:8M reset gpu:0 device:2M raise:9"), status=137)
    result.says("Live at the end on GPU 0: 2 MiB")


def test_the_profile_before_an_exec_does_not_replace_the_one_after(prefix, tmp_path):
    # check takes the first record only when the second is on disk, where profile is often sooner.
    gpupool("check", f"--profile={prefix}", steps("device:2M exec device:64M free"), status=1)
    assert Profile(f"{prefix}.html").peaks_in_mib() == [("GPU 0", 64)]
    assert Profile(*tmp_path.glob("p.[0-9]*.html")).peaks_in_mib() == [("GPU 0", 2)]


def test_closed_descriptors_stay_closed_and_lose_nothing(prefix):
    program = ["sh", "-c", '[ ! -e /dev/fd/0 ] && exec "$0" device:2M raise:9', steps()[0]]
    stock("sh", "-c", '"$@" <&- 2>&-', "sh", COMMAND, "profile", "-o", prefix, program, status=137)
    assert Profile(f"{prefix}.html")["ending"] == "abrupt"


def test_a_record_from_another_host_is_presented_too(profile, prefix):
    # The command cannot tell a process whose shared record is gone from one that is elsewhere.
    script = """PMI_RANK=0 "$0" device:2M await:"$1.gone" raise:9 &
        until [ -e "$1.record" ]; do sleep 0.05; done
        rm /dev/shm/gpupool-record."$_GPUPOOL_JOB".*; touch "$1.gone"; wait"""
    profile("sh", "-c", script, steps(), f"{prefix}.rank0")
    assert Profile(f"{prefix}.rank0.html").peaks_in_mib() == [("GPU 0", 2)]


def test_ranks_in_folders_of_their_own_share_a_page_here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = 'for rank in 0 1; do mkdir $rank; PMI_RANK=$rank "$0" device:2M; done'
    gpupool("profile", "-o", "%r/p", "sh", "-c", script, steps())
    assert len(Profile("p.ranks.html")["others"]) == 1
