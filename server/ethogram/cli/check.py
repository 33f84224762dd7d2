"""`ethogram check` and `ethogram dismiss`."""

import json
import os
import sys
from pathlib import Path

import click

from ethogram.cli.options import Answer, json_option, limit_option, opened, read_request, repo_option, show
from ethogram_core import SEAL, write_outputs

_EVERYTHING = 10_000
_EXIT_STATUS = {"clear": 0, "missed": 1, "broken": 1, "incomplete": 2}

base_option = click.option("--base", help="Check everything since this branch or commit, not only uncommitted work.")
staged_option = click.option("--staged", is_flag=True, help="Check what is staged, and not the working tree.")


@click.command()
@click.argument("request", nargs=-1)
@base_option
@staged_option
@click.option("--all", "show_all", is_flag=True, help="Show the merely possible files too.")
@click.option(
    "--sarif",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Also write SARIF to this file; - prints only that.",
)
@limit_option
@repo_option
@json_option
def check(
    request: tuple[str, ...],
    base: str | None,
    staged: bool,
    show_all: bool,
    sarif: str | None,
    limit: int | None,
    repo: Path | None,
    as_json: bool,
) -> None:
    """Report what a change has broken or probably missed.

    Exits with 0 when nothing is likely missed, 1 when something is, and 2 when it cannot check.
    """
    if staged and not base:
        base = os.environ.get("PRE_COMMIT_FROM_REF")  # `pre-commit run --from-ref`, and hooks that run before a push
    words = read_request(request)
    with opened(repo) as handbook:
        answer = handbook.check_change(words, base=base, staged=staged, limit=limit)
        if sarif:
            _write_sarif(sarif, handbook.check_change(words, base=base, staged=staged, limit=_EVERYTHING))
    if not (show_all or as_json):
        answer["files"] = [file for file in answer["files"] if file["tier"] == "likely"]
    if sarif != "-":
        show(answer, as_json)
    if answer["total"] and not as_json and sarif != "-":
        options = "--staged " * staged + ("--base BASE " if base else "")
        click.echo(f'If a finding needs no change: ethogram dismiss ID {options}--reason "why"')
    sys.exit(_EXIT_STATUS[answer["verdict"]])


@click.command()
@click.argument("ids", nargs=-1, required=True)
@click.option("--reason", required=True, help="Why the finding needs no change.")
@click.option("--request", default="", help="The request that the check was given, if any.")
@base_option
@staged_option
@repo_option
def dismiss(ids: tuple[str, ...], reason: str, request: str, base: str | None, staged: bool, repo: Path | None) -> None:
    """Rule out findings of `check`, until a line that they cite changes."""
    with opened(repo) as handbook:
        answer = handbook.dismiss(ids, reason, request=request, base=base, staged=staged)
    click.echo(f"Dismissed {', '.join(answer['dismissed'])}. Commit {answer['saved']} with the change.")


def _write_sarif(target: str, answer: Answer) -> None:
    from ethogram.cli.sarif import sarif_log

    if target == "-":
        click.echo(json.dumps(sarif_log(answer), indent=2))
        return
    text = json.dumps({"properties": {"seal": SEAL}} | sarif_log(answer), indent=2)
    write_outputs({Path(target): f"{text}\n".encode()}, advice="Delete it, or give --sarif another file.")
