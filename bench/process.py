"""A contender's process, which is killed if it hangs."""

import subprocess
import tempfile
import threading
from contextlib import suppress

TIME_LIMIT_SECONDS = 120


class Process:
    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.errors = tempfile.TemporaryFile("w+", errors="replace")
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(
            command, env=environment, stdin=pipe, stdout=pipe, stderr=self.errors, text=True
        )
        assert self.child.stdin and self.child.stdout
        self.input, self.output = self.child.stdin, self.child.stdout
        # Popen's own time limit polls, which would add to the time of a short program.
        self.timer = threading.Timer(TIME_LIMIT_SECONDS, self.child.kill)
        self.timer.daemon = True
        self.timer.start()

    def ask(self) -> str:
        """Sends a line and returns the answer, which is empty if the process has ended."""
        with suppress(BrokenPipeError):
            print(file=self.input, flush=True)
        return self.output.readline()

    def close_input(self) -> None:
        with suppress(BrokenPipeError):
            self.input.close()

    def finish(self) -> str:
        """Waits for the end. Returns what went wrong, or nothing."""
        self.close_input()
        status = self.child.wait()
        self.timer.cancel()
        with self.errors, self.output:
            self.errors.seek(0)
            return f"status {status}\n{self.errors.read()[-1000:]}" if status else ""
