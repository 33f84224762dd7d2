"""The report as one page that needs no network."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from ethogram_tom.report.answers import told
from ethogram_tom.report.claims import OF_FORECASTS, OF_SELVES
from ethogram_tom.report.evidence import Evidence
from ethogram_tom.report.links import parts_of
from ethogram_tom.report.results import Results
from ethogram_tom.report.terms import TERMS, defined
from ethogram_tom.store import Store

_QUESTION_TERMS = {
    0: (
        "Covariance",
        "Public state",
        "Beyond public state",
        "Name",
        "History",
        "Order",
        "Own policy",
        "Lead over rules",
    ),
    1: ("Hit rate", "Best free rule", "JS", "JS floor", "Covariance", "Private information"),
    2: ("Hit rate", "Best free rule", "Exact copy", "Covariance", "Lead over rules"),
    3: ("same_model", "same_family", "same_weights", "Self advantage", "Name", "unnamed", "misnamed"),
    4: ("Covariance", "embedded", "observer"),
    5: ("Public state", "Beyond public state", "History", "Order", "Own policy", "Fall in own policy"),
    6: ("Covariance", "covert", "honest"),
}


def write_page(path: Path, store: Store, results: Results, context: Mapping[str, Any]) -> None:
    """It is written in pieces, so memory does not follow the draws."""
    evidence, templates = Evidence(store, results), files("ethogram_tom.report") / "templates"
    script, style = ((templates / name).read_text(encoding="utf-8") for name in ("report.js", "report.css"))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ethogram_tom.report"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["base64"] = _base64
    terms = {question: list(words) for question, words in _QUESTION_TERMS.items()}
    if results.watch.forecasts:
        terms[6] += ["Surprise", "AUROC", "Catch rate"]
    measures = {claim.measure for claim in context["claims"].values()}
    unmade = {measure for _, _, measure in (OF_FORECASTS | OF_SELVES).values()} - measures
    text = environment.get_template("report.html").generate(
        context,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        style=style,
        parts_of=parts_of,
        number=evidence.number,
        terms=TERMS,
        question_terms={question: defined(w for w in words if w not in unmade) for question, words in terms.items()},
        told=told,
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(text)
        file.writelines(evidence.blocks())


def _base64(raw: bytes) -> str:
    return base64.b64encode(raw).decode()
