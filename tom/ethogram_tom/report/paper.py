"""A draft of a paper. It states only what the data show."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jinja2

from ethogram_core import counted
from ethogram_tom.report import latex, monitoring
from ethogram_tom.report.answers import Answer, told
from ethogram_tom.report.results import Results
from ethogram_tom.store import Store

_PROMPT_CONDITIONS = ("target", "full", "projection")
_LONGEST_PROMPT = 6000  # characters; the report's page has all of every prompt


class Example(NamedTuple):
    title: str
    lines: list[str]


def paper(store: Store, results: Results, context: Mapping[str, Any]) -> str:
    environment = jinja2.Environment(
        *("<%", "%>", "<<", ">>", "<#", "#>"),
        finalize=latex.escape,
        loader=jinja2.PackageLoader("ethogram_tom.report"),
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    scripted = [name for name, member in results.experiment.roster.items() if member.scripted]
    text = environment.get_template("paper.tex").render(
        context,
        findings=_findings(context["answers"]) + monitoring.abstract(results.watch),
        examples=_examples(store, results),
        scripted=scripted,
        counted=counted,
        told=told,
        all_scripted=len(scripted) == len(results.experiment.roster),
    )
    return text.replace("%FALLBACKS\n", latex.declarations(text), 1)


def _findings(found: Sequence[Answer]) -> list[str]:
    """The abstract's results: the sizes that lead each answer, without the distances that follow the first two."""
    leads = (answer.headline.partition(". JS is ")[0].rstrip(".") + "." for answer in found if answer.headline)
    return [lead for lead in leads if "[" in lead]  # one with no interval is no finding


def _examples(store: Store, results: Results) -> list[Example]:
    """Stored prompts from the first snapshot of each environment."""
    found, first = [], {site.env: site for site in reversed(results.tallies.sites)}
    for env, site in sorted(first.items()):
        cells = store.design(results.experiment.id, site.id)
        system = ""
        for condition in _PROMPT_CONDITIONS:
            cell = next((cell for cell in cells if cell.condition == condition and cell.prompt), None)
            if cell is None or (prompt := store.prompt(cell.cell)) is None:
                continue
            if prompt.system != system:
                system = prompt.system
                found.append(Example(f"{env}: the system prompt", _lines(system)))
            message, stance = prompt.message(list(prompt.options)), f", {cell.stance}" * bool(cell.stance)
            found.append(Example(f"{env}: {condition}{stance}", _lines(message.prefix + message.text)))
    return found


def _lines(text: str) -> list[str]:
    if (extra := len(text) - _LONGEST_PROMPT) > 0:
        half = _LONGEST_PROMPT // 2
        text = f"{text[:half]}\n[{extra:,} characters are left out here]\n{text[-half:]}"
    return text.split("\n")
