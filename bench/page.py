#!/usr/bin/env python3
"""Writes the tables of docs/performance.md, and its chart, from the figures of one run."""

import argparse
import importlib.util
import re
import sys
import textwrap
from pathlib import Path

import plan
import saved_run
import table_text
from page_tables import TABLES
from saved_run import Run

DOCS = Path(__file__).parents[1] / "docs"


def describe_repeats(run: Run) -> str:
    repeats = {name: run.repeats[name] for name in plan.page_jobs(Path()) if name in run.repeats}
    most = max(repeats.values())
    fewer = [f"{count} of `{name}`" for name, count in repeats.items() if count < most]
    exceptions = f" (but {', '.join(fewer)})" if fewer else ""
    return f"{most} {'runs' if most > 1 else 'run'} of each job{exceptions}"


def describe(run: Run) -> str:
    sentence = (
        "The figures are of gpupool {gpupool} on one {gpu}, with driver {driver}, CUDA {cuda}, "
        "{cores} cores ({cpu}) and Linux {kernel}. They were measured on {date}, in {repeats}."
    ).format(repeats=describe_repeats(run), **run.host)
    return textwrap.fill(sentence, 100, break_on_hyphens=False)


def generated_parts(run: Run) -> dict[str, str]:
    every_table = [table for tables in TABLES.values() for table in tables]
    missing = [
        name for table in every_table for name in table_text.missing_from(table, run.results)
    ]
    if missing:
        sys.exit(
            "\n    ".join(["The page was not written. The run lacks:", *dict.fromkeys(missing)])
        )
    return {"host": describe(run)} | {
        name: "\n\n".join(table_text.render(table, run.results) for table in tables)
        for name, tables in TABLES.items()
    }


def fill(text: str, name: str, part: str) -> str:
    begin, end = f"<!-- make bench: {name} -->\n", "<!-- end -->\n"
    # Between its markers a part has no other marker, so a lost one cannot cost the text after it.
    found = re.search(f"{begin}((?:(?!<!--).)*){end}", text, re.DOTALL)
    if not found:
        sys.exit(f"The page was not written. It lacks the markers of {name}.")
    return f"{text[: found.start(1)]}{part}\n{text[found.end(1) :]}"


def write(run: Run, docs: Path) -> None:
    """Changes neither the page nor the chart unless it can write both."""
    path = docs / "performance.md"
    text = path.read_text(encoding="utf-8")
    for name, part in generated_parts(run).items():
        text = fill(text, name, part)
    if not importlib.util.find_spec("matplotlib"):
        sys.exit("The chart needs matplotlib. Give the figures to bench/page.py where that is.")
    import chart

    chart.draw(run.results, run.host["gpu"], docs / "speed.svg")
    path.write_text(text, encoding="utf-8")
    print(f"Wrote {path} and its chart.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="the figures, as bench/run.py keeps them")
    parser.add_argument("--docs", type=Path, default=DOCS, help="the folder of the page")
    arguments = parser.parse_args()
    try:
        run = saved_run.load(arguments.json)
    except (OSError, ValueError, TypeError) as error:
        parser.error(f"{arguments.json} is not a run's figures: {error}")
    write(run, arguments.docs)


if __name__ == "__main__":
    main()
