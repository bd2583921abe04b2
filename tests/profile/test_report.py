"""gpupool report, and the records that it reads."""

import gzip
import os
import shutil
import struct
from pathlib import Path

import pytest

from profiles import PLANTED, Profile
from programs import MIB, column, gpupool, pooled, steps

ALLOCATES = """import ctypes
cuda, context, block = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(1 << 20))
"""


@pytest.fixture
def record(profile, prefix):
    profile(steps("device:2M"))
    return Path(f"{prefix}.record")


def sealed(data):
    """The record with its length and checksum set, as docs/record.md defines them."""
    data = data[:12] + struct.pack("<IQ", len(data), 0) + data[24:]
    checksum = 0
    for (word,) in struct.iter_unpack("<Q", data):
        checksum = (checksum ^ word) * 0x9E3779B97F4A7C15 % 2**64
        checksum ^= checksum >> 32
    return data[:16] + struct.pack("<Q", checksum) + data[24:]


def test_a_record_gives_the_same_profile_again(profile, prefix, tmp_path):
    first = profile(PLANTED)
    (tmp_path / "moved").mkdir()
    again = gpupool("report", shutil.move(f"{prefix}.record", tmp_path / "moved/q.record"))
    assert " of planted (process " in again.out.splitlines()[0]
    assert "".join(f"gpupool: {line}\n" for line in again.out.splitlines()[1:]) in first.err
    assert Profile(tmp_path / "moved/q.html") == Profile(f"{prefix}.html")
    assert (tmp_path / "moved/q.pb").read_bytes() == Path(f"{prefix}.pb").read_bytes()


def test_the_output_may_be_a_prefix_a_page_or_a_folder(record, tmp_path):
    for output, page in [("a", "a"), ("b.html", "b"), ("", "gpupool-profile")]:
        gpupool("report", record, "-o", f"{tmp_path}/{output}")
        assert Profile(tmp_path / f"{page}.html").total("left_bytes") == 2 * MIB
    gpupool("report", "-o", tmp_path / "missing/a", record, status=1).says("cannot write .*a.html")


DAMAGE = {
    "it is empty": lambda data: b"",
    "it is not a profile's record": lambda data: b"<!doctype html>" + data,
    "it is cut short": lambda data: data[:-8],
    "it is cut short$": lambda data: data[:20],
    "its checksum is wrong": lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    "as if two files were joined": lambda data: data + data,
    "needs a newer gpupool": lambda data: data[:8] + b"\2" + data[9:],
    "its header is impossible": lambda data: data[:12] + b"\xf8\xff\xff\xff" + data[16:],
    "an entry has an impossible size": lambda data: sealed(data + struct.pack("<II", 2, 0)),
    "a frame is impossible": lambda data: sealed(data + struct.pack("<4IQ", 2, 24, 9999, 0, 0)),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_record_is_explained_and_nothing_is_replaced(record, message):
    page = record.with_suffix(".html").read_bytes()
    record.write_bytes(DAMAGE[message](record.read_bytes()))
    result = gpupool("report", record, status=1)
    result.says_only(f"^gpupool: cannot read .*p.record: .*{message}")
    assert (result.out, record.with_suffix(".html").read_bytes()) == ("", page)


def test_a_missing_record_and_a_folder_are_explained(tmp_path):
    gpupool("report", tmp_path / "none", status=1).says_only("cannot read .*none: No such file")
    gpupool("report", tmp_path, status=1).says_only("cannot read .*: Is a directory")


def test_an_entry_of_a_later_release_is_passed_over(record):
    record.write_bytes(sealed(record.read_bytes() + struct.pack("<IIQ", 99, 16, 7)))
    gpupool("report", record).prints("Left at exit on GPU 0: 2 MiB")


def test_a_failure_in_a_memory_that_has_no_samples_is_read(record):
    entry_type, gpu, sample = 5, 7, 1
    failure = struct.pack("<IIIHH4Q", entry_type, 48, 0, 0, gpu, 0, MIB, sample, MIB)
    record.write_bytes(sealed(record.read_bytes() + failure))
    gpupool("report", record).prints("out of memory: device 7")


def test_a_diff_gives_each_lines_change(profile, prefix, tmp_path):
    profile(steps("device:8M free device:2M pinned:1M"))
    gpupool("profile", "-o", tmp_path / "q", steps("device:4M device:2M virtual:2M"))
    result = gpupool("report", "--diff", prefix, tmp_path / "q.record")
    result.prints(
        r"^Live at the end on GPU 0: 2 MiB to 8 MiB \(\+6 MiB\)$",
        r"^ +\+4 MiB  device 0  allocate gpu.c:\d+ < add steps.c:\d+ \(2 MiB to 6 MiB\)$",
        r"^ +\+2 MiB  virtual 0  add_other .* \(0 B to 2 MiB\)$",
        r"^Live at the end on the host: 1 MiB to 0 B \(-1 MiB\)$",
        r"^At the peak on GPU 0: 8 MiB to 8 MiB \(no change\)$",
    )


def test_a_wrong_command_line_is_refused(record):
    gpupool("report", status=2).says("report needs a record")
    gpupool("report", "--diff", record, status=2).says("--diff takes two records, not 1")
    gpupool("report", "--diff", record, record, "-o", "x", status=2).says("takes no --output")
    gpupool("report", [record] * 65, status=2).says("at most 64 records")


def test_several_records_share_a_page_in_the_order_of_their_ranks(profile, tmp_path):
    for rank in (10, 2):
        profile(steps(f"device:{rank}M"), PMI_RANK=rank)
    records = [tmp_path / f"p.rank{rank}.record" for rank in (10, 2)]
    gpupool("report", "-o", tmp_path / "both", records).prints("rank 10", "rank 2")
    page = Profile(tmp_path / "both.html")
    assert column([page, *page["others"]], "rank") == [2, 10]


def test_the_latest_snapshots_are_kept(prefix, tmp_path):
    rounds = [["device:2M", "raise:40", f"await:{prefix}.snapshot{n}.record"] for n in range(1, 19)]
    pooled(steps(), *rounds, GPUPOOL_PROFILE=prefix, GPUPOOL_REPORT_SIGNAL=40)
    kept = {path.name for path in tmp_path.glob("p.snapshot*")}
    assert kept == {f"p.snapshot{number}.record" for number in range(3, 19)}
    result = gpupool("report", "--diff", f"{prefix}.snapshot3", f"{prefix}.snapshot5")
    result.prints("Live at the end on GPU 0: 6 MiB to 10 MiB")


def test_the_pprof_file_is_gzipped_utf8(profile, prefix, tmp_path):
    script = tmp_path / os.fsdecode(b"caf\xe9 \xe2\x82\xac.py")
    script.write_text(ALLOCATES)
    profile("python3", script)
    message = gzip.decompress(Path(f"{prefix}.pb").read_bytes())
    assert "caf\ufffd \u20ac.py".encode() in message and b"caf\xe9" not in message


def test_an_edited_source_lends_no_text(profile, prefix, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(ALLOCATES)
    profile("python3", script)
    assert ALLOCATES.splitlines()[-1] in column(Profile(f"{prefix}.html")["frames"], "source")
    script.write_text("\n" + ALLOCATES)
    gpupool("report", prefix)
    assert not any(column(Profile(f"{prefix}.html")["frames"], "source"))


def test_a_limit_on_files_stops_only_the_files(profile):
    result = profile(steps("file-limit:20000 device:2M sleep:300 free"))
    result.says("peaked at 2 MiB", r"cannot write the profile to .*p\.record: File too large")
    assert result.count(r"p\.record") == 1


def test_a_stored_record_of_version_1_opens_whole(prefix):
    stored = Path("tests/profile/records/version-1.record.gz").read_bytes()
    Path(f"{prefix}.record").write_bytes(gzip.decompress(stored))
    gpupool("report", prefix).prints(
        r"^Profile of 3.1 s of python3 \(process \d+, rank 3\), which ended without its exit",
        r"^Growing: obtain serve.py:6 < remember serve.py:9 kept rising by .*, to 30 MiB",
        r"^out of memory: device 0: cudaMalloc of 1 TiB at .* serve.py:16, with 94 MiB live$",
        r"^GPU 0 peaked at 200 MiB",
        r"^Live at the end on GPU 0: 94 MiB$",
        r"upload of 4 B in 1 call  <module> serve.py:12",
    )
    page = Profile(f"{prefix}.html")
    assert (page["host"], page["command"]) == ("node1", ["/usr/bin/python3", "serve.py"])
    assert (page.total("allocations"), page.total("short_lived")) == (32, 1)
    assert max(page["memories"][0]["timeline"][0]["bytes"]) == 200 * MIB


def test_a_stored_record_of_pytorch_has_its_post_mortem(prefix):
    stored = Path("tests/profile/records/pytorch.record.gz").read_bytes()
    Path(f"{prefix}.record").write_bytes(gzip.decompress(stored))
    gpupool("report", prefix).prints(
        r"^out of memory: device 0: a request of 200 MiB at <module> train.py:17",
        r"842 MiB  is kept by 18 MiB of tensors from pin train.py:6",
        r" 50 MiB  NCCL$",
        r"^Likeliest cause: fragmentation",
    )
