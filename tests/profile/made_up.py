"""Profiles that no program made, so that a test of the page knows every figure in advance."""

from itertools import zip_longest

from programs import MIB

SECOND = 10**9
# The intervals are of unequal length, and no instant is in the middle of its interval.
STARTS = [0, 1, 2, 4, 8]
INSTANTS = [0.25, 1.75, 3.5, 5, 9.5]
DURATION = 10
MEASURES = """peak_bytes peak_blocks allocations allocated_bytes short_lived nanoseconds left_bytes
    left_blocks copies copied_bytes copy_nanoseconds""".split()


def frame(name, line=None, source=None, library=None, file="/job/train.py"):
    place = {"file": file if line else None, "line": line, "module": None, "library": library}
    return place | {"name": name, "function": name, "python": not library, "source": source}


MAIN = frame("main", 40, "    run(model)")
LOAD = frame("load", 7, "    weights = torch.empty(n)")
STEP = frame("step", 13, "    out = model(batch)")
KEEP = frame("keep", 130, "    losses.append(loss)")
DESCEND = frame("descend", 21, "    return descend(depth - 1)")
EMPTY = frame("at::empty", library="PyTorch")
MALLOC = frame("c10::malloc", library="PyTorch")
PROXY = frame("proxy", library="NCCL")

# Each is a stack's frames, innermost first, and its MiB at each moment.
TRAINING = [
    ([MALLOC, EMPTY, LOAD, DESCEND, DESCEND, MAIN], [100, 100, 100, 100, 100]),
    ([MALLOC, EMPTY, STEP, MAIN], [0, 60, 200, 30]),
    ([MALLOC, EMPTY, STEP, DESCEND, MAIN], [0, 0, 40]),
    ([KEEP, STEP, MAIN], [0, 10, 20, 50, 80]),
    ([PROXY], [16, 16, 16, 16, 16]),
]


def memory_of(name, totals):
    moments = [
        {"start_nanoseconds": start * SECOND, "nanoseconds": int(instant * SECOND), "bytes": total}
        for start, instant, total in zip(STARTS, INSTANTS, totals, strict=True)
    ]
    curve = [totals[sum(start <= second for start in STARTS) - 1] for second in range(DURATION)]
    return {
        "name": name,
        "peak_bytes": max(totals),
        "peak_nanoseconds": moments[totals.index(max(totals))]["nanoseconds"],
        "besides": None,
        "step_nanoseconds": SECOND,
        "timeline": [{"kind": "device", "bytes": curve}],
        "moments": moments,
    }


def stack_of(indexes, history, peak):
    padded = history + [0] * len(STARTS)
    return dict.fromkeys(MEASURES, 0) | {
        "memory": 0,
        "kind": "device",
        "frames": indexes,
        "history": history,
        "peak_bytes": padded[peak],
        "peak_blocks": int(padded[peak] > 0),
        "allocations": len(history),
        "left_bytes": padded[len(STARTS) - 1],
    }


def made_up(stacks=TRAINING, gpu="GPU 0", **changes):
    frames = {id(frame): frame for frames, _ in stacks for frame in frames}
    indexes = {key: index for index, key in enumerate(frames)}
    histories = [[mebibytes * MIB for mebibytes in history] for _, history in stacks]
    totals = [sum(column) for column in zip_longest([0] * len(STARTS), *histories, fillvalue=0)]
    peak = totals.index(max(totals))
    return {
        "program": "python",
        "command": ["python", "train.py"],
        "host": "node7",
        "pid": 4242,
        "rank": None,
        "started": 1700000000,
        "ending": "exit",
        "nanoseconds": DURATION * SECOND,
        "short_lived_nanoseconds": SECOND // 10,
        "notes": [],
        "memories": [memory_of(gpu, totals)],
        "stacks": [
            stack_of([indexes[id(frame)] for frame in frames], history, peak)
            for (frames, _), history in zip(stacks, histories, strict=True)
        ],
        "copies": [],
        "frames": list(frames.values()),
        "growth": [],
        "failures": [],
        "others": [],
    } | changes


def rise(*stacks, sentence="keep train.py:130 rose by 80 MiB."):
    return {"memory": 0, "sentence": sentence, "stacks": stacks}


def failure(seconds, mebibytes, **changes):
    """The stacks hold these MiB in turn."""
    return {
        "memory": 0,
        "nanoseconds": int(seconds * SECOND),
        "sentence": "Out of memory: 2 GiB failed at step train.py:13.",
        "frames": [0, 1, 2],
        "holders": [{"stack": index, "bytes": n * MIB} for index, n in enumerate(mebibytes)],
        "cause": None,
        "facts": [],
    } | changes


def together(first, *others):
    return first | {"others": others}
