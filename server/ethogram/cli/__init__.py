"""The `ethogram` command. Each subcommand loads only when it is used, so none pays for another's imports."""

import io
import sys
from importlib import import_module

import click

from ethogram_core import EthogramError

COMMANDS = {
    "explain": "handbook:explain",
    "overview": "handbook:overview",
    "unit": "handbook:unit",
    "locate": "handbook:locate",
    "check": "check:check",
    "dismiss": "check:dismiss",
    "resolve": "handbook:resolve",
    "trace": "handbook:trace",
    "index": "handbook:index",
    "export": "export:export",
    "write": "writing:write",
    "verify": "writing:verify",
    "eval": "evaluate:evaluate",
    "tom": "tom:tom",
    "serve": "serve:serve",
    "install": "setup:install",
    "handbook-hook": "hook:handbook_hook",
    "doctor": "setup:doctor",
}


class Refused(click.ClickException):
    """Exit status 2, which leaves 1 to mean that a check ran and found something."""

    exit_code = 2


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except EthogramError as error:
            raise Refused(str(error)) from error


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ethogram")
def main() -> None:
    """A live behaviour handbook of a codebase, and a theory-of-mind lab for LLMs."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows code page cannot print every identifier
