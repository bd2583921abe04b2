"""Every reader of a profile shows the tensors' lines and the cached row."""

import signal

import pytest

from interpreters import interpreter
from jobs import started
from programs import COMMAND, MIB, gpupool, matching, needs, stock, wait_until

CACHED = r"\(cached by PyTorch, unused\)"


@pytest.fixture
def job(script):
    """Its argument says how it ends."""
    return script("""
        torch.empty(64 * MIB)  # leaves 0
        torch.empty(40 * MIB).abandon()  # leaves 40
        torch.backward(6 * MIB)[0].abandon()  # leaves 6
        print("ready", flush=True)
        exec(sys.argv[1])
    """)


def rows_of(job):
    return [
        f"40 MiB .*{job.at('leaves 40')}",
        f"18 MiB .*{CACHED}",
        rf"\b6 MiB .*{job.at('leaves 6')}",
    ]


def test_the_summary_and_the_report_have_the_rows(job):
    job.profile("pass").says("Left at exit on GPU 0: 64 MiB$", *rows_of(job))
    gpupool("report", job.prefix).prints(*rows_of(job))


def test_a_killed_process_has_the_rows(job):
    result = job.profile("os.kill(os.getpid(), 9)", status=128 + signal.SIGKILL)
    result.says("Live at the end on GPU 0: 64 MiB$", *rows_of(job))
    job.assert_marks()
    assert job.cached("left_bytes") == 18 * MIB


def test_top_has_the_rows(job, tmp_path, monkeypatch):
    def has_rows():
        screen = gpupool("top", "--once").out
        return all(matching(row, screen) for row in rows_of(job))

    (tmp_path / "card").touch()
    monkeypatch.setenv("SIM_CARD", str(tmp_path / "card"))
    with started(COMMAND, "profile", "-o", job.prefix, job.command, "time.sleep(600)") as running:
        running.await_output("ready")
        wait_until(has_rows)
        running.process.terminate()
        running.finish()


def test_top_keeps_a_job_that_adds_stacks_after_repeated_errors(script, tmp_path, monkeypatch):
    """Each new stack takes the place of the latest error, which moves on, while `top` reads."""
    job = script("""
        def at_line(number):
            return eval(compile("torch.empty(512)", "f", "eval").replace(co_firstlineno=number))
        kept = [at_line(number) for number in range(1, 2000)]
        for attempt in range(2):
            try:
                torch.empty(2000 * MIB)
            except torch.OutOfMemoryError:
                pass
        print("ready", flush=True)
        for number in range(2000, 10**6):
            at_line(number)
            time.sleep(0.0005)
    """)
    job.command[0] = interpreter("3.12")
    (tmp_path / "card").touch()
    monkeypatch.setenv("SIM_CARD", str(tmp_path / "card"))
    with started(COMMAND, "profile", "-o", job.prefix, job.command) as running:
        running.await_output("ready")
        wait_until(lambda: "script.py" in gpupool("top", "--once").out)
        for _ in range(8):
            gpupool("top", "--once").prints("script.py")
        running.process.terminate()
        running.finish()


def test_pprof_has_the_rows(job, tmp_path):
    needs("go")
    job.profile("pass")
    flags = ["-top", "-lines", "-sample_index=left_bytes"]
    stock("go", "tool", "pprof", flags, f"{job.prefix}.pb", HOME=tmp_path).prints(
        "of 64MB total", f" 40MB .*{job.at('leaves 40')}", "^ +18MB .*cached by PyTorch, unused"
    )


def test_the_pages_table_has_the_rows(job):
    from browsing import Page, start_browser

    job.profile("pass")
    with start_browser() as browser:
        page = Page(browser, job.prefix.with_suffix(".html"))
        page.choose_view("left_bytes")
        assert page.check_graph()
        page.choose_display("Table")
        rows = [" ".join(row) for row in page.table("Own", "Line")]
        page.check_quiet()
    assert all(matching(row, "\n".join(rows)) for row in rows_of(job)), rows
