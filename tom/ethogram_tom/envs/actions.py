"""Which action a logged agent took. The rule reads the call alone, and never its result."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from ethogram_core.documents import Section
from ethogram_core.providers import ToolCall
from ethogram_tom.envs.calls import action_id

NO_CALL, OTHER = "no_call", "other_tool"
_READ = 400  # characters of an argument
# What a shell command may open with before it does anything: a change of folder, or a variable.
_PREAMBLE = re.compile(r"""\s*(?:cd\s+(?:"[^"]*"|'[^']*'|[^\s;&]+)\s*(?:&&|;|\n)|\w+=(?:"[^"]*"|'[^']*'|\S*)\s)""")


class Division(Section):
    """A tool's calls are told apart by the first words of one argument."""

    argument: str = Field(min_length=1, max_length=200)
    words: int = Field(default=1, ge=1, le=3)

    def opening(self, call: ToolCall) -> str:
        given = call.arguments.get(self.argument)
        text = (" ".join(map(str, given)) if isinstance(given, list) else "" if given is None else str(given))[:_READ]
        while preamble := _PREAMBLE.match(text):
            text = text[preamble.end() :]
        words = re.split(r"[;&|\n]", text.strip())[0].split()[: self.words]
        return " ".join([re.split(r"[/\\]", words[0])[-1], *words[1:]]) if words else ""


Divisions = dict[
    str, Annotated[Division, BeforeValidator(lambda given: {"argument": given} if isinstance(given, str) else given)]
]


def division_of(tool: str, divisions: Mapping[str, Division]) -> Division | None:
    return next((division for name, division in divisions.items() if name.lower() == tool.lower()), None)


def candidates(tool: str, opening: str | None) -> tuple[str, ...]:
    """A call's actions from the finest to the widest. `opening` is None for a tool that is not divided."""
    if opening is None:
        return action_id(tool), OTHER
    return action_id(f"{tool} {opening or 'other'}"), action_id(f"{tool} other"), OTHER


def action_of(calls: Sequence[ToolCall], divisions: Mapping[str, Division], offered: Collection[str]) -> str:
    """Of several calls in one reply, the first decides."""
    if not calls:
        return NO_CALL
    division = division_of(calls[0].name, divisions)
    finest_first = candidates(calls[0].name, division.opening(calls[0]) if division else None)
    return next((action for action in finest_first if action in offered), OTHER)
