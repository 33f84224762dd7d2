"""A chart for print. It is laid out in inches, which is several times quicker than by constraints."""

import textwrap
from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ethogram_tom.report.charts import Grid
from ethogram_tom.report.claims import Claim

_WIDTH, _ROW, _ABOVE, _BELOW, _GAP, _CHARACTER = 6.5, 0.15, 0.42, 0.26, 0.1, 0.052
_LONGEST_LABEL = 40  # characters in a line
_NARROW = 0.9  # inches. A panel under this is headed by the short name of its size
MOST_ROWS = 48  # on one page
# Each verdict's marker, colour and filling.
_MARKS = {
    "yes": ("o", "#0b6aa2", "#0b6aa2"),
    "no": ("s", "#59616a", "#59616a"),
    "untestable": ("o", "#a86a00", "white"),
}


def pages(grids: list[Grid]) -> Iterator[list[Grid]]:
    """The grids together if they fit on a page, and otherwise a page of rows at a time."""
    if sum(len(grid.rows) for grid in grids) <= MOST_ROWS:
        yield grids
        return
    for grid in grids:
        yield from ([grid.only(grid.rows[at : at + MOST_ROWS])] for at in range(0, len(grid.rows), MOST_ROWS))


def forest(grids: list[Grid]) -> Figure:
    longest = max(len(of.label) for grid in grids for of in grid.rows)
    left = 0.15 + _CHARACTER * min(longest, _LONGEST_LABEL)
    row = _ROW * (1 + 0.6 * ((longest - 1) // _LONGEST_LABEL))
    heights = [row * (len(grid.rows) + 0.5) for grid in grids]
    total = sum(heights) + len(heights) * (_ABOVE + _BELOW) + 0.1
    figure, top = Figure((_WIDTH, total)), total
    for grid, height in zip(grids, heights, strict=True):
        top -= _ABOVE + height
        width = (_WIDTH - left) / len(grid.claims) - _GAP
        for place, claim in enumerate(grid.claims):
            x = left + place * (width + _GAP)
            panel = figure.add_axes((x / _WIDTH, top / total, width / _WIDTH, height / total))
            _draw(panel, grid, claim)
            title = claim.title if width > _NARROW else claim.measure
            panel.set_title(textwrap.fill(title, int(width / 0.05), break_long_words=False), fontsize=6.5, y=1)
            panel.xaxis.set_major_locator(MaxNLocator(max(2, int(width / 0.5)), steps=[1, 2, 5, 10]))
        for place, of in enumerate(grid.rows):
            y = (top + height - row * (place + 0.75)) / total
            label = textwrap.fill(of.label, _LONGEST_LABEL)
            figure.text((left - 0.08) / _WIDTH, y, label, ha="right", va="center", size=6.5)
        top -= _BELOW
    return figure


def _draw(panel: Axes, grid: Grid, claim: Claim) -> None:
    axis = grid.axes[claim.name]
    panel.axvspan(*axis.band, color="#e9ecef", linewidth=0)
    panel.axvline(0, color="#868e96", linewidth=0.6)
    for verdict, (marker, colour, filling) in _MARKS.items():
        chosen = {grid.rows.index(of): test.estimate for of, test in claim.tests.items() if test.verdict == verdict}
        rows, estimates = list(chosen), chosen.values()
        panel.hlines(rows, [each.low for each in estimates], [each.high for each in estimates], colour, linewidth=1)
        panel.plot([each.mean for each in estimates], rows, marker, color=colour, mfc=filling, markersize=3)
    panel.set(xlim=(axis.low, axis.high), ylim=(len(grid.rows) - 0.25, -0.75), yticks=[])
    panel.xaxis.set_major_formatter("{x:g}")
    panel.tick_params(labelsize=6)
    panel.spines["left"].set_visible(False)
