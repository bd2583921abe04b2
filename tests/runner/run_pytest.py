"""run_pytest.py TOOLS FOLDER ARGUMENTS...: runs pytest for tests/run.

TOOLS is the last place to look for modules. FOLDER gets the file "outcomes", with one of these
lines for each test:

    passed
    skipped NAME: REASON
    failed FILE-WITH-DETAILS NAME
"""

import os
import sys
from pathlib import Path


class Recorder:
    def __init__(self, folder):
        self.folder, self.failures = folder, 0

    def record(self, line):
        with open(self.folder / "outcomes", "a", encoding="utf-8") as file:
            print(line, file=file)

    def record_failure(self, report):
        self.failures += 1
        details = f"{report.capstdout}{report.longreprtext}\n"
        (self.folder / f"{self.failures}.txt").write_text(details, "utf-8", "replace")
        self.record(f"failed {self.failures}.txt {report.nodeid}")

    def record_unless_passed(self, report):
        if report.failed:
            self.record_failure(report)
        elif report.skipped:
            self.record(f"skipped {report.nodeid}: {report.longrepr[2].removeprefix('Skipped: ')}")

    def pytest_collectreport(self, report):
        self.record_unless_passed(report)

    def pytest_runtest_logreport(self, report):
        if report.passed and report.when == "call":
            self.record("passed")
        self.record_unless_passed(report)


def main(tools, folder, *arguments):
    sys.path.append(tools)
    try:
        import pytest
    except ImportError:
        sys.exit(
            f"These tests need pytest. Install it with: {sys.executable} -m pip install pytest"
        )
    # Other packages' plugins would slow each start, and could change the outcome.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["--quiet", "--tb=short", f"--basetemp={folder}/scratch", *arguments]
    return pytest.main(options, plugins=[Recorder(Path(folder))])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
