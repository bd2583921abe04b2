"""The chart in docs/performance.md."""

from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
from figures import Results, number
from page_tables import CALLS
from plan import MODES
from table_text import columns_of

PANELS = {
    "4 MiB pair": "Allocate and free 4 MiB",
    "8 threads": "4 MiB in each of 8 threads",
    "overlapping kernels": "With kernels that overlap",
}


def draw(results: Results, gpu: str, path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gpupool"})
    picture, panels = plt.subplots(1, len(PANELS), figsize=(10, 2.8), sharex=True, sharey=True)
    contenders = columns_of(CALLS, results)
    names = [
        f"gpupool, {name}" if name in MODES and name != "gpupool" else name for name in contenders
    ]
    colours = ["#1f6fb2" if name in MODES else "#999999" for name in contenders]
    for panel, (figure, title) in zip(panels, PANELS.items(), strict=True):
        times = [median(results[figure][name]) for name in contenders]
        panel.scatter(times, names, color=colours, zorder=2)
        for name, time in zip(names, times, strict=True):
            panel.annotate(
                number(time), (time, name), (7, 0), textcoords="offset points", va="center"
            )
        panel.set(title=title, xscale="log")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.grid(axis="y", color="#eeeeee")
    least, most = panels[0].get_xlim()
    panels[0].set_xlim(least, 5 * most)  # room for the last label
    panels[0].invert_yaxis()
    picture.supxlabel(f"Microseconds a pair, on a log scale; less is better. {gpu}.", size=10)
    picture.tight_layout()
    picture.savefig(path, metadata={"Date": None})
