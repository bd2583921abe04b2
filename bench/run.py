#!/usr/bin/env python3
"""Runs the contenders of each job in turn, and prints medians, spread, ratios and the targets."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import plan
from targets import Results, judge


def environment_for(contender: str, build: Path, baseline: Path | None) -> dict[str, str]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GPUPOOL_")}
    libraries = [str(build / "deps/lib"), environment.get("LD_LIBRARY_PATH", "")]
    environment["LD_LIBRARY_PATH"] = ":".join(filter(None, libraries))
    if contender in plan.MODES:
        environment |= plan.MODES[contender] | {"LD_PRELOAD": str(build / "libgpupool.so")}
    if contender == "baseline":
        environment["LD_PRELOAD"] = str(baseline)
    return environment


def run_once(
    job: plan.Job, command: list[str], environment: dict[str, str]
) -> tuple[dict[str, float], str]:
    """Returns the figures and any error. A command that fails keeps the figures that it printed."""
    start = time.perf_counter()
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    elapsed = (time.perf_counter() - start) * 1e6
    error = f"{command[0]} gave {run.returncode}\n{run.stderr[-1000:]}" if run.returncode else ""
    if job.is_timed_whole:
        return {} if error else {job.figure: elapsed}, error
    lines = (line.rpartition("\t") for line in run.stdout.splitlines())
    return {job.figure or name: float(value) for name, _, value in lines}, error


def measure(job: plan.Job, runs: int, build: Path, baseline: Path | None) -> tuple[Results, bool]:
    """Returns the figures, and whether no command failed."""
    results: Results = {}
    succeeded = True
    commands = dict(job.commands)
    if baseline and "gpupool" in commands:
        commands["baseline"] = commands["gpupool"]
    for _ in range(max(1, round(runs * job.weight))):
        for contender, command in commands.items():
            figures, error = run_once(job, command, environment_for(contender, build, baseline))
            for figure, value in figures.items():
                results.setdefault(figure, {}).setdefault(contender, []).append(value)
            if error:
                print(f"{contender}: FAILED: {error}")
                succeeded = False
    return results, succeeded


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def show(results: Results) -> None:
    for figure, contenders in results.items():
        print(figure)
        for contender, values in contenders.items():
            spread = f"({number(min(values))} to {number(max(values))})"
            stock = contenders.get("stock")
            ratio = f"{number(median(stock) / median(values))}x" if stock and median(values) else ""
            print(f"    {contender:18} {number(median(values)):>10} {spread:26} {ratio:>8}")
    sys.stdout.flush()


def parse_arguments() -> argparse.Namespace:
    names = [*plan.jobs(Path()), *plan.parts_of_jobs(Path())]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--json", type=Path, help="write every figure of every run here")
    parser.add_argument("--chart", type=Path, help="draw the calls job here; needs matplotlib")
    parser.add_argument("--baseline", type=Path, help="another libgpupool.so, to time beside this")
    arguments = parser.parse_intermixed_args()
    arguments.jobs = arguments.jobs or list(plan.jobs(Path()))
    if arguments.baseline and not arguments.baseline.is_file():
        parser.error(f"there is no file {arguments.baseline}")
    if unknown := set(arguments.jobs) - set(names):
        parser.error(f"there is no job {min(unknown)}; the jobs are {', '.join(names)}")
    if arguments.chart and "calls" not in arguments.jobs:
        parser.error("--chart needs the calls job")
    return arguments


def run_jobs(
    names: list[str], runs: int, build: Path, baseline: Path | None
) -> tuple[Results, bool]:
    """Returns the figures, and whether no job failed."""
    results: Results = {}
    succeeded = True
    for name in names:
        job = (plan.jobs(build) | plan.parts_of_jobs(build))[name]
        if missing := plan.missing_modules(job):
            print(f"{name}: skipped, as Python has no {missing[0]}")
            continue
        try:
            figures, is_whole = measure(job, runs, build, baseline)
        except OSError as error:
            print(f"{name}: FAILED: {error}")
            succeeded = False
        else:
            show(figures)
            results |= figures
            succeeded &= is_whole
    return results, succeeded


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    gpu = subprocess.run([build / "bench/demo"], capture_output=True, text=True).stdout.strip()
    if not gpu or "simulated" in gpu:
        sys.exit("The benchmarks need a GPU, and none was found.")
    print(f"{gpu}. Microseconds: the median, the range, and the speed-up over stock.\n")

    baseline = arguments.baseline and arguments.baseline.resolve()
    results, succeeded = run_jobs(arguments.jobs, arguments.runs, build, baseline)
    print("\nTargets", *judge(results), sep="\n    ")
    if arguments.json:
        arguments.json.write_text(json.dumps({"gpu": gpu, "results": results}))
    if arguments.chart and "4 MiB pair" in results:
        import chart

        chart.draw(results, gpu, arguments.chart)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
