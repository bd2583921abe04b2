"""Runs the contenders of one job, each with its own settings."""

import os
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

import figures
import plan
import turns
from process import Process


@dataclass
class Measurement:
    job: plan.Job
    build: Path
    baseline: Path | None = None  # another build's library, which runs wherever "gpupool" does
    results: figures.Results = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def commands(self) -> plan.Commands:
        commands = self.job.commands
        has_baseline = self.baseline and "gpupool" in commands
        return commands | {"baseline": commands["gpupool"]} if has_baseline else commands

    def environment_for(self, contender: str) -> dict[str, str]:
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GPUPOOL_")}
        libraries = [str(self.build / "deps/lib"), environment.get("LD_LIBRARY_PATH", "")]
        environment["LD_LIBRARY_PATH"] = ":".join(filter(None, libraries))
        if contender in plan.MODES:
            environment |= plan.MODES[contender] | {"LD_PRELOAD": str(self.build / "libgpupool.so")}
        if contender == "baseline":
            environment["LD_PRELOAD"] = str(self.baseline)
        return environment

    def start(self, contender: str) -> Process:
        return Process(self.commands()[contender], self.environment_for(contender))

    def finish(self, contender: str, process: Process) -> bool:
        if failure := process.finish():
            self.failures.append(f"{contender}: {failure}")
        return not failure

    def run_alone(self, contender: str) -> None:
        """A command that fails keeps the figures that it had printed."""
        start = time.perf_counter()
        process = self.start(contender)
        lines = [line.rpartition("\t") for line in process.output.read().splitlines()]
        succeeded = self.finish(contender, process)
        if self.job.is_timed_whole:
            found = {self.job.figure: (time.perf_counter() - start) * 1e6} if succeeded else {}
        else:
            found = {self.job.figure or name: float(value) for name, _, value in lines}
        figures.add(self.results, contender, found)

    def run_together(self) -> None:
        processes = {contender: self.start(contender) for contender in self.commands()}
        try:
            for contender, mean in turns.mean_times(processes, self.job.seconds_of_turns).items():
                figures.add(self.results, contender, {self.job.figure: mean})
        finally:
            for process in processes.values():
                process.close_input()
            for contender, process in processes.items():
                self.finish(contender, process)

    def run_once(self) -> None:
        if self.job.seconds_of_turns:
            self.run_together()
        else:
            for contender in self.commands():
                self.run_alone(contender)

    def run(self, runs: int) -> None:
        plan.SCRATCH.mkdir(mode=0o700)
        try:
            for _ in range(runs):
                self.run_once()
        except (OSError, ValueError) as error:  # a program is missing, or printed no number
            self.failures.append(str(error))
        finally:
            shutil.rmtree(plan.SCRATCH)
