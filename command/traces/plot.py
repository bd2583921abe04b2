"""plot.py FILE: draws the JSON that plot.c writes to its standard input."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

try:
    from matplotlib.axes import Axes
    from matplotlib.backend_bases import FigureCanvasBase
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    python = shlex.quote(sys.executable)
    sys.exit(f"gpupool: plot needs matplotlib ({python} -m pip install matplotlib): {error}")

Data = Any
BLUE, LIGHT_BLUE, ORANGE = "#1f6fb2", "#a9cbe8", "#e07b00"
UNITS = ["B", "KiB", "MiB", "GiB", "TiB"]


def unit_for(size: int) -> int:
    return min(max(size.bit_length() - 1, 0) // 10, len(UNITS) - 1)


def power_name(power: int) -> str:
    return f"{1 << power % 10} {UNITS[power // 10]}"


def draw_levels(panel: Axes, trace: Data, memory: Data) -> None:
    unit = unit_for(max(memory["replayed"] + memory["recorded"]))
    step = memory["step"] / (1e9 if trace["has_times"] else 1)
    times = [step * i for i in range(len(memory["in_use"]) + 1)]

    def levels(key: str) -> "list[float]":
        return [size / 1024**unit for size in memory[key] + memory[key][-1:]]

    panel.fill_between(times, levels("in_use"), step="post", color=LIGHT_BLUE, lw=0, label="in use")
    if trace["has_held"]:
        panel.step(times, levels("recorded"), where="post", color=BLUE, label="held, as recorded")
    style = "--" if trace["has_held"] else "-"
    panel.step(times, levels("replayed"), style, where="post", color=ORANGE, label="held, replayed")
    panel.set(title=f"{memory['name']}: memory", ylabel=UNITS[unit], xlim=(0, times[-1]))
    panel.set_xlabel("seconds" if trace["has_times"] else "events")
    panel.set_ylim(0, panel.get_ylim()[1] * 1.15)
    panel.legend(loc="upper left", ncol=3, frameon=False)


def draw_sizes(panel: Axes, memory: Data) -> None:
    hits, misses = memory["hits"], memory["misses"]
    used = [power for power in range(len(hits)) if hits[power] + misses[power]]
    powers = range(used[0], used[-1] + 1)
    panel.bar(powers, [misses[p] for p in powers], color=ORANGE, label="from the driver")
    panel.bar(
        powers,
        [hits[p] for p in powers],
        bottom=[misses[p] for p in powers],
        color=BLUE,
        label="from the cache",
    )
    ticks = powers[:: len(powers) // 6 + 1]
    panel.set(xticks=ticks, xticklabels=[power_name(p) for p in ticks])
    panel.set(title=f"{memory['name']}: requests, replayed", ylabel="allocations")
    panel.set(xlabel="size, up to", xlim=(powers[0] - 1, powers[-1] + 1))
    panel.set_ylim(0, max(hits[p] + misses[p] for p in powers) * 1.2)
    panel.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    panel.legend(loc="upper left", ncol=2, frameon=False)


def draw(trace: Data) -> Figure:
    memories = trace["memories"]
    figure = Figure(figsize=(11, 0.4 + 3 * len(memories)), constrained_layout=True)
    rows = figure.subplots(len(memories), 2, squeeze=False, gridspec_kw={"width_ratios": [3, 2]})
    for (left, right), memory in zip(rows, memories):  # noqa: B905 (needs Python 3.10)
        draw_levels(left, trace, memory)
        draw_sizes(right, memory)
    if trace["name"] != "-":
        figure.suptitle(trace["name"].replace("$", r"\$"))
    return figure


def main(path: str) -> None:
    kind = Path(path).suffix[1:].lower()
    if kind not in FigureCanvasBase.get_supported_filetypes():
        sys.exit(f"gpupool: cannot draw in {path}: name a .png, .svg or .pdf file")
    text = sys.stdin.buffer.read()
    if not text:
        sys.exit(1)  # plot.c has said why
    trace = json.loads(text)
    if not trace["memories"]:
        sys.exit(f"gpupool: {trace['name']} has no allocation, so there is nothing to draw")
    try:
        draw(trace).savefig(path, format=kind)
    except (OSError, RuntimeError) as error:
        sys.exit(f"gpupool: cannot write {path}: {getattr(error, 'strerror', None) or error}")


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except KeyboardInterrupt:
        sys.exit(1)
