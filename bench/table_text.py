"""Turns a table's figures into Markdown."""

from statistics import median

from figures import Results, number, with_range
from page_tables import OPTIONAL_CONTENDERS, Row, Style, Table

RATIO_HEADINGS = {Style.SPEED_UP: ["Speed-up"], Style.SLOW_DOWN: ["Time over stock's"]}


def columns_of(table: Table, results: Results) -> list[str]:
    measured = {name for row in table.rows for name in results.get(row.figure, {})}
    return [name for name in table.columns if name in measured or name not in OPTIONAL_CONTENDERS]


def contenders_of(row: Row, columns: list[str]) -> list[str | None]:
    return [row.instead.get(column, column) for column in columns]


def missing_from(table: Table, results: Results) -> list[str]:
    return [
        f"{row.figure}: {contender}"
        for row in table.rows
        for contender in contenders_of(row, columns_of(table, results))
        if contender and not results.get(row.figure, {}).get(contender)
    ]


def cells_of(style: Style, times: list[list[float]]) -> list[str]:
    """A cell with no times is empty."""
    first, second = median(times[0]), median(times[1])
    if style is Style.ADDED:
        return [f"{median(runs) / first - 1:+.1%}" if runs else "" for runs in times[1:]]
    cells = [with_range(runs) if runs else "" for runs in times]
    if style is not Style.RANGES:
        cells.insert(2, f"{number(first / second if style is Style.SPEED_UP else second / first)}×")
    return cells


def headings_of(table: Table, columns: list[str]) -> list[str]:
    headings = [table.columns[name] for name in columns]
    if table.style is Style.ADDED:
        return headings[1:]
    return headings[:2] + RATIO_HEADINGS.get(table.style, []) + headings[2:]


def render(table: Table, results: Results) -> str:
    columns = columns_of(table, results)
    headings = [table.subject, *headings_of(table, columns)]
    lines = [headings, ["---"] * len(headings)]
    for row in table.rows:
        times = [
            [time / row.unit for time in results[row.figure][contender]] if contender else []
            for contender in contenders_of(row, columns)
        ]
        lines.append([row.label, *cells_of(table.style, times)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
