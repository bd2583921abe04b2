"""gpupool top in a real terminal: tmux, with a socket of the test's own."""

import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

from programs import COMMAND, DRIVER_PATH, PROGRAMS, matching, needs, wait_until

KEYS = "^q quit"
NO_ANSWER = "^NVML does not answer"
WAIT_SECONDS = 120


class Terminal:
    """An interactive sh, whose folder has the files that the tests read."""

    def __init__(self, folder):
        self.folder = folder
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "24", "sh", "-i")
        self.modes_at_start = self.modes()

    def tmux(self, *words):
        # The socket's path is relative, since a whole one may be too long.
        return subprocess.run(
            ["tmux", "-u", "-S", "socket", *words],
            cwd=self.folder,
            env=os.environ | {"LD_LIBRARY_PATH": DRIVER_PATH, "LC_ALL": "C.UTF-8", "PS1": "$ "},
            check=True,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def result_of(self, command):
        path = self.folder / "result"
        path.unlink(missing_ok=True)
        self.press(f"{command} >partial; mv partial result", "Enter")
        wait_until(path.exists)
        return path.read_text().strip()

    def modes(self):
        return self.result_of("stty -g")

    def run(self, flags="", **variables):
        words = ["env", *(f"{name}={value}" for name, value in variables.items()), str(COMMAND)]
        script = f"echo $$ >id; exec {shlex.join(words)} top {flags}"
        (self.folder / "start").write_text(script)
        self.press("clear; sh start", "Enter")

    def start(self, flags="", **variables):
        self.run(flags, **variables)
        self.shows(KEYS)
        self.id = int((self.folder / "id").read_text())

    def text(self):
        return self.tmux("capture-pane", "-p")

    def selection(self):
        """The row in reverse video."""
        rows = matching(r"\x1b\[([0-9]+;)*7[;m]", self.tmux("capture-pane", "-p", "-e"))
        return re.sub(r"\x1b\[[0-9;]*m", "", "".join(rows))

    def awaits(self, condition):
        deadline = time.monotonic() + WAIT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.text()
            time.sleep(0.05)

    def shows(self, pattern):
        self.awaits(lambda: re.search(pattern, self.text(), re.MULTILINE))

    def selects(self, pattern):
        self.awaits(lambda: re.search(pattern, self.selection()))

    def resize(self, width, height):
        self.tmux("resize-window", "-x", str(width), "-y", str(height))

    def assert_restored(self, status):
        self.awaits(lambda: self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}") == "01\n")
        self.shows(r"\$$")
        assert self.result_of("echo $?") == str(status)
        assert self.modes() == self.modes_at_start


@pytest.fixture
def terminal(tmp_path):
    needs("tmux")
    terminal = Terminal(tmp_path)
    yield terminal
    terminal.tmux("kill-server")


def has_ended(process):
    try:
        return ") Z " in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return True


def test_jobs_come_change_and_go(terminal, job):
    terminal.start()
    one = job("hold('a', 4)")
    terminal.shows(rf"GPU 0.*\n +4 MiB .*process {one.id}")
    one.do("hold('a', 6)")
    terminal.shows(rf"GPU 0.*\n +10 MiB .*process {one.id}")
    one.end()
    terminal.shows("GPU 0.*\n.*GPU 1")


def test_a_line_expands_to_its_stack(terminal, job):
    job("hold('deep', 4, depth=50)")
    terminal.start()
    terminal.shows("GPU 0.*\n.*\n.*< deep")
    terminal.press("Down", "Down", "Enter")
    terminal.shows(
        r"\| allocate job.py:\d+\n.*\| deep .*\n.*\| descend job.py:\d+ \(51 frames\)\n.*\| hold "
    )
    terminal.press("j", "j")
    terminal.selects(r"\| deep")
    terminal.press("Left")
    terminal.shows("< deep.*\n.*GPU 1")
    terminal.selects("< deep")


def test_the_selection_stays_on_its_line(terminal, job):
    one = job("hold('a', 6); hold('b', 4); hold('c', 2)")
    terminal.start()
    terminal.shows("GPU 0.*\n.*\n.*\n.*< a .*\n.*< b ")
    terminal.press("Down", "Down", "Down", "Down")
    terminal.selects("< b ")
    one.do("[hold(f'f{n}', 10 + n) for n in range(5)]")
    terminal.shows("< f0 .*\n.*< b .*\n +8 MiB .* in 2 other lines")
    terminal.selects("< b ")
    terminal.press("Down", "Right")
    terminal.shows("in 3 other lines\n.*< a .*\n.*< b .*\n.*< c ")


def test_s_changes_the_order(terminal, job):
    job("hold('b', 600); hold('a', 300); leak('c')")
    terminal.start()
    for order, names in [("memory", "bac"), ("growth", "cba"), ("name", "abc"), ("memory", "bac")]:
        terminal.shows("".join(f".*< {name} .*\n" for name in names) + f"(.*\n)*.*sort: {order}")
        terminal.press("s")


def test_the_rows_scroll_in_any_size_of_window(terminal, job):
    job("hold('a', 6); hold('b', 4); hold('c', 2)")
    terminal.start()
    terminal.shows("GPU 0(.*\n){5}.*< c ")
    terminal.resize(60, 5)
    terminal.press(*["Down"] * 5)
    terminal.shows(r"\A +HELD.*\n.*< a .*\n.*< b .*\n.*< c .*\nq quit")
    terminal.resize(1, 1)
    terminal.press("NPage", "End", "Home")
    terminal.resize(40, 2)
    terminal.shows(r"\A.*GPU 0, 0% o>\n.*python3")
    terminal.resize(100, 24)
    terminal.shows(r"\A +HELD.*\n.*GPU 0(.*\n){22}q quit")


@pytest.mark.parametrize(("locale", "shown"), [("C.UTF-8", "é漢字"), ("C", r"\?{8}")])
def test_names_stay_in_their_row(terminal, job, locale, shown):
    job(r"hold('\x1b[2J\né' + '漢字' * 8, 4); hold('next', 2)")
    terminal.start(LC_ALL=locale)
    terminal.resize(57, 24)
    terminal.shows(rf"< \?\[2J\?{shown}.*>\n +2 MiB .*< next")


def test_without_a_job_it_says_how_to_start_one(terminal):
    terminal.start(LD_PRELOAD=PROGRAMS / "top/no_records.so")
    terminal.shows("^No profiled job is running. Start one with: gpupool profile")


@pytest.mark.parametrize(("key", "status"), [("q", 0), ("C-c", 130), (None, 143)])
def test_the_terminal_is_restored(terminal, key, status):
    terminal.start()
    if key:
        terminal.press(key)
    else:
        os.kill(terminal.id, signal.SIGTERM)
    terminal.assert_restored(status)


def test_it_can_be_suspended(terminal):
    terminal.start()
    terminal.press("C-z")
    terminal.assert_restored(128 + signal.SIGTSTP)
    terminal.press("fg", "Enter")
    terminal.shows(KEYS)
    terminal.press("s")
    terminal.shows("sort: growth")


def test_it_ends_with_its_terminal_even_if_it_ignores_the_signal(terminal):
    terminal.press("trap '' HUP", "Enter")
    terminal.start()
    terminal.tmux("new-window", "cat", ";", "kill-window", "-t", ":0")
    terminal.awaits(lambda: has_ended(terminal.id))


def test_the_keys_work_while_nvml_hangs(terminal, tmp_path):
    pause = tmp_path / "pause"
    terminal.start(SIM_NVML_PAUSES=pause)
    for is_paused in [False, True, False, True]:
        pause.touch() if is_paused else pause.unlink(missing_ok=True)
        terminal.shows(NO_ANSWER if is_paused else "GPU 0.*: Simulated")
        assert bool(matching("Simulated", terminal.text())) != is_paused
    terminal.press("s")
    terminal.shows("sort: growth")
    terminal.press("q")
    terminal.assert_restored(0)


def test_without_ncurses_only_once_works(terminal, tmp_path):
    (tmp_path / "libncursesw.so.6").touch()
    path = f"{tmp_path}:{DRIVER_PATH}"
    terminal.run(LD_LIBRARY_PATH=path)
    terminal.shows("^gpupool: top needs ncurses")
    terminal.assert_restored(1)
    terminal.run("--once", LD_LIBRARY_PATH=path, LD_PRELOAD=PROGRAMS / "top/no_records.so")
    terminal.shows("GPU 0.*: Simulated")
    terminal.assert_restored(0)


@pytest.mark.parametrize("name", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_be_drawn_on_is_refused(terminal, name):
    terminal.run(TERM=name)
    terminal.shows(f"top cannot draw on the terminal that TERM={name} names")
    terminal.assert_restored(1)
