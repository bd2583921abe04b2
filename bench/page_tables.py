"""Which figures docs/performance.md shows, and under which names."""

from dataclasses import dataclass, field
from enum import Enum

MILLISECONDS = 1000


class Style(Enum):
    RANGES = "Each cell is a median, with the range of the runs."
    SPEED_UP = "A third column has the first column's time over the second's."
    SLOW_DOWN = "A third column has the second column's time over the first's."
    ADDED = "Each cell is what it adds to the first column, which is not shown."


@dataclass
class Row:
    label: str
    figure: str
    unit: int = 1  # in microseconds
    # A column's contender in this row, if it is not the table's. None leaves the cell empty.
    instead: dict[str, str | None] = field(default_factory=dict)


@dataclass
class Table:
    subject: str
    columns: dict[str, str]  # the heading for each contender
    style: Style
    rows: list[Row]


# The build leaves RMM out if it cannot be fetched, and then the table does too.
OPTIONAL_CONTENDERS = {"RMM"}
BOTH = {"stock": "Stock", "gpupool": "gpupool"}

CALLS = Table(
    "Measurement",
    BOTH | {"defer": "Defer", "cudaMallocAsync": "`cudaMallocAsync`", "CUB": "CUB", "RMM": "RMM"},
    Style.RANGES,
    [
        Row("256 B pair", "256 B pair"),
        Row("4 MiB pair", "4 MiB pair"),
        Row("4 MiB pair, 99th percentile", "4 MiB pair, p99"),
        Row("1 GiB pair", "1 GiB pair"),
        Row("Random sizes", "random sizes"),
        Row("4 MiB pairs in 8 threads", "8 threads"),
        Row("The slowest pair in those threads", "8 threads, slowest"),
        Row("Overlapping kernels", "overlapping kernels"),
        Row("Overlapping kernels that read first", "overlapping kernels that read first"),
    ],
)

HOOKED = Table(
    "Call",
    BOTH,
    Style.SLOW_DOWN,
    [
        Row("Kernel launch", "kernel launch"),
        Row("Kernel launch, once pinned memory was freed", "kernel launch after a pinned free"),
        Row("Graph launch", "graph launch"),
        Row("Queuing a pinned 4 KiB upload", "queuing a pinned 4 KiB upload"),
        Row("Recording an event", "recording an event"),
        Row("Synchronising an idle stream", "synchronising an idle stream"),
        Row("Creating and destroying a stream", "creating and destroying a stream"),
        Row("Stream-ordered 4 KiB pair", "stream-ordered pair, default pool"),
        Row("The same, with a release threshold set", "stream-ordered pair, threshold set"),
        Row("The same, from a pool that the program made", "stream-ordered pair, created pool"),
        Row("The first in 16 threads", "stream-ordered pair in 16 threads, default pool"),
        Row(
            "Replacing one of 64 stream-ordered blocks", "stream-ordered mixed sizes, default pool"
        ),
        Row("`cuMemGetInfo`", "cuMemGetInfo"),
        Row("The same, beside 8 idle processes", "cuMemGetInfo beside 8 idle processes"),
        Row("The same, beside 8 that keep a cache", "cuMemGetInfo beside 8 caching processes"),
        Row("A refused allocation", "refused allocation"),
        Row("The same, beside 8 idle processes", "refused allocation beside 8 idle processes"),
        Row(
            "Registering 16 MiB beside 40,000 mappings", "registering 16 MiB beside 40,000 mappings"
        ),
        Row(
            "Registering 2 GiB of shared memory, ms",
            "registering 2 GiB of shared memory",
            MILLISECONDS,
        ),
        Row("`cuPointerGetAttributes`", "cuPointerGetAttributes"),
        Row("Creating, mapping and releasing virtual memory", "virtual pair with its mapping"),
        Row("`cuGetProcAddress`", "cuGetProcAddress"),
    ],
)

COPIES = Table(
    "Copy",
    BOTH | {"pinned": "Pinned memory"},
    Style.SPEED_UP,
    [
        *(
            Row(f"{size} {direction}", f"{size} {direction}")
            for size in ["4 MiB", "16 MiB", "256 MiB"]
            for direction in ["up", "down"]
        ),
        Row(
            "256 MiB down, into untouched pages",
            "256 MiB down, untouched",
            instead={"pinned": None},
        ),
    ],
)

REUSED: dict[str, str | None] = {"gpupool": "reuse"}
KINDS = Table(
    "Measurement",
    BOTH,
    Style.SPEED_UP,
    [
        Row("Stream-ordered 4 MiB: allocate, launch, free, synchronise", "stream-ordered step"),
        Row("4 MiB pinned pair", "4 MiB pinned pair"),
        Row("First pinned allocation of 2 GiB, ms", "first pinned 2 GiB", MILLISECONDS),
        Row("Registering 2 GiB of private memory, ms", "registering 2 GiB", MILLISECONDS),
        Row("Pair of a 1024×1024 array of floats †", "2D array pair", instead=REUSED),
        Row(
            "Managed 4 MiB: allocate, fill on the GPU, free †", "managed temporary", instead=REUSED
        ),
    ],
)

PROGRAMS = Table(
    "Program",
    BOTH | {"defer+split": "Defer and split", "own allocator": "Own allocator"},
    Style.SPEED_UP,
    [
        Row("PyTorch step, ms", "PyTorch step", MILLISECONDS),
        Row("CuPy loop", "CuPy loop"),
        Row("Thrust loop", "Thrust loop", instead={"own allocator": "no allocation"}),
    ],
)

STACKS = Table(
    "Measurement",
    {"stacks": "`GPUPOOL_STACKS=16`", "profile": "Profile", "trace": "Trace"},
    Style.RANGES,
    [Row("4 MiB pair in a call stack 32 frames deep", "deep 4 MiB pair")],
)

STEPS = Table(
    "Time added to a training step",
    {
        "own allocator": "",
        "profiled": "Profile",
        "Python history": "History of Python frames",
        "history": "Default history",
    },
    Style.ADDED,
    [
        Row("The PyTorch step above", "PyTorch step"),
        Row(
            "The same, with PyTorch's allocator off",
            "PyTorch step",
            instead={
                "own allocator": "gpupool",
                "profiled": "profiled, allocator off",
                "Python history": None,
                "history": None,
            },
        ),
    ],
)

# By the names in the page's markers. The tables of one name follow each other.
TABLES = {
    "calls": [CALLS],
    "hooked": [HOOKED],
    "copies": [COPIES],
    "kinds": [KINDS],
    "programs": [PROGRAMS],
    "profiles": [STACKS, STEPS],
}
