"""The answer of `get_writing_brief`, and its text."""

from collections.abc import Iterator
from itertools import groupby
from posixpath import basename, dirname, join, splitext
from typing import TypedDict, cast

from ethogram_handbook.present.claims import ClaimResult, claim_lines
from ethogram_handbook.present.coverage import CoverageResult, coverage_lines
from ethogram_handbook.present.result import notes, section


class Module(TypedDict):
    path: str
    lines: int
    used_by: int


class Outdated(TypedDict):
    id: str
    field: str
    text: str
    status: str
    reason: str
    evidence: list[str]


class ToReview(ClaimResult):
    unit: str
    field: str


class Brief(TypedDict, total=False):
    unit: str | None
    title: str
    summary: str
    covers: list[str]
    rules: str
    todo: list[str]
    remaining: int
    broken: list[str]
    # The outline
    entry_points: list[str]
    model_calls: list[str]
    settings: str
    docs: str
    behaviours: int
    """How many to outline."""
    modules: list[Module]
    functions: dict[str, str]
    units: list[str]
    coverage: CoverageResult
    # One behaviour
    written: list[str]
    rewrite: list[Outdated]
    review: list[str]
    overrides: list[str]
    values: list[str]
    together: list[str]
    source: dict[str, str]
    """The numbered lines of each file."""
    left_out: str
    # A review
    claims: list[ToReview]
    more: str
    next: str


_MANY_USERS = 10
_LISTS = {
    "broken": "Broken files",
    "entry_points": "Entry points",
    "model_calls": "Model calls",
    "units": "Units",
    "written": "Claims that stand",
    "review": "review",
    "overrides": "Overridden by",
    "values": "Values that the lines do not show",
    "together": "Candidates for `together`",
}


def text(brief: Brief) -> Iterator[str]:
    if "title" in brief:
        yield f"{brief['unit'] or 'Code'}: {brief['title']}. {brief.get('summary', '')}".rstrip()
    if brief.get("covers"):
        yield f"covers: {', '.join(brief['covers'])}"
    yield from section("rewrite", map(_outdated_line, brief.get("rewrite", ())))
    for path, lines in brief.get("source", {}).items():
        yield from ("", path, lines)
    if "left_out" in brief:
        yield from ("", f"left_out: {brief['left_out']}")
    for key, heading in _LISTS.items():
        yield from section(heading, (f"- {entry}" for entry in cast(dict[str, list[str]], brief).get(key, ())))
    yield from section("Settings", notes(brief, "settings"))
    yield from section("Documents", notes(brief, "docs"))
    yield from section(
        "Modules, as name lines, and /files that use it where many do", _module_lines(brief.get("modules", []))
    )
    functions = (f"{path}: {names}" for path, names in brief.get("functions", {}).items())
    yield from section("Functions, as name lines. A name after a dot is in the same class as the last", functions)
    for (unit, field), claims in groupby(brief.get("claims", ()), key=lambda claim: (claim["unit"], claim["field"])):
        yield from section(f"{unit} {field}", (line for claim in claims for line in claim_lines(claim)))
    yield ""
    if "behaviours" in brief:
        yield f"A project of this size needs {brief['behaviours']} behaviours."
    if "coverage" in brief:
        yield from coverage_lines(brief["coverage"])
    if brief.get("todo"):
        yield f"todo, {brief['remaining']} in all: {', '.join(brief['todo'])}"
    yield from notes(brief, "more", "rules", "next")


def _outdated_line(claim: Outdated) -> str:
    heading = f"{claim['id']} {claim['field']}, {claim['status']}"
    return f"- {heading}: {claim['text']} [{' '.join(claim['evidence'])}]\n  {claim['reason']}"


def _module_lines(modules: list[Module]) -> Iterator[str]:
    """A folder and a file's ending are named once."""

    def pattern(module: Module) -> str:
        return join(dirname(module["path"]), f"*{splitext(module['path'])[1]}")

    def named(module: Module) -> str:
        users = f"/{module['used_by']}" * (module["used_by"] >= _MANY_USERS)
        return f"{splitext(basename(module['path']))[0]} {module['lines']}{users}"

    for files, run in groupby(sorted(modules, key=pattern), pattern):
        yield f"{files}: {', '.join(map(named, run))}"
