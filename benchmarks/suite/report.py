"""Figures as Markdown: printed with their targets, or written into the manual without them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from benchmarks.processes import Cost

HEADINGS = ("Work", "Measured", "Must reach", "Aim", "Verdict")
COST_HEADINGS = ("Wall s", "CPU s", "Peak MB", "Processes")


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: str
    must: float | None = None
    aim: float | None = None
    more_is_better: bool = False

    def meets(self, bound: float | None) -> bool:
        return bound is None or (
            self.value >= bound if self.more_is_better else self.value <= bound
        )

    @property
    def verdict(self) -> str:
        if not self.meets(self.must):
            return "**missed**"
        if self.aim is None:
            return "" if self.must is None else "met"
        if self.meets(self.aim):
            return "aim met"
        return "short of the aim" if self.must is None else "met, short of the aim"

    @property
    def measured(self) -> str:
        decimals = 0 if isinstance(self.value, int) else (self.value < 10) + (self.value < 100)
        return f"{self.value:,.{decimals}f}{self.unit}"

    @property
    def line(self) -> str:
        """The figure's row in the manual."""
        return _line([self.work, self.measured])

    @property
    def cells_with_targets(self) -> list[str]:
        sign = "≥" if self.more_is_better else "≤"
        bounds = ["" if bound is None else f"{sign} {bound:g}" for bound in (self.must, self.aim)]
        return [self.work, self.measured, *bounds, self.verdict]


@dataclass
class Report:
    """What one row of the benchmark measured."""

    figures: list[Figure]
    details: str
    plot: str = field(default="", repr=False)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join([_line(headings), "|---" * len(headings) + "|", *map(_line, rows)])


def cost_cells(cost: Cost) -> list[str]:
    return [f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.megabytes:,.0f}", str(cost.processes)]


def summary(figures: Iterable[Figure]) -> str:
    return table(HEADINGS, (figure.cells_with_targets for figure in figures))


def rewritten(page: str, blocks: dict[str, str], figures: Iterable[Figure]) -> str:
    """Replaces the line of each figure, and what stands between <!-- NAME --> and <!-- end -->."""
    changes = [(rf"^\| {re.escape(figure.work)} \|.*$", figure.line) for figure in figures]
    changes += [
        (rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", f"\n{text}\n\n")
        for name, text in blocks.items()
    ]
    for place, text in changes:
        found = re.search(place, page, re.MULTILINE)
        if not found:
            raise SystemExit(f"The page has no place for this:\n{text}")
        page = page[: found.start()] + text + page[found.end() :]
    return page


def _line(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"
