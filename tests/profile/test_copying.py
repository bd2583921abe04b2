"""The lines that copy, in a profile on either driver."""

import re
import sys
from pathlib import Path

from profiles import Profile
from programs import COPIER, KIB


def test_a_profile_has_the_lines_that_copy(profile, prefix):
    profile(COPIER, "forms").says(
        "Time in copies: ", r"s  upload of 16 MiB in 2 calls +forms copier.c:\d+ < main"
    )
    page = Profile(f"{prefix}.html")
    lines = Path("tests/reports/copier.c").read_text().splitlines()
    marked = {
        (number, found[1], int(found[2]) * KIB)
        for number, line in enumerate(lines, 1)
        if (found := re.search(r"/\* (\w+load) (\d+) \*/", line))
    }
    assert marked == {
        (page["frames"][stack["frames"][0]]["line"], stack["kind"], stack["copied_bytes"])
        for stack in page["copies"]
    }
    assert page.peaks_in_mib() == [("GPU 0", 8), ("Host", 4)]
    assert len(page["stacks"]) == page.total("allocations") == 2


def test_a_profile_has_the_python_line_that_copies(profile, tmp_path):
    script = tmp_path / "load.py"
    script.write_text(
        Path("tests/stacks/frameworks.py").read_text()
        + "block = ctypes.c_uint64()\n"
        + "driver.cuMemAlloc_v2(ctypes.byref(block), 4)\n"
        + "def send(): assert driver.cuMemcpyHtoD_v2(block, b'data', 4) == 0\n"
        + "send()\n"
    )
    profile(sys.executable, script).says(r"upload of 4 B in 1 call +send load.py:\d+ < <module>")
