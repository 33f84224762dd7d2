"""A table of plain text cells, which the page, the LaTeX draft and the tools all show."""

import math
from dataclasses import dataclass

from ethogram_tom.report.terms import defined

INTERVALS = "Brackets are 95% intervals"
STARS = f"{INTERVALS}, and * marks a yes."


@dataclass(frozen=True)
class Table:
    question: int  # 0 for a table about the run itself
    caption: str
    columns: list[str]
    rows: list[list[str]]

    @property
    def terms(self) -> dict[str, str]:
        """The definitions of its headings, and of the conditions and relations in its cells."""
        cells = (cell for row in self.rows for cell in row[:3] if cell.islower())
        return defined([*self.columns[1:], *cells])


def p_value(p: float) -> str:
    return "n/a" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"
