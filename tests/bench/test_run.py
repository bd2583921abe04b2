"""bench/run.py, on small commands that print made-up figures."""

import sys

import host
import plan
import process
import pytest
import run
import saved_run
import targets
from measure import Measurement
from plan import Job, under

from programs import BUILD, SOURCES, stock


def shell(text):
    return ["sh", "-c", text]


def measure(job, runs=1, **options):
    measurement = Measurement(job, BUILD, **options)
    measurement.run(runs)
    return measurement


@pytest.fixture
def main(monkeypatch, json_path, tmp_path):
    """Runs bench/run.py as if these were the page's jobs, and there were a GPU."""

    def main(jobs, *names):
        monkeypatch.setattr(host, "gpu_name", lambda build: "Made-up GPU")
        monkeypatch.setattr(plan, "page_jobs", lambda build: jobs)
        arguments = [BUILD, *names, "--json", json_path, "--docs", tmp_path]
        monkeypatch.setattr(sys, "argv", ["run.py", *map(str, arguments)])
        return run.main()

    return main


def test_each_contender_has_only_its_own_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("GPUPOOL_FREE", "wait")
    other = tmp_path / "other.so"
    other.symlink_to(BUILD / "libgpupool.so")
    command = shell(r'printf "${LD_PRELOAD##*/},$GPUPOOL_FREE\t1\n"')
    assert measure(Job(under(["stock", "gpupool", "defer"], *command)), baseline=other).results == {
        ",": {"stock": [1]},
        "libgpupool.so,": {"gpupool": [1]},
        "libgpupool.so,defer": {"defer": [1]},
        "other.so,": {"baseline": [1]},
    }


def test_a_command_that_fails_keeps_its_figures_and_spares_the_others():
    failing = shell(r"printf 'a\t1\n'; echo why >&2; exit 3")
    measurement = measure(Job({"first": failing, "second": shell(r"printf 'a\t2\n'")}))
    assert measurement.results == {"a": {"first": [1], "second": [2]}}
    assert measurement.failures == ["first: status 3\nwhy\n"]


def test_a_command_that_hangs_is_killed(monkeypatch):
    monkeypatch.setattr(process, "TIME_LIMIT_SECONDS", 0.1)
    measurement = measure(Job({"stock": ["sleep", "60"]}, "whole", is_timed_whole=True))
    assert (measurement.results, measurement.failures) == ({}, ["stock: status -9\n"])


def test_loops_take_turns_after_a_warm_up_and_one_may_fail():
    warming = "for turn in 1 2 3; do read -r line; echo 1000; done"
    loops = {
        "first": shell(f"{warming}; while read -r line; do echo 5; done"),
        "failing": shell(f"{warming}; exit 4"),
        "last": shell(f"{warming}; while read -r line; do echo 9; done"),
    }
    measurement = measure(Job(loops, "loop", seconds_of_turns=0.05), runs=2)
    assert measurement.results == {"loop": {"first": [5, 5], "last": [9, 9]}}
    assert measurement.failures == ["failing: status 4\n"] * 2


def test_the_figures_are_saved_after_each_job(main, json_path, tmp_path, capsys):
    meanwhile = tmp_path / "meanwhile.json"
    jobs = {
        "first": Job({"stock": shell(r"printf 'a\t1\n'")}),
        "second": Job({"defer": shell(rf"cp {json_path} {meanwhile}; printf 'a\t2\n'")}, weight=0),
    }
    assert main(jobs, "first", "second") == 0
    assert saved_run.load(meanwhile).results == {"a": {"stock": [1, 1, 1]}}
    saved = saved_run.load(json_path)
    assert saved.results == {"a": {"stock": [1, 1, 1], "defer": [2]}}
    assert saved.repeats == {"first": 3, "second": 1}
    assert stock(BUILD / "gpupool", "--version").out == f"gpupool {saved.host['gpupool']}\n"
    assert f"first took {saved.seconds['first']} s." in capsys.readouterr().out


def test_a_missing_program_fails_the_run(main, tmp_path, capsys):
    assert main({"first": Job({"stock": [str(tmp_path / "absent")]})}, "first") == 1
    assert "first: FAILED" in capsys.readouterr().out


def test_a_run_with_no_job_named_goes_on_to_the_page(main, tmp_path):
    (tmp_path / "performance.md").touch()
    with pytest.raises(SystemExit, match="The run lacks"):
        main({"first": Job({"stock": ["true"]})})


def test_the_simulated_driver_is_refused(json_path):
    result = stock(SOURCES / "bench/run.py", BUILD, "hooked", "--json", json_path, status=1)
    result.says("need a GPU")
    assert not json_path.exists()


def test_each_target_names_contenders_that_some_job_has():
    known = {name for job in plan.jobs(BUILD).values() for name in job.commands} | {"baseline"}
    named = {name for _, *contenders, _ in targets.SPEED_UPS for name in contenders}
    named |= {name for *keys, _ in targets.SLOW_DOWNS + targets.CEILINGS for _, name in keys}
    assert named <= known


def test_a_target_is_judged_by_the_medians():
    results = {
        "refused allocation": {"stock": [10], "gpupool": [14, 15, 99]},
        "cuMemGetInfo": {"stock": [10], "gpupool": [1, 21, 22]},
    }
    verdicts = {line.split(",")[0]: line.split()[-1] for line in targets.judge(results)}
    assert verdicts == {"refused allocation": "met", "cuMemGetInfo": "MISSED"}
