"""Turns `check_change` into the answer that Claude Code expects from a Stop hook."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ethogram_core import EthogramError, counted

Answer = Mapping[str, Any]
_MOST_SITES = 5
_MOST_PATHS = 10
_MOST_IN_A_ROW = 2
_MOST_CONVERSATIONS = 200
_WHOLE_FILE = "*"


@dataclass
class _Conversation:
    told: set[tuple[str, str]] = field(default_factory=set)
    """Paths with their symbols. A finding's id would change with each edit, and so be told again."""
    stops_in_a_row: int = 0
    knows_it_is_incomplete: bool = False


class StopHook:
    """Speaks only of what is likely missed, and of each place once in a conversation."""

    def __init__(self) -> None:
        self._conversations: dict[str, _Conversation] = {}

    def answer(self, event: Answer, check: Callable[[], Answer]) -> Answer:
        conversation = self._conversation(str(event.get("session_id")))
        in_a_row, conversation.stops_in_a_row = conversation.stops_in_a_row, 0
        # The count guards a client that does not say when a hook has already prolonged the turn.
        if str(event.get("stop_hook_active")).lower() == "true" or in_a_row >= _MOST_IN_A_ROW:
            return {}
        try:
            answer = check()
        except EthogramError:  # outside git or in a conflict there is nothing to check, and the user knows why
            return {}
        sites = [
            (file["path"], site)
            for file in answer["files"]
            if file["tier"] == "likely"
            for site in file["sites"]
            if site["tier"] == "likely"
            if conversation.told.isdisjoint([(file["path"], site["symbol"]), (file["path"], _WHOLE_FILE)])
        ]
        known = {path for path, _ in conversation.told}
        only_named = [file["path"] for file in answer["files"] if not file["sites"] and file["path"] not in known]
        if sites or only_named:
            conversation.told.update((path, site["symbol"]) for path, site in sites)
            conversation.stops_in_a_row = in_a_row + 1
            conversation.told.update((path, _WHOLE_FILE) for path in only_named)
            return {"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": _reason(sites, only_named)}}
        if answer.get("verdict") == "incomplete" and not conversation.knows_it_is_incomplete:
            conversation.knows_it_is_incomplete = True
            first = answer["unchecked"][0]
            return {"systemMessage": f"Ethogram could not check the whole change. {first['path']}: {first['reason']}"}
        return {}

    def _conversation(self, id_: str) -> _Conversation:
        conversation = self._conversations[id_] = self._conversations.pop(id_, _Conversation())
        if len(self._conversations) > _MOST_CONVERSATIONS:
            del self._conversations[next(iter(self._conversations))]
        return conversation


def _reason(sites: list[tuple[str, Answer]], only_named: list[str]) -> str:
    lines = ["Ethogram: the uncommitted change has probably missed these places."]
    for path, site in sites[:_MOST_SITES]:
        changed = site["changed"]
        lines += (
            f"- {path}:{site['line']} {site['symbol']}: {site['why']}",
            f"  left: {site['code']}",
            f"  {'removed' if changed.get('removed') else 'changed'} at {changed['at']}: {changed['code']}",
        )
    if paths := list(dict.fromkeys([*(path for path, _ in sites[_MOST_SITES:]), *only_named])):
        others = f" and {counted(len(paths) - _MOST_PATHS, 'other file')}" if paths[_MOST_PATHS:] else ""
        lines.append(f"- Also in {', '.join(paths[:_MOST_PATHS])}{others}: check_change lists them.")
    lines.append(
        "Read each one, then fix it or say why it needs no change. If the change is the user's own and not part "
        "of your task, only tell them. This will not be repeated."
    )
    return "\n".join(lines)
