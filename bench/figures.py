"""The figures of a run, and how one is written."""

from statistics import median

Results = dict[str, dict[str, list[float]]]  # by figure, and then by contender


def add(results: Results, contender: str, figures: dict[str, float]) -> None:
    for figure, value in figures.items():
        results.setdefault(figure, {}).setdefault(contender, []).append(value)


def number(value: float) -> str:
    """At least three significant digits, and no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{value:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def with_range(values: list[float]) -> str:
    spread = f" ({number(min(values))}–{number(max(values))})" if len(values) > 1 else ""
    return number(median(values)) + spread
