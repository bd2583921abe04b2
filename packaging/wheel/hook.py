"""Hatchling's build hook: runs make, and says where in the wheel each of its products goes."""

from __future__ import annotations

import importlib.metadata
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def environment_for_make() -> dict[str, str]:
    """Offers NVIDIA's package after CUDA_HOME, as an isolated build has no pip to fetch cuda.h."""
    environment = dict(os.environ)
    try:
        package = importlib.metadata.distribution("nvidia-cuda-runtime")
    except importlib.metadata.PackageNotFoundError:
        return environment
    environment["CUDA_PATH"] = str(package.locate_file("nvidia/cu13"))
    return environment


def run_make(sources: str, build: str) -> None:
    # A cluster's login node has many cores, and many users.
    jobs = min(len(os.sched_getaffinity(0)), 8)
    command = ["make", f"-j{jobs}", f"BUILD={build}", f"DEPS={build}/deps"]
    command += ["install", f"DESTDIR={build}", "PREFIX=/prefix"]
    try:
        subprocess.run(command, cwd=sources, env=environment_for_make(), check=True)
    except FileNotFoundError:
        sys.exit("Building gpupool needs GNU Make, which is not in PATH.")
    except subprocess.CalledProcessError:
        sys.exit("make could not build gpupool. The lines above give the cause.")


class MakeHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux":
            sys.exit("gpupool runs only on Linux.")
        # The checkout's own build folder may hold objects from another compiler.
        self.build = tempfile.TemporaryDirectory(prefix="gpupool-")
        build = self.build.name
        run_make(self.root, build)

        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-linux_{platform.machine()}"
        # The library goes beside the command, because pip's --target drops a wheel's lib folder.
        build_data["shared_scripts"] = {
            f"{build}/{name}": name for name in ("gpupool", "libgpupool.so")
        }
        # plot finds its Python through this script. The dot keeps it out of a shell's completion.
        build_data["shared_scripts"]["packaging/wheel/python.py"] = ".gpupool-python"
        # File by file, because bypass-selection leaves out whatever is in a folder.
        prefix = Path(build, "prefix")
        paths = [*prefix.glob("include/*"), *prefix.glob("share/**/*")]
        build_data["shared_data"] = {
            str(path): str(path.relative_to(prefix)) for path in paths if path.is_file()
        }

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.build.cleanup()
