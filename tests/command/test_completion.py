"""Completion, by pressing Tab in real shells."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest

from programs import COMMAND, SOURCES, TIME_LIMIT_SECONDS, gpupool, needs

PACKAGE = "/usr/share/bash-completion/bash_completion"
BASH = ["bash", "--norc", "--noprofile"]
ZSH = ["zsh", "-f"]
COMPINIT = "bindkey -e; autoload -U compinit; compinit -u -D"
SHELLS = {
    "bash": (BASH, 'eval "$(gpupool completion bash)"'),
    "bash-completion": (BASH, f". {PACKAGE}"),
    "zsh": (ZSH, f'{COMPINIT}; eval "$(gpupool completion zsh)"'),
    "zsh-fpath": (ZSH, f"fpath+=~/functions; {COMPINIT}"),
}


class Shell:
    def __init__(self, command, home):
        self.terminal, inner = pty.openpty()
        path = f"{home}/bin:{COMMAND.absolute().parent}:{os.environ['PATH']}"
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=inner,
            stdout=inner,
            stderr=inner,
            cwd=home / "work",
            env={"HOME": home, "PATH": path, "TERM": "vt100", "PS1": "ready>", "INPUTRC": "/none"},
        )
        os.close(inner)
        self.read_until("ready>")

    def read_until(self, pattern):
        text = ""
        while not (found := re.search(pattern, text, re.DOTALL)):
            assert select.select([self.terminal], [], [], TIME_LIMIT_SECONDS)[0], text
            text += os.read(self.terminal, 4096).decode(errors="replace")
        return found

    def enter(self, keys):
        """Returns what the line prints. The quotes keep the echo from looking like its end."""
        os.write(self.terminal, f"{keys}; echo fin''ished\n".encode())
        return self.read_until("(.*)finished.*ready>")[1]

    def complete(self, line):
        """Presses Tab, and returns the words that the line then has."""
        output = self.enter(f"{line}\t\x01printf '\\074%s\\076' \x05")
        return re.findall("<([^<>]*)>", output.splitlines()[-1])


def furnish(home):
    for name in ("work/trace-1.csv", "work/my notes.txt", "work/local-app", "bin/some-solver"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).touch(0o644 if "." in name else 0o755)
    for script, name in [
        ("bash", ".local/share/bash-completion/completions/gpupool"),
        ("zsh", "functions/_gpupool"),
    ]:
        (home / name).parent.mkdir(parents=True)
        shutil.copy(SOURCES / f"command/completion.{script}", home / name)


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, tmp_path_factory):
    command, set_up = SHELLS[request.param]
    needs(command[0])
    if PACKAGE in set_up and not Path(PACKAGE).exists():
        pytest.skip("bash-completion is not installed")
    home = tmp_path_factory.mktemp("home")
    furnish(home)
    shell = Shell(command, home)
    shell.enter(set_up)
    yield shell
    shell.process.kill()
    shell.process.wait()
    os.close(shell.terminal)


def assert_completes(shell, cases):
    for line, word in cases.items():
        assert shell.complete(f"gpupool {line}")[-1] == word, line


def test_verbs_and_flags(shell):
    cases = {
        "che": "check",
        "--vers": "--version",
        "compare --ru": "--runs",
        "run --log=a:b --device-sp": "--device-split",
        "tune trace-1.csv --bud": "--budget",
        "run --js": "--json",
        "replay --js": "--js",
        "run -- app --js": "--js",
    }
    assert_completes(shell, cases)


def test_values_that_are_words(shell):
    cases = {
        "check --fill=p": "--fill=poison",
        "check --fill z": "zero",
        "run --pooling=of": "--pooling=off",
        "completion z": "zsh",
        "tune --budget tr": "tr",
    }
    assert_completes(shell, cases)


def test_files(shell):
    cases = {
        "replay tr": "trace-1.csv",
        "replay --device-split tr": "trace-1.csv",
        "replay trace-1.csv tr": "tr",
        "plot -o my": "my notes.txt",
        "run --trace=tr": "--trace=trace-1.csv",
        "run --trace tr": "trace-1.csv",
    }
    assert_completes(shell, cases)


def test_the_program_and_its_arguments(shell):
    cases = {
        "run -- some-sol": "some-solver",
        "check --fill=zero --pooling off some-sol": "some-solver",
        "compare -n 3 -- ./loc": "./local-app",
        "profile -o x -- some-solver tr": "trace-1.csv",
    }
    assert_completes(shell, cases)


def test_the_flags_are_those_of_the_help():
    for verb in re.findall(r"(?m)^  ([a-z]+) ", gpupool("--help").out):
        offered = re.findall("(?m)^(--[a-z-]+):.", gpupool("--complete", verb, "--").out)
        listed = re.findall("(?m)^  (?:-., )?(--[a-z-]+)", gpupool(verb, "--help-all").out)
        assert set(offered) - {"--help-all"} == {"--help", *listed}


def test_another_shell_is_refused():
    gpupool("completion", "fish", status=2).says(r"not one of bash\|zsh")
    gpupool("completion", status=2).says("completion needs a shell")
