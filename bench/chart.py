"""The chart in docs/performance.md."""

from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
from plan import MODES
from targets import Results

PANELS = {
    "4 MiB pair": "Allocate and free 4 MiB",
    "8 threads": "4 MiB in each of 8 threads",
    "overlapping kernels": "With kernels that overlap",
}


def draw(results: Results, gpu: str, path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gpupool"})
    picture, panels = plt.subplots(1, len(PANELS), figsize=(10, 3.4), sharey=True)
    for panel, (figure, title) in zip(panels, PANELS.items(), strict=True):
        names = [
            f"gpupool, {name}" if name in MODES and name != "gpupool" else name
            for name in results[figure]
        ]
        times = [median(values) for values in results[figure].values()]
        colours = ["#1f6fb2" if name in MODES else "#999999" for name in results[figure]]
        panel.scatter(times, names, color=colours, zorder=2)
        for name, time in zip(names, times, strict=True):
            panel.annotate(
                f"{time:.3g}", (time, name), (7, 0), textcoords="offset points", va="center"
            )
        panel.set(title=title, xscale="log", xlim=(0.1, 2000))
        panel.xaxis.set_major_formatter("{x:g}")
        panel.grid(axis="y", color="#eeeeee")
    panels[0].invert_yaxis()
    picture.supxlabel(f"Microseconds a pair, on a log scale; less is better. {gpu}.", size=10)
    picture.tight_layout()
    picture.savefig(path)
