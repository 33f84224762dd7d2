"""What an agent is told after an edit. It states facts, since an order can be taken for an injection."""

from collections.abc import Sequence

from ethogram.hook.edits import Event, edits_in
from ethogram_handbook import Touched, claims_touched

MOST_CHARACTERS = 600
_MOST_PLACES = 240  # characters
_MORE = "\n{} more on these lines: get_unit_l3 of {}."
_LONGEST_UNIT = 60


def after_edit(event: Event) -> str:
    touched = _merged([claim for edit in edits_in(event) for claim in claims_touched(*edit)])
    if not touched:
        return ""
    from ethogram.hook.memory import Memory

    memory = Memory(f"{event.get('conversation_id') or event['session_id']} {event.get('agent_id', '')}")
    untold = [claim for claim in touched if not memory.knows(_key(claim))]
    if not untold:
        return ""
    memory.forget_the_past()
    lines, rest = _fitted(untold)
    told = [line for claim, line in zip(untold, lines, strict=False) if memory.learn(_key(claim))]
    return "\n".join(told) + rest if told else ""


def _key(claim: Touched) -> str:
    return f"{claim.unit} {claim.id}"


def _merged(claims: Sequence[Touched]) -> list[Touched]:
    """One patch may edit several of a claim's files. Places that were all edited together need no word."""
    merged: dict[str, Touched] = {}
    for claim in claims:
        first = merged.get(_key(claim), claim)
        merged[_key(claim)] = first._replace(elsewhere=tuple(ref for ref in first.elsewhere if ref in claim.elsewhere))
    wanted = (claim for claim in merged.values() if claim.field != "together" or claim.elsewhere)
    return sorted(wanted, key=lambda claim: claim.field != "together")


def _fitted(claims: Sequence[Touched]) -> tuple[list[str], str]:
    """A line for each of the first claims, and a count of the rest. Only the first line is ever cut."""

    def rest(shown: int) -> str:
        units = list(dict.fromkeys(claim.unit for claim in claims[shown:]))
        return _MORE.format(len(claims) - shown, _listed(units, _LONGEST_UNIT)) if units else ""

    lines = [_line(claims[0], MOST_CHARACTERS - len(rest(1)))]
    for claim in claims[1:]:
        line = _line(claim, 2 * MOST_CHARACTERS)
        if len("\n".join([*lines, line]) + rest(len(lines) + 1)) > MOST_CHARACTERS:
            break
        lines.append(line)
    return lines, rest(len(lines))


def _line(claim: Touched, room: int) -> str:
    from ethogram_core import masked

    unit = _cut(claim.unit, _LONGEST_UNIT)
    if claim.field == "together":
        opening = (
            f"Ethogram ({unit}): the edited lines must change together with {_listed(claim.elsewhere, _MOST_PLACES)}. "
        )
    else:
        opening = f"Ethogram ({unit}): the edited lines hold a permission rule. "
    return opening + _cut(" ".join(masked(claim.text).split()), room - len(opening))


def _listed(names: Sequence[str], room: int) -> str:
    shown = len(names)
    while shown > 1 and len(", ".join(names[:shown])) > room:
        shown -= 1
    return _cut(", ".join(names[:shown]), room) + (f" and {len(names) - shown} more" if names[shown:] else "")


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 3]}..."
