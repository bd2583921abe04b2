"""The versions of Python that tests run programs with."""

import shutil
import subprocess
from functools import cache

import pytest

from programs import BUILD


@cache
def interpreter(version):
    """.ci/run puts each into the build folder. One in PATH may be a wrapper that cannot start."""
    for path in (BUILD / f"pythons/{version}/bin/python{version}", f"python{version}"):
        if shutil.which(path) and subprocess.run([path, "--version"]).returncode == 0:
            return path
    pytest.skip(f"there is no python{version}")
