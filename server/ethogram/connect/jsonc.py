"""Edits one member of a JSON file, leaving every other character, comment and trailing comma where it is.

Comments are blanked out first. The standard decoder then says where each member begins and ends.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENTS = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
_LAST_COMMAS = re.compile(_STRING + r"|,(?=\s*[}\]])")
_BETWEEN = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    key: str
    start: int
    value: int
    end: int


def load(text: str) -> dict[str, Any]:
    """Raises ValueError, which names the line at fault."""
    strict = _strict(text)
    data = json.loads(strict) if strict.strip() else {}
    if not isinstance(data, dict):
        raise ValueError("it does not hold an object")
    return data


def put(text: str, path: Sequence[str], value: object) -> str:
    if not _blanked(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    strict = _strict(text)
    start = end = strict.index("{")
    for depth, key in enumerate(path):
        member = _find(strict, start, key)
        if member is None:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value}
            return _insert(text, start, key, value)
        start, end = member.value, member.end
    return text[:start] + _dump(text, value, _margin(text, start)) + text[end:]


def remove(text: str, path: Sequence[str]) -> str:
    strict, blanked = _strict(text), _blanked(text)
    start, value, end = 0, strict.find("{"), 0
    for key in path:
        member = _find(strict, value, key) if value >= 0 else None
        if member is None:
            return text
        _, start, value, end = member
    before, after = text[:start], text[end:]
    if following := re.match(r"\s*,", blanked[end:]):
        after = after[: following.end() - 1] + after[following.end() :]
    elif (preceding := blanked[:start].rstrip()).endswith(","):
        before = before[: len(preceding) - 1] + before[len(preceding) :]
    if before.rstrip(" \t").endswith("\n") and (rest_of_line := re.match(r"[ \t]*\r?\n", after)):
        return before.rstrip(" \t") + after[rest_of_line.end() :]
    return before + after


def comments(text: str) -> list[str]:
    return [found[0] for found in _COMMENTS.finditer(text) if not found[1]]


def _blanked(text: str) -> str:
    return _COMMENTS.sub(lambda found: found[1] or found[2] or re.sub(r"[^\n]", " ", found[0]), text)


def _strict(text: str) -> str:
    return _LAST_COMMAS.sub(lambda found: found[1] or " ", _blanked(text))


def _members(strict: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object that opens here, and where it closes."""

    def onward(at: int) -> int:
        return found.end() if (found := _BETWEEN.match(strict, at)) else at

    decode, members, at = json.JSONDecoder().raw_decode, [], onward(opening + 1)
    while strict[at] != "}":
        key, after_key = decode(strict, at)
        members.append(_Member(key, at, onward(after_key), decode(strict, onward(after_key))[1]))
        at = onward(members[-1].end)
    return members, at


def _find(strict: str, opening: int, key: str) -> _Member | None:
    """Of two with one name, clients read the last."""
    return {member.key: member for member in _members(strict, opening)[0]}.get(key)


def _insert(text: str, opening: int, key: str, value: object) -> str:
    members, closing = _members(_strict(text), opening)
    outer = _margin(text, opening)
    on_own_line = members and "\n" in text[opening : members[0].start]
    margin = _margin(text, members[0].start) if on_own_line else outer + _step(text)
    before, comma = text[:closing].rstrip(), ""
    if members and "," in _blanked(text)[members[-1].end : closing]:
        comma = ","
    elif members:
        before = f"{before[: members[-1].end]},{before[members[-1].end :]}"
    return f"{before}\n{margin}{json.dumps(key)}: {_dump(text, value, margin)}{comma}\n{outer}{text[closing:]}"


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    return found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "


def _dump(text: str, value: object, margin: str) -> str:
    return json.dumps(value, indent=_step(text)).replace("\n", f"\n{margin}")
