"""Stored suppression files, on a program that leaks five blocks, three of them in make_table().

The files of the folder have the same three patterns, of which only the last matches.
"""

import shutil
from pathlib import Path

import pytest

from programs import FAULTS, MIB, columns, gpupool, pooled, read_json

STORED = Path(__file__).parent / "suppressions"
PLAIN = STORED / "utf-8.supp"


def assert_three_patterns(path, json_path, warnings=0):
    result = pooled(FAULTS / "leak", GPUPOOL_SUPPRESSIONS=path, GPUPOOL_JSON=json_path)
    assert result.count("GPUPOOL_SUPPRESSIONS") == warnings
    report = read_json(json_path)
    assert report["leaked"]["blocks"] == 2
    assert columns(report["suppressions"], "pattern", "blocks", "bytes") == [
        ("libvendor*.so", 0, 0),
        ("größe", 0, 0),
        ("^make_table$", 3, 6 * MIB),
    ]


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir()))
def test_a_file_is_read_whole(name, json_path):
    assert_three_patterns(STORED / name, json_path)


def test_a_file_may_have_1_mib(tmp_path, json_path):
    (tmp_path / "large").write_bytes((b"#\n" * MIB + PLAIN.read_bytes())[-MIB:])
    assert_three_patterns(tmp_path / "large", json_path)


def test_other_lines_get_one_warning(tmp_path, json_path):
    (tmp_path / "mixed").write_bytes(b"race:main\nmain\n" + PLAIN.read_bytes())
    assert_three_patterns(tmp_path / "mixed", json_path, warnings=1)


@pytest.mark.parametrize(
    "patterns, hidden",
    [
        ("ke_tab", 3),
        ("^m*_*le$", 3),
        ("^main$", 5),
        ("faults/leak.c", 5),
        ("faults/leak$", 5),
        ("^table make$ table*make Make_table make.table", 0),
    ],
)
def test_patterns_hide_blocks(report_of, tmp_path, patterns, hidden):
    (tmp_path / "patterns").write_text("".join(f"leak:{word}\n" for word in patterns.split()))
    report = report_of(FAULTS / "leak", GPUPOOL_SUPPRESSIONS=tmp_path / "patterns")
    assert report["leaked"]["blocks"] == 5 - hidden


def test_a_suppressed_library_passes_check(tmp_path):
    vendor = shutil.copy(FAULTS / "plugin.so", tmp_path / "libvendor2.so")
    program = [FAULTS / "host", "handleCreate", "stay", vendor]
    gpupool("check", "--", program, status=1)
    gpupool("check", f"--suppressions={PLAIN}", "--", program)
