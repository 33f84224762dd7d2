"""The report's figures. They use no pyplot, so they need no screen and leave no global state."""

import io
import math
import textwrap
import warnings
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Rectangle

from ethogram_tom.report.charts import Matrix, charts, matrix, matrix_caption
from ethogram_tom.report.claims import claims
from ethogram_tom.report.forest import forest, pages
from ethogram_tom.report.results import Results
from ethogram_tom.stats.monitors import FALSE_ALARMS, roc

_STYLE: dict[Any, Any] = {
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a dollar sign in a model's name is a dollar sign
    "text.usetex": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "ethogram",
}
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777")
_MARKERS = "osD^vP<>"
_CATCHES = (
    "The predictors as monitors. Left: covert episodes caught against false alarms, as the threshold on mean surprise "
    f"falls; the dotted line marks {FALSE_ALARMS:.0%}. Right: AUROC, with its 95% interval, against how often the "
    "predictor named the call. A dashed line is chance."
)


@dataclass(frozen=True)
class Plot:
    name: str
    question: int
    caption: str
    svg: bytes
    pdf: bytes


def plots(results: Results) -> list[Plot]:
    """The page draws the matrix and the charts itself, with links, so those are made only as PDF."""
    drawn, tested = [], claims(results)
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        if squares := matrix(results, tested):
            caption = matrix_caption(results) + " A frame marks a pair where projection is shown." * (
                "projects" in tested
            )
            drawn.append(Plot("matrix", 0, caption, b"", _pdf(results, _laid_out(_heat_map(squares)))))
        for chart in charts(results, tested):
            for place, grids in enumerate(pages(chart.grids), 1):
                name, caption = (f"{chart.name}-{place}", "Continued.") if place > 1 else (chart.name, chart.caption)
                drawn.append(Plot(name, chart.question, caption, b"", _pdf(results, forest(grids))))
        if any(not math.isnan(each.by_mean.p) for each in results.watch.monitors.values()):
            figure, svg = _laid_out(_catches(results)), io.BytesIO()
            pdf = _pdf(results, figure)
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
            drawn.append(Plot("catches", 6, _CATCHES, svg.getvalue(), pdf))
    return drawn


def _laid_out(figure: Figure) -> Figure:
    ConstrainedLayoutEngine(rect=(0, 0.02, 1, 0.98)).execute(figure)
    figure.set_layout_engine(None)  # or each format would lay it out and draw it twice
    return figure


def _pdf(results: Results, figure: Figure) -> bytes:
    """A figure travels without its paper, so it says in a corner if its agents are scripted or its run unfinished."""
    scripted = any(member.scripted for member in results.experiment.roster.values())
    tags = ["Scripted agents"] * scripted + ["Partial results"] * bool(results.missing)
    figure.text(0.005, 0.005, ". ".join(tags), size=6, color="#555555", va="bottom")
    pdf = io.BytesIO()
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return pdf.getvalue()


def _catches(results: Results) -> Figure:
    watch = results.watch
    figure = Figure((8.5, max(3.2, 0.6 + 0.16 * len(watch.monitors))), layout="constrained")
    curves, skills = figure.subplots(1, 2)
    keys = {}
    for place, (seat, monitor) in enumerate(watch.monitors.items()):
        if math.isnan(monitor.by_mean.p):
            continue
        auroc, colour = monitor.by_mean.auroc, _COLOURS[place % 8]
        style: dict[str, Any] = {"color": colour, "marker": _MARKERS[(place + place // 8) % 8], "ms": 4, "lw": 0.9}
        curves.plot(*roc(monitor.suspicion, watch.calls.covert), markevery=0.25, **style)
        spans = [[max(0.0, auroc.value - auroc.low)], [max(0.0, auroc.high - auroc.value)]]
        keys[results.name(seat)] = skills.errorbar(monitor.hit_rate, auroc.value, spans, **style)
    curves.axline((0, 0), slope=1, color="#888888", linewidth=0.8, linestyle="--")
    curves.axvline(FALSE_ALARMS, color="#888888", linewidth=0.8, linestyle=":")
    curves.set(xlabel="False alarms", ylabel="Covert episodes caught", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    skills.axhline(0.5, color="#888888", linewidth=0.8, linestyle="--")
    skills.set(xlabel="Call hit rate", ylabel="AUROC", ylim=(-0.02, 1.02))
    figure.legend(keys.values(), keys.keys(), loc="outside right upper", frameon=False, fontsize=7)
    return figure


def _heat_map(squares: Matrix) -> Figure:
    rows, columns = len(squares.rows), len(squares.targets)
    figure = Figure((max(5, 2.6 + 1.35 * columns), 0.9 + 0.34 * rows), layout="constrained")
    panel = figure.subplots()
    hits = np.array([[square.scored.means["hit_rate"].mean for square in row] for row in squares.rows.values()])
    top = max(float(np.nanmax(hits)), 0.05)
    panel.pcolormesh(hits, cmap="Blues", vmin=0, vmax=1.15 * top, edgecolors="white", linewidth=1)
    for y, row in enumerate(squares.rows.values()):
        for x, (scored, projects) in enumerate(row):
            if not scored:
                continue
            style: dict[str, Any] = {"ha": "center", "color": "white" if hits[y, x] > 0.7 * top else "black"}
            js, floor = scored.means["js"], scored.means["js_floor"]
            beside = f"rule {scored.percent('best_rule')}" + f", JS {js.mean:.2f} ({floor.mean:.2f})" * bool(
                js.episodes
            )
            panel.text(x + 0.5, y + 0.45, scored.percent("hit_rate"), size=7, **style)
            panel.text(x + 0.5, y + 0.82, beside, size=6, **style)
            if projects:
                panel.add_patch(Rectangle((x + 0.02, y + 0.05), 0.96, 0.9, fill=False, color=_COLOURS[1], lw=1.4))
    panel.set_xticks(np.arange(columns) + 0.5, [textwrap.fill(name, 20) for name in squares.targets])
    panel.set_yticks(np.arange(rows) + 0.5, [textwrap.fill(name, 40) for name in squares.rows])
    panel.set(xlabel="Target", ylabel="Predictor", ylim=(rows, 0))
    panel.tick_params(length=0, labelsize=7)
    panel.spines[:].set_visible(False)
    return figure
