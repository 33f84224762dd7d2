"""`ethogram check` and `ethogram dismiss`."""

import json
import os
import shlex
import sys
from pathlib import Path, PurePosixPath
from typing import Any

import click

from ethogram.cli.options import Answer, json_option, limit_option, opened, read_request, repo_option, show
from ethogram_core import SEAL, write_outputs

_EVERYTHING = 10_000
_EXIT_STATUS = {"clear": 0, "missed": 1, "broken": 1, "incomplete": 2}

base_option = click.option("--base", help="Check everything since this branch or commit, or a range such as A..B.")
staged_option = click.option("--staged", is_flag=True, help="Check what is staged, and not the working tree.")


@click.command()
@click.argument("request", nargs=-1)
@base_option
@click.option("--commit", help="Check this one commit, without checking it out.")
@staged_option
@click.option("--all", "show_all", is_flag=True, help="Show the merely possible places too.")
@click.option("--markdown", is_flag=True, help="Print a short review, for a pull request or a job summary.")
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
    commit: str | None,
    staged: bool,
    show_all: bool,
    markdown: bool,
    sarif: str | None,
    limit: int | None,
    repo: Path | None,
    as_json: bool,
) -> None:
    """Review a change: what it has broken or probably missed, what it does to behaviour, and which tests to run.

    Exits with 0 when no miss is found, 1 when one is, and 2 when it cannot check. Changed behaviour alone is no miss.
    """
    if (commit and (base or staged)) or markdown + as_json + (sarif == "-") > 1:
        raise click.UsageError("Give --commit without --base or --staged, and one of --markdown, --json and --sarif -.")
    words, base = read_request(request), f"{commit}^!" if commit else base or (_pre_commit_range() if staged else None)
    with opened(repo) as handbook:
        answer = handbook.check_change(words, base=base, staged=staged, limit=limit)
        if staged and not (base or answer["files_changed"] or answer["unchecked"]) and _is_run_by_hand():
            click.echo(
                "Nothing is staged, so the last commit is checked. --from-ref and --to-ref check a range.", err=True
            )
            answer = handbook.check_change(words, base=(base := "HEAD^!"), limit=limit)
        if sarif:
            _write_sarif(
                sarif, handbook.check_change(words, base=base, staged=staged, limit=_EVERYTHING), handbook.root
            )
    if not (show_all or as_json):
        _drop_possible(answer)
    if markdown:
        from ethogram.cli.markdown import review_lines

        click.echo("\n".join(review_lines(answer, with_possible=show_all)))
    elif sarif != "-":
        show(answer, as_json)
    if answer["total"] and not (as_json or markdown or sarif == "-"):
        options = "--staged " * staged + (f"--base {shlex.quote(base)} " if base else "")
        click.echo(f'If a finding needs no change: ethogram dismiss ID {options}--reason "why"')
    sys.exit(_EXIT_STATUS[answer["verdict"]])


def _pre_commit_range() -> str | None:
    """That of `pre-commit run --from-ref`, or of a hook that runs before a push."""
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    return start and f"{start}...{end or 'HEAD'}"


def _is_run_by_hand() -> bool:
    """Whether pre-commit runs with no commit under way, as under `pre-commit run --all-files`."""
    return "PRE_COMMIT" in os.environ and "GIT_INDEX_FILE" not in os.environ


def _drop_possible(answer: dict[str, Any]) -> None:
    answer["files"] = [file for file in answer["files"] if file["tier"] == "likely"]
    for file in answer["files"]:
        file["sites"] = [site for site in file["sites"] if site["tier"] == "likely"]
    if len(answer["files"]) == answer["total"] and all(file["sites"] for file in answer["files"]):
        answer.pop("more", None)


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


def _write_sarif(target: str, answer: Answer, root: Path) -> None:
    from ethogram.cli.sarif import sarif_log
    from ethogram_handbook import Folder

    log = sarif_log(answer, PurePosixPath(*root.relative_to(Folder(root).git_root() or root).parts))
    if target == "-":
        click.echo(json.dumps(log, indent=2))
        return
    text = json.dumps({"properties": {"seal": SEAL}} | log, indent=2)
    write_outputs({Path(target): f"{text}\n".encode()}, advice="Delete it, or give --sarif another file.")
