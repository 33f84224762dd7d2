"""`ethogram write` and `ethogram verify`."""

import sys
from pathlib import Path

import click

from ethogram.cli.options import cap_option, json_option, opened, progress_bar, repo_option, show


@click.command()
@click.option("--model", required=True, help="The writer: a model's name in your config.")
@click.option("--reviewer", help="The model that reads the cited claims. Default: the same.")
@click.option("--stage", "stages", multiple=True, help="Write only this stage, or this folder of a large project.")
@click.option("--stale-only", is_flag=True, help="Rewrite outdated claims, and write nothing new.")
@click.option("--repairs", type=click.IntRange(0, 5), default=1, show_default=True, help="Rounds for rejected claims.")
@click.option(
    "--brief-size", type=click.IntRange(4000), default=48_000, show_default=True, help="Characters of code in a prompt."
)
@click.option(
    "--max-tokens", type=click.IntRange(16), default=12_000, show_default=True, help="The first limit on each reply."
)
@click.option("--dry-run", is_flag=True, help="Estimate the calls and the cost, and stop.")
@cap_option
@repo_option
@json_option
def write(
    model: str,
    reviewer: str | None,
    stages: tuple[str, ...],
    stale_only: bool,
    repairs: int,
    brief_size: int,
    max_tokens: int,
    dry_run: bool,
    cap: float | None,
    repo: Path | None,
    as_json: bool,
) -> None:
    """Have a model write what is unwritten or outdated in the handbook.

    Exits with 1 if anything is left. Running it again goes on from there.
    """
    with opened(repo) as handbook, progress_bar("Writing") as report:
        answer = handbook.write(
            model,
            reviewer,
            stages=stages,
            stale_only=stale_only,
            brief_size=brief_size,
            repairs=repairs,
            max_tokens=max_tokens,
            cap=cap,
            dry_run=dry_run,
            on_progress=report,
        )
    show(answer, as_json)
    sys.exit(1 if answer.get("failed") or answer.get("stopped") else 0)


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--allow-stale", is_flag=True, help="Do not fail for claims whose code has merely changed.")
@click.option("--strict", is_flag=True, help="Also fail for a unit that asks for review.")
@click.option("--accept", is_flag=True, help="First mark stale claims as current, having read them: IDS, or else all.")
@repo_option
@json_option
def verify(
    ids: tuple[str, ...], allow_stale: bool, strict: bool, accept: bool, repo: Path | None, as_json: bool
) -> None:
    """Check the written handbook against the code.

    Exits with 1 when a claim is stale or withdrawn, or a unit file is broken. A unit asks for review when its
    functions have gained exits or writes. IDS are the units and claims to --accept.
    """
    if ids and not accept:
        raise click.UsageError("IDS name what to accept. Add --accept, or leave them out.")
    with opened(repo) as handbook:
        answer = handbook.verify(accept=ids or accept)
    show(answer, as_json)
    is_doubtful = (answer["stale"] and not allow_stale) or (answer["review"] and strict)
    sys.exit(1 if answer["withdrawn"] or answer["broken"] or is_doubtful else 0)
