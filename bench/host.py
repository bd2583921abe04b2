"""Describes the machine and the build that a run is of."""

import ctypes
import datetime
import os
import platform
import re
import subprocess
from pathlib import Path


def output_of(*command: str | Path) -> str:
    try:
        run = subprocess.run(command, capture_output=True, text=True)
    except OSError:
        return ""
    return "" if run.returncode else run.stdout.strip()


def find_in(path: str, pattern: str) -> str:
    try:
        match = re.search(pattern, Path(path).read_text(), re.MULTILINE)
    except OSError:
        return ""
    return match[1] if match else ""


def driver_version() -> str:
    query = ["nvidia-smi", "--id=0", "--query-gpu=driver_version", "--format=csv,noheader"]
    return find_in("/proc/driver/nvidia/version", r"^NVRM.*? (\d+\.[\d.]+) ") or output_of(*query)


def cuda_version() -> str:
    version = ctypes.c_int()
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except (OSError, AttributeError):
        return ""
    return f"{version.value // 1000}.{version.value % 1000 // 10}"


def gpu_name(build: Path) -> str:
    """Empty if there is no GPU."""
    return output_of(build / "bench/demo")


def describe(gpu: str, build: Path) -> dict[str, str]:
    facts = {
        "gpu": gpu,
        "driver": driver_version(),
        "cuda": cuda_version(),
        "cpu": find_in("/proc/cpuinfo", r"^model name\s*: (.+)") or platform.machine(),
        "cores": str(len(os.sched_getaffinity(0))),
        "kernel": re.sub(r"[^\d.].*", "", platform.release()),
        "gpupool": output_of(build / "gpupool", "--version").removeprefix("gpupool "),
        "date": datetime.date.today().isoformat(),
    }
    return {name: fact or "unknown" for name, fact in facts.items()}
