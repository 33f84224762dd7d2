"""The commands that read the handbook."""

import sys
from pathlib import Path
from typing import Any

import click

from ethogram.cli.options import json_option, limit_option, offset_option, opened, read_request, repo_option, show


@click.command()
@click.argument("stage", required=False)
@click.option("--topic", help="List all the tools, prompts, settings, limits or state instead.")
@offset_option
@repo_option
@json_option
def overview(stage: str | None, topic: str | None, offset: int, repo: Path | None, as_json: bool) -> None:
    """Show an agent's parts, one request traced through the system, and its units."""
    with opened(repo) as handbook:
        answer = handbook.get_overview(stage, offset=offset, topic=topic)
    show(answer, as_json)


@click.command()
@click.argument("unit")
@click.option("--field", help="Show only this field, in full.")
@offset_option
@repo_option
@json_option
def unit(unit: str, field: str | None, offset: int, repo: Path | None, as_json: bool) -> None:
    """Show a unit's claims and evidence. UNIT is its id or a symbol in it."""
    with opened(repo) as handbook:
        answer = handbook.get_unit_l3(unit, field=field, offset=offset)
    show(answer, as_json)


names_option = click.option(
    "--name", "-n", "names", multiple=True, help="An identifier or fragment that you suspect. Repeat it."
)


@click.command()
@click.argument("question", nargs=-1, required=True)
@names_option
@repo_option
@json_option
def explain(question: tuple[str, ...], names: tuple[str, ...], repo: Path | None, as_json: bool) -> None:
    """Answer a question with the claims and the source that decide it. `-` reads it from standard input."""
    with opened(repo) as handbook:
        answer = handbook.explain_behaviour(read_request(question), names=names)
    show(answer, as_json)


@click.command()
@click.argument("request", nargs=-1, required=True)
@names_option
@click.option("--like", help="An existing field, member or option that the new one should follow.")
@limit_option
@repo_option
@json_option
def locate(
    request: tuple[str, ...],
    names: tuple[str, ...],
    like: str | None,
    limit: int | None,
    repo: Path | None,
    as_json: bool,
) -> None:
    """Find every place that a change has to touch. `-` reads the request from standard input."""
    with opened(repo) as handbook:
        answer = handbook.find_change_sites(read_request(request), limit=limit, names=names, like=like)
    show(answer, as_json)


@click.command()
@click.argument("refs", nargs=-1, required=True)
@click.option("--characters", type=int, help="Room for the answer, from 10,000 to 60,000.")
@repo_option
@json_option
def resolve(refs: tuple[str, ...], characters: int | None, repo: Path | None, as_json: bool) -> None:
    """Print the source of each ref: path::symbol, path:10-24, or a name.

    Exits with 1 when a ref is missing or ambiguous.
    """
    with opened(repo) as handbook:
        answer = handbook.resolve_evidence(refs, characters=characters)
    show(answer, as_json)
    sys.exit(any(result["status"] != "resolved" for result in answer["results"]))


@click.command()
@click.argument("ref")
@click.argument(
    "relation",
    type=click.Choice(["uses", "flow", "callers", "callees", "readers", "writers", "overrides"]),
    required=False,
)
@limit_option
@offset_option
@repo_option
@json_option
def trace(ref: str, relation: Any, limit: int | None, offset: int, repo: Path | None, as_json: bool) -> None:
    """List what uses something, or follow its value with `flow`.

    With no relation, a function gives its callers and anything else its uses. For a flag, write `flag:--dry-run`.
    """
    with opened(repo) as handbook:
        answer = handbook.trace_symbol(ref, relation, limit=limit, offset=offset)
    show(answer, as_json)


@click.command()
@click.option(
    "--export", type=click.Path(dir_okay=False, path_type=Path), help="Also write the graph to a new SQLite file."
)
@repo_option
@json_option
def index(export: Path | None, repo: Path | None, as_json: bool) -> None:
    """Build the index now, and count what is in it. Other commands do this as they need to."""
    with opened(repo) as handbook:
        answer = handbook.index(export_to=export)
    show(answer, as_json)
