"""How gpupool replay reads traces: its own, RMM's, and those that were edited or cut."""

import re

import pytest

from programs import FAILURE, SOURCES, gpupool

FOLDER = SOURCES / "tests/traces"
SAMPLE = (FOLDER / "version-1.csv").read_text()
# RMM 26.10 wrote it. It has a failed allocation and an empty one, which are no calls.
RMM = (FOLDER / "rmm.csv").read_text()
HEADER = "op,kind,id,bytes"


@pytest.fixture
def replay(trace):
    def run(text, **options):
        trace.write_bytes(text.encode())
        return gpupool("replay", trace, **options)

    return run


@pytest.fixture(params=sorted(path.name for path in FOLDER.glob("*.csv")))
def stored(request):
    return (FOLDER / request.param).read_text()


def edited(text, number, pattern, replacement):
    """Replaces the first match in the line of that number, which counts from 1."""
    lines = text.splitlines(keepends=True)
    lines[number - 1], count = re.subn(pattern, replacement, lines[number - 1], count=1)
    assert count == 1
    return "".join(lines)


def without_line(text, number):
    return edited(text, number, ".*\n", "")


def table_of(result):
    return [" ".join(line.split()) for line in result.out.splitlines()]


def test_the_first_version_is_still_read(replay):
    assert table_of(replay(SAMPLE)) == [
        "memory calls driver calls share stock peak MiB pool peak MiB",
        "device 0 5 2 40.00% 8.0 8.0",
        "device 1 1 1 100.00% 0.0 0.0",
        "pinned 2 1 50.00% 0.0 2.0",
    ]


def test_a_trace_from_the_middle_of_a_run_is_read(replay):
    result = replay(without_line(SAMPLE, 5))
    result.prints("^device 0 +3 ")
    result.says("ignoring 1 free of memory that it does not allocate, from line 7 on")


def test_time_that_runs_backwards_gets_one_warning(replay, trace):
    lines = SAMPLE.splitlines(keepends=True)
    by_op = lines[:2] + sorted(lines[2:], key=lambda line: line.split(",")[2])
    assert replay("".join(by_op)).count(":[0-9]+: time runs backwards") == 1
    assert gpupool("tune", trace).count("time runs backwards") == 1
    replay(edited(RMM, 3, "826442", "826000")).says(":3: time runs backwards")


def test_other_threads_midnight_and_odd_times_get_no_warning(replay):
    assert replay(edited(edited(RMM, 3, "826442", "826000"), 3, "^651", "652")).err == ""
    assert replay(edited(RMM, 2, "15:05:01", "23:59:59").replace("15:05:01", "00:00:00")).err == ""
    text = SAMPLE
    for number, time in [(5, "soon"), (6, ""), (SAMPLE.count("\n"), "1.5E+11")]:
        text = edited(text, number, "^[0-9]*", time)
    assert replay(text).err == ""


@pytest.mark.parametrize("bypass, driver_calls", [(0, 3), (1, 1)])
def test_a_bypass_allocates_nothing_ahead(replay, bypass, driver_calls):
    """The library allocates nothing ahead during a capture, so a replay must not either."""
    text = f"{HEADER},bypass\nalloc,device,1,4194304,{bypass}\n"
    (row,) = table_of(replay(text, GPUPOOL_DEVICE_PREALLOC="4M:3"))[1:]
    assert row.startswith(f"device 0 1 {driver_calls} ")


@pytest.mark.parametrize("count, status", [(100, 0), (200_000, 1)])
def test_absurd_sizes_do_no_harm(replay, count, status):
    rows = "".join(f"alloc,device,{number},{2**47}\n" for number in range(1, count + 1))
    replay(f"{HEADER}\n{rows}alloc,device,0,1\n", GPUPOOL_DEVICE_SPLIT="on", status=status)


def test_rmms_log_is_read(replay):
    result = replay(RMM)
    assert result.err == ""
    assert "device 0 10 3 30.00% 10.0 14.0" in table_of(result)
    replay(without_line(RMM, 2)).says("ignoring 1 free of memory")
    replay(without_line(RMM, 4), status=FAILURE).says(":4: block 0x7f9054800000 is already")
    replay(edited(RMM, 3, "0x7f", "7f"), status=FAILURE).says(':3: Pointer "7f90.* is not')
    replay(edited(RMM, 3, "alloc", "re"), status=FAILURE).says(':3: Action "reate" is not')


def test_a_cut_anywhere_is_harmless(replay, stored):
    """A line cut at any byte gives the result of the rows before it, or of those and itself."""
    *earlier, line, _ = stored.splitlines(keepends=True)
    start = "".join(earlier)
    allowed = [replay(start).out, replay(start + line).out]
    for length in range(len(line)):
        assert replay(start + line[:length]).out in allowed


def test_a_row_that_looks_like_a_comment_is_not_lost_in_silence(replay):
    replay(edited(RMM, 2, "^[0-9]*", "#N/A")).says(":2: this row starts with #")


@pytest.mark.parametrize("tail", ["2,9,alloc,dev", "1,9,alloc,device", "2,9,al\0\0\0"], ids=ascii)
def test_a_crash_loses_only_the_last_line(replay, tail):
    whole = "id,bytes,op,kind\n1,9,alloc,device\n"
    result = replay(whole + tail)
    assert result.out == replay(whole).out
    result.says(":3: the last line is cut short")


# Each is a list of substitutions that a spreadsheet or an editor makes in every line.
SPREADSHEET_HABITS = [
    [("\n", "\r\n")],
    [("\n", "\r")],
    [(r"\A", "\ufeff")],
    [(r"\A", "My run\n")],
    [(r"\A(.*\n){3}", r"\g<0># gpupool trace of mine\n")],
    [(",", ";")],
    [(",", "\t")],
    [(",", "|")],
    [(",", ", ")],
    [("([^,\n]*)([,\n])", r'"\1"\2')],
    [("(.*)\n", r'"\1"\n')],
    [("\n", "\n,,\n")],
    [("\n", ",more\n")],
    [("^#.*", r"\g<0>,,,")],
    [("^[^#].*", r'\g<0>,"a, b"')],
    [("^(.*?)4194304", r"\g<1>4194304.0")],
    [("^(.*?)4194304", r"\g<1>4194304.00")],
    [("^(.*?)4194304", r"\g<1>4.194304E+06")],
    [("^(.*?)4194304", r'\1"4,194,304"')],
    [(",", ";"), ("^(.*?)4194304", r"\g<1>4194304,0")],
    [(",free,0x", ",deallocate,0x")],
]


def test_spreadsheets_change_nothing(replay, stored):
    expected = replay(stored).out
    for habit in SPREADSHEET_HABITS:
        text = stored
        for pattern, replacement in habit:
            text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
        assert replay(text).out == expected, habit
    replay(stored[:-20]).says("the last line is cut short")


BAD_TRACES = {
    "2: the trace is empty": [""],
    "1: a header with": ["alloc,device,1,1"],
    "1: .* of version 1, not 2": ["# gpupool trace 2"],
    "1: two columns are named id": [f"{HEADER},id"],
    "1: this is not UTF-8": ["o\0p\0"],
    "1: the line is longer": [",".join(map(str, range(1, 2001)))],
    r'3: op "\?x"': [f"{HEADER}\r\n\r", "\033x,device,1,1"],
    '2: op "new" is not': [HEADER, "new,device,1,1"],
    '2: kind "host" is not': [HEADER, "alloc,host,1,1"],
    r'2: bytes "1.5E\+09" may have been rounded': [HEADER, "alloc,device,1,1.5E+09"],
    '2: bytes "800.000" may have thousands or decimals': [HEADER, "alloc,device,1,800.000"],
    '3: bytes "512,000" .* both': [HEADER, 'alloc,device,1,"4096,000"', 'alloc,device,2,"512,000"'],
    '2: bytes "1.5" is not a whole': [HEADER, "alloc,device,1,1.5"],
    '2: bytes "-1" is not': [HEADER, "alloc,device,1,-1"],
    '2: device "64" is not': [f"{HEADER},device", "alloc,device,1,1,64"],
    "2: an allocation needs a size": [HEADER, "alloc,device,1,"],
    "2: a free needs an id": [HEADER, "free,device,,"],
    "2: the header has 4 fields, but this line has 3": [HEADER, "alloc,device,1"],
    "2: the header has 5 fields": [f"{HEADER},note", 'alloc,device,1,"800,000"'],
    "3: block 1 is already": [HEADER, "alloc,device,1,1", "alloc,pinned,1,1"],
}


@pytest.mark.parametrize("message", BAD_TRACES)
def test_bad_traces_are_explained(replay, trace, message):
    result = replay("".join(f"{line}\n" for line in BAD_TRACES[message]), status=FAILURE)
    result.says_only(f"^gpupool: {re.escape(str(trace))}:{message}")
    assert result.out == ""


def test_a_trace_that_cannot_be_read_is_explained(tmp_path):
    gpupool("replay", tmp_path / "missing", status=FAILURE).says("cannot read .*missing: No such")
    gpupool("replay", tmp_path, status=FAILURE).says("Is a directory")
    gpupool("replay", status=FAILURE).says("^Usage")
