#!/usr/bin/env python3
"""Runs jobs, and prints medians, spread, ratios and the targets.

With no job named, it runs those of docs/performance.md and then writes that page's tables.
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import median

import host
import plan
from figures import Results, number, with_range
from measure import Measurement
from saved_run import Run
from targets import judge

import page


def show(results: Results) -> None:
    for figure, contenders in results.items():
        print(figure)
        for contender, values in contenders.items():
            stock = contenders.get("stock")
            ratio = f"{number(median(stock) / median(values))}x" if stock and median(values) else ""
            print(f"    {contender:24} {with_range(values):36} {ratio:>8}".rstrip())


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("jobs", nargs="*", help=f"all, or any of {', '.join(plan.jobs(Path()))}")
    parser.add_argument("--runs", type=int, default=3, help="of a job; the slow jobs have fewer")
    parser.add_argument("--json", type=Path, help="where to keep the figures (BUILD/bench.json)")
    parser.add_argument("--docs", type=Path, default=page.DOCS, help="the folder of the page")
    parser.add_argument("--baseline", type=Path, help="another libgpupool.so, to time beside this")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = make_parser()
    arguments = parser.parse_intermixed_args()
    arguments.writes_page = arguments.jobs in ([], ["all"])
    if arguments.writes_page:
        others = plan.other_jobs(Path()) if arguments.jobs else {}
        arguments.jobs = [*plan.page_jobs(Path()), *others]
    if unknown := set(arguments.jobs) - set(plan.jobs(Path())):
        parser.error(f"there is no job {min(unknown)}; --help lists the jobs")
    if arguments.baseline and not arguments.baseline.is_file():
        parser.error(f"there is no file {arguments.baseline}")
    arguments.build = arguments.build.resolve()
    arguments.baseline = arguments.baseline and arguments.baseline.resolve()
    arguments.json = arguments.json or arguments.build / "bench.json"
    return arguments


def run_job(name: str, run: Run, arguments: argparse.Namespace) -> bool:
    """Returns whether no command failed."""
    job = plan.jobs(arguments.build)[name]
    if missing := job.missing_modules():
        print(f"{name}: skipped, as Python has no {missing[0]}")
        return True
    start = time.monotonic()
    measurement = Measurement(job, arguments.build, arguments.baseline)
    measurement.run(job.share_of(arguments.runs))
    run.add(name, job.share_of(arguments.runs), time.monotonic() - start, measurement.results)
    run.save(arguments.json)
    show(measurement.results)
    for failure in measurement.failures:
        print(f"{name}: FAILED: {failure}")
    print(f"{name} took {run.seconds[name]} s.\n", flush=True)
    return not measurement.failures


def main() -> int:
    arguments = parse_arguments()
    gpu = host.gpu_name(arguments.build)
    if not gpu or "simulated" in gpu:
        sys.exit("The benchmarks need a GPU, and none was found.")
    run = Run(host.describe(gpu, arguments.build))
    run.save(arguments.json)
    print(f"{gpu}. Microseconds: the median, the range, and the speed-up over stock.\n", flush=True)
    outcomes = [run_job(name, run, arguments) for name in arguments.jobs]
    print("Targets", *judge(run.results), sep="\n    ")
    print(f"\nThe figures are in {arguments.json}.", flush=True)
    if arguments.writes_page:
        page.write(run, arguments.docs)
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
