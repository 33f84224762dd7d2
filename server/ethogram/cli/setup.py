"""`ethogram install` and `ethogram doctor`."""

import difflib
import json
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ethogram.cli.options import cap_option, json_option, repo_option, root_of

if TYPE_CHECKING:
    from ethogram.connect.config_file import ConfigFile
    from ethogram_core import Finding

_COLOURS = {"+": "green", "-": "red", "@": "cyan", "ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@click.argument("client", type=click.Choice(["claude", "codex", "cursor", "vscode"], case_sensitive=False))
@click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    show_default=True,
    help="For all your projects, or in this project's own config.",
)
@click.option("--tools", type=click.Choice(["all", "handbook", "tom"]), help="Serve one half only, or all again.")
@click.option("--hook/--no-hook", default=True, help="Add the hook that speaks after an edit, or leave it out.")
@click.option("--command", help="What the client runs in place of this installation, without `serve`.")
@click.option("--file", type=click.Path(dir_okay=False, path_type=Path), help="Edit this file instead, with no hook.")
@click.option("--undo", is_flag=True, help="Take the change back.")
@click.option("--dry-run", is_flag=True, help="Show the change, and stop.")
@click.option("--print", "only_print", is_flag=True, help="Print the entry, to add by hand.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@repo_option
def install(
    client: str,
    scope: str,
    tools: str | None,
    hook: bool,
    command: str | None,
    file: Path | None,
    undo: bool,
    dry_run: bool,
    only_print: bool,
    yes: bool,
    repo: Path | None,
) -> None:
    """Connect a client, by adding one entry to its config, and a hook.

    It shows the change and asks first. The rest of each file, and its comments, stay as they are.
    """
    from ethogram.connect import receipts
    from ethogram.connect.clients import CLIENTS, entry_for, hooks_file, own_command, user_file
    from ethogram.connect.config_file import ConfigFile
    from ethogram.connect.hooks_file import HooksFile, hooks_for
    from ethogram_handbook import Folder

    if repo and scope == "user":
        raise click.UsageError("--repo goes with --scope project. A user's entry serves whichever project is open.")
    known, root = CLIENTS[client], root_of(repo) if scope == "project" and not file else None
    path = file or (root / known.project_file if root else user_file(client))
    servers = ConfigFile(path, known.table, None) if only_print else ConfigFile.read(path, known.table)
    hooks_path = None if file or only_print else hooks_file(client, root)
    files = [servers]
    if hooks_path and (found := HooksFile.read(hooks_path, "hooks")).is_involved(adding=hook and not undo):
        files.append(found)
    if undo:
        wanted = list(map(receipts.undone, files))
    else:
        words = _words(command) if command else own_command()
        entry = entry_for(client, words, tools, servers.entry or {}, in_project=scope == "project")
        hooks = hooks_for(client, words) if hook and not {"tom", "--tools=tom"} & set(entry["args"]) else None
        wanted = [old.with_entry(entry if old is servers else hooks) for old in files]
    if only_print:
        click.echo(wanted[0].text, nl=False)
        return
    changes = [(old, new) for old, new in zip(files, wanted, strict=True) if new != old]
    if not changes:
        click.echo(f"Nothing to change: {path} {'has no entry to take back' if undo else 'already has this entry'}.")
        return
    for old, new in changes:
        _show_change(old, new)
    if dry_run:
        return
    if not yes and not _agreed():
        raise click.ClickException("Nothing was changed. Answer y, or pass --yes.")
    _apply(changes, undo)
    click.echo("Undone." if undo else f"Done. {known.next_step}\nTo take it back, run this again with --undo.")
    if not undo and tools != "tom" and (way_in := Folder(repo or Path.cwd()).way_in()):
        click.echo(way_in)


def _apply(changes: "list[tuple[ConfigFile, ConfigFile]]", undo: bool) -> None:
    from ethogram.connect import receipts
    from ethogram.connect.config_file import save

    for old, new in () if undo else changes:
        receipts.record(old, new)
    save(changes)
    for old, _ in changes if undo else ():
        receipts.forget(old)


def _words(command: str) -> list[str]:
    if Path(command).is_file():
        return [str(Path(command).absolute())]
    try:
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise click.BadParameter(f"{error}. Quote it as you would in a shell.", param_hint="--command") from error
    if not words:
        raise click.BadParameter("It is blank. Name a program, or leave it out.", param_hint="--command")
    return words


def _show_change(old: "ConfigFile", new: "ConfigFile") -> None:
    """With no lines of context, since those may hold other servers' keys."""
    verb = "Create" if old.raw is None else "Delete" if new.raw is None else "Change"
    click.secho(f"{verb} {old.path}:", bold=True)
    for line in list(difflib.unified_diff(old.text.splitlines(), new.text.splitlines(), n=0, lineterm=""))[2:]:
        click.secho(
            line if len(line) <= 300 else f"{line[0]}(a line of {len(line):,} characters)", fg=_COLOURS[line[0]]
        )


def _agreed() -> bool:
    try:
        return click.confirm("Go ahead?", default=True)
    except click.Abort:
        click.echo()
        return False


@click.command()
@click.option("--model", help="Instead, test this model from your config, with about ten calls.")
@cap_option
@repo_option
@json_option
def doctor(model: str | None, cap: float | None, repo: Path | None, as_json: bool) -> None:
    """Find out why a set-up does not work.

    It indexes the project, reads your config, and starts the server as each client would. Exits with 1 on a problem.
    """
    findings = []

    def report(finding: "Finding") -> None:
        findings.append(finding)
        if not as_json or finding.topic == "Cost":  # the cost is told before it is spent, in either form
            status = click.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
            click.echo(f"{status}{finding.topic:<13}{finding.text}", err=as_json)

    if model is not None:
        import asyncio

        from ethogram_core import examine_model, load_config

        asyncio.run(examine_model(model, load_config(), cap, report))
    elif cap is not None:
        raise click.UsageError("--cap goes with --model.")
    else:
        from ethogram.connect.doctor import examine

        for finding in examine(repo):
            report(finding)
    if as_json:
        click.echo(json.dumps({"findings": list(map(asdict, findings))}, indent=2))
    sys.exit(any(finding.status == "problem" for finding in findings))
