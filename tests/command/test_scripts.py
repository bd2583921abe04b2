"""What the command says of a script that it cannot start."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from programs import gpupool

PYTHON = 'print("ran")\n'


@pytest.fixture(autouse=True)
def a_folder_with_python_in_path(plain_surroundings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")


def write(name, text, mode):
    Path(name).write_text(text)
    Path(name).chmod(mode)


@pytest.mark.parametrize(
    "verb, status", [("profile", 127), ("run", 127), ("check", 127), ("compare", 1)]
)
def test_each_verb_says_how_to_run_a_script(verb, status):
    write("script.py", PYTHON, 0o644)
    gpupool(verb, "script.py", status=status).says(f"gpupool {verb} -- python script.py$")


@pytest.mark.parametrize(
    "name, text, mode, status, cause",
    [
        ("./a b.py", PYTHON, 0o644, 126, "is not executable"),
        ("./a.py", PYTHON, 0o755, 126, "has no #! line"),
        ("a.py", PYTHON, 0o755, 127, "has no #! line"),
        ("a.py", f"#!/usr/bin/env python\n{PYTHON}", 0o755, 127, "is not in PATH"),
        ("./job", f"#!/usr/bin/env python\n{PYTHON}", 0o644, 126, "is not executable"),
        ("job.sh", "echo ran\n", 0o644, 127, "is not executable"),
        ("./job", f"#!{sys.executable}\r\n{PYTHON}", 0o755, 127, "carriage return"),
    ],
)
def test_the_example_works(name, text, mode, status, cause):
    write(name, text, mode)
    result = gpupool("run", name, status=status)
    result.says_only(cause)
    example = re.search("as in: gpupool (.*)", result.err)[1]
    assert gpupool(shlex.split(example)).out == "ran\n"


def test_a_script_in_path_is_named_by_its_path(tmp_path):
    write("bin/a.py", PYTHON, 0o755)
    gpupool("run", "a.py", status=126).says(f"-- python {tmp_path}/bin/a.py$")


def test_python3_is_named_where_there_is_no_python():
    write("a.py", PYTHON, 0o644)
    gpupool("run", "a.py", PATH="/nowhere", status=127).says("-- python3 a.py$")


def test_a_missing_interpreter_is_named():
    write("job", "#!/no/such/python\n", 0o755)
    gpupool("run", "./job", status=127).says("#! line names /no/such/python, which is missing")


def test_a_file_of_no_known_language_needs_chmod():
    write("job", "echo ran\n", 0o644)
    gpupool("run", "job", status=127).says(r"chmod \+x and put \./ before it")


@pytest.mark.parametrize("name", ["./job", "./job.sh"])
def test_a_shell_script_needs_no_first_line(name):
    write(name, "echo ran\n", 0o755)
    assert gpupool("run", name).out == "ran\n"
