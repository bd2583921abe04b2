"""A program that runs while a test watches it, in a process group of its own."""

import contextlib
import os
import signal
import subprocess
import tempfile

from programs import DRIVER_PATH, TIME_LIMIT_SECONDS, Result, read_back, wait_until, words_of


class Job:
    def __init__(self, command, out, err, variables):
        self.out, self.err = out, err
        # A shell leaves SIGINT ignored in what it starts in the background.
        self.process = subprocess.Popen(
            ["env", "--default-signal=INT", *words_of(command)],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
            env=os.environ | {"LD_LIBRARY_PATH": DRIVER_PATH} | variables,
        )
        self.pid = self.process.pid

    def await_output(self, text, count=1):
        def is_there():
            has_ended = self.process.poll() is not None
            found = os.pread(self.out.fileno(), 1 << 20, 0).decode().count(text) >= count
            assert found or not has_ended, read_back(self.err)
            return found

        wait_until(is_there)

    def finish(self):
        """The status is negative if a signal ended the process."""
        status = self.process.wait(TIME_LIMIT_SECONDS)
        return Result(status, read_back(self.out), read_back(self.err))


@contextlib.contextmanager
def started(*command, **variables):
    with tempfile.TemporaryFile("a+b") as out, tempfile.TemporaryFile("a+b") as err:
        job = Job(command, out, err, {name: str(value) for name, value in variables.items()})
        try:
            yield job
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
            job.process.wait()
