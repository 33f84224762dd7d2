"""The behaviour diff: each thing that the code now does differently, with both forms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from ethogram_core import counted
from ethogram_core.masking import Masker
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.conditions import joined, negated
from ethogram_handbook.model.operations import Guard
from ethogram_handbook.model.trees import Unary
from ethogram_handbook.model.words import clip
from ethogram_handbook.review.behaviour.acts import Act, Cover, Version
from ethogram_handbook.review.behaviour.comparing import Comparison, Term
from ethogram_handbook.review.behaviour.extraction import drop_extractions
from ethogram_handbook.review.behaviour.matching import Matching, Pair
from ethogram_handbook.review.behaviour.order import swapped_acts, swapped_members
from ethogram_handbook.review.behaviour.remainder import Piece, remainder
from ethogram_handbook.review.behaviour.texts import differing_hunks, is_read_by_code, may_be_quoted
from ethogram_handbook.review.change import Edit, Hunk
from ethogram_handbook.source.paths import role_of

Kind = Literal[
    "guard", "limit", "decorator", "default", "exit", "order", "value", "text", "write", "call", "definition", "other"
]
Forms = tuple[str | None, str | None]
_KINDS: dict[str, Kind] = {"guard": "guard", "exit": "exit", "default": "default", "store": "write", "call": "call"}
_WEIGHTS = {
    "guard": 9,
    "limit": 9,
    "decorator": 8,
    "default": 8,
    "definition": 7,
    "exit": 6,
    "order": 6,
    "value": 6,
    "text": 5,
    "write": 4,
    "call": 4,
    "other": 2,
}
_SHORT, _LONGEST = 130, 240


@dataclass(frozen=True)
class Change:
    path: str
    symbol: str
    line: int
    """Where it is now. For what was removed, where that would be."""
    kind: Kind
    before: str | None
    after: str | None
    note: str = ""
    is_detail: bool = False
    """It is inside something that is itself new or gone."""

    @property
    def weight(self) -> int:
        """What is cut from a long list is what weighs least."""
        is_edit = self.before is not None and self.after is not None
        return _WEIGHTS[self.kind] + is_edit - 6 * (role_of(self.path) != "product")


def behaviour_changes(graph: Graph, edits: list[Edit], masker: Masker) -> list[Change]:
    edits = [edit for edit in edits if role_of(edit.path) != "test" and not edit.new.facts.problem]
    teller = _Teller({edit.path: edit for edit in edits}, masker)
    code = [edit for edit in edits if edit.old.facts.code or edit.new.facts.code or edit.new.language.grammar]
    matching, accounted = Matching(code), set[tuple[File, int]]()
    found = list(_in_code(matching, teller, accounted))
    found += (teller.remaining(*pieces) for pieces in remainder(code, matching, accounted))
    for edit in (edit for edit in edits if not edit.new.language.grammar):
        if edit not in code and is_read_by_code(graph, edit):
            found += teller.hunks(edit, edit.hunks, "text")
        else:
            found += teller.hunks(edit, differing_hunks(edit, accounted), "other")
    return sorted(dict.fromkeys(found), key=lambda change: (change.path, change.line))


def _in_code(matching: Matching, teller: "_Teller", accounted: set[tuple[File, int]]) -> Iterator[Change]:
    """It adds the lines that it has accounted for, as a change or as a refactoring."""
    comparisons = [Comparison(pair, matching.spelling(pair)) for pair in matching.pairs]
    whole = {version: list(version.acts) for version in (*matching.removed, *matching.added)}
    for acts in (*whole.values(), *(one.rewritten() for one in comparisons)):
        accounted.update((act.version.file, line) for act in acts for line in act.lines)
    emptied = drop_extractions(comparisons, whole, matching.spelling())
    for comparison in comparisons:
        yield from teller.differences(comparison)
    for comparison in (one for one in comparisons if one.pair.new.file.language.is_code):
        for old, new, lost, gained in comparison.uncoverings():
            accounted.update((act.version.file, one.line) for act, side in ((old, lost), (new, gained)) for one in side)
            yield teller.change(new.version, new.line, "guard", (_covered(old, lost), _covered(new, gained)))
        for first, second in swapped_acts(comparison.steady()):
            accounted.update((act.version.file, act.line) for act in (first, second))
            yield teller.swap(first.version, first.line, first.text, second.text)
        for member, other in swapped_members(comparison.pair, matching):
            yield teller.swap(comparison.pair.new, member.symbol.start, member.symbol.short, other.symbol.short)
    yield from map(teller.renaming, matching.unhooked())
    for version, acts in whole.items():
        if version not in emptied and (acts or not version.acts):
            yield from teller.whole(version, acts, is_new=version in matching.added)


class _Teller:
    """Puts each difference into words."""

    def __init__(self, edits: dict[str, Edit], masker: Masker) -> None:
        self._edits, self._masker = edits, masker

    def differences(self, comparison: Comparison) -> Iterator[Change]:
        now, edits = comparison.pair.new, list(comparison.edits())
        alone = [act for old, new in edits if not (old and new) for act in (old, new) if act]
        shown_by_guards = {act.version.outcome(act.source) for act in alone if isinstance(act.source, Guard)}
        for old, new in edits:
            if old and new:
                note = comparison.direction(old, new)
                yield self.change(now, new.line, _kind(new, old), _both_forms(old, new), note)
            elif new and new not in shown_by_guards:
                yield self.change(now, new.line, _kind(new), (None, new.text))
            elif old and old not in shown_by_guards:
                yield self.change(now, self._line_now(old, now), _kind(old), (old.text, None))
        for shift in comparison.shifts():
            forms = _conditional(shift.old, shift.lost, shift.gained), _conditional(shift.new, shift.gained, shift.lost)
            yield self.change(now, shift.new.line, "guard", forms)

    def swap(self, at: Version, line: int, first: str, second: str) -> Change:
        first, second = (clip(self._masker.text(text), _SHORT // 2 - 4) for text in (first, second))
        return self.change(at, line, "order", (f"{second}, then {first}", f"{first}, then {second}"))

    def renaming(self, pair: Pair) -> Change:
        forms = pair.old.symbol.short, pair.new.symbol.short
        return self.change(pair.new, pair.new.symbol.start, "definition", forms, "renamed alone")

    def remaining(self, at: Version, old: Piece | None, new: Piece | None) -> Change:
        piece = new or old
        assert piece is not None
        is_here = piece.owner.file.path == at.file.path
        line = (
            new.lines[0] if new else self._edits[at.file.path].line_now(piece.lines[0]) if is_here else at.symbol.start
        )
        forms = old.text if old else None, new.text if new else None
        return self.change(at, line, "decorator" if piece.statement.is_rule else "other", forms)

    def whole(self, version: Version, acts: list[Act], *, is_new: bool) -> Iterator[Change]:
        """Of a function that is new or gone: what it is, its numbers, and the guards by which it leaves early."""
        symbol = version.symbol
        told: list[tuple[int, Kind, str]] = []
        if symbol.kind in ("function", "class") and (acts or symbol.kind == "class"):
            signature = f"({', '.join(map(str, symbol.parameters))})" if symbol.kind == "function" else ""
            told.append(
                (symbol.start, "definition", f"{symbol.short}{signature}" + f": {symbol.doc}" * bool(symbol.doc))
            )
        guards = ((act, version.outcome(act.source)) for act in acts if isinstance(act.source, Guard))
        exiting = {act for act, outcome in guards if outcome and outcome.kind == "exit"}
        for act in acts:
            if symbol.kind != "function" or act in exiting or _kind(act) == "limit" or act.kind == "default":
                told.append((act.line, _kind(act), act.text))
        edit = self._edits[version.file.path]
        is_inside = bool(symbol.parent) and (edit.old if is_new else edit.new).symbol(symbol.parent) is None
        for line, kind, text in told:
            is_detail = is_inside or (symbol.kind != "variable" and kind != "definition")
            forms = (None, text) if is_new else (text, None)
            if is_inside and not is_new:
                continue  # that its class is gone says it
            change = self.change(version, line if is_new else edit.line_now(line), kind, forms)
            yield replace(change, is_detail=is_detail)

    def hunks(self, edit: Edit, hunks: Iterable[Hunk], kind: Kind) -> Iterator[Change]:
        for hunk in hunks:
            sides = ((edit.old, hunk.went), (edit.new, hunk.came))
            was, now = (file.source(lines.start, lines.stop - 1) for file, lines in sides)
            if was.split() != now.split():
                is_quoted = kind == "text" or may_be_quoted(edit, hunk)
                old, new = (
                    self._masker.text(text) if is_quoted else text and f"({counted(len(text.splitlines()), 'line[s]')})"
                    for text in (was, now)
                )
                yield Change(edit.path, "", edit.line_now(hunk.went.start), kind, *_excerpts(old or None, new or None))

    def _line_now(self, act: Act, now: Version) -> int:
        line = self._edits[now.file.path].line_now(act.line) if act.version.file.path == now.file.path else 0
        return min(max(line, now.symbol.start), now.symbol.end)

    def change(self, at: Version, line: int, kind: Kind, forms: Forms, note: str = "") -> Change:
        return Change(at.file.path, at.symbol.name, line, kind, *_excerpts(*self._masker.hide(forms)), note)


def _kind(act: Act, earlier: Act | None = None) -> Kind:
    differing = set(earlier.value) ^ set(act.value) if earlier and earlier.head == act.head else set(act.value)
    values = [token for token in differing if token[0] in "#'$@=" or token in ("True", "False", "None")]
    if act.kind in ("guard", "default"):
        return _KINDS[act.kind]
    if values and all(token[0] == "#" for token in values) and act.kind != "exit":
        is_counter = not earlier and act.version.symbol.kind == "function" and set(values) <= {"#0", "#1"}
        return "write" if is_counter else "limit"
    if act.is_decorator:
        return "decorator"
    if values and all(token[0] == "'" for token in values) and any(" " in token for token in values):
        return "text" if earlier or act.kind != "exit" else "exit"
    if act.kind == "store" and act.version.symbol.kind != "function":
        return "value"
    return _KINDS.get(act.kind) or ("call" if "call" in act.value else "write")


def _both_forms(old: Act, new: Act) -> Forms:
    """Where they read alike, the spaces or the numbers that they stand for are spelled out."""
    was, now = old.text, new.text
    if was != now and was.split() == now.split():
        return was.replace("  ", "␣␣"), now.replace("  ", "␣␣")
    if was == now:
        numbers = [[one[1:] for one in act.value if one[0] == "#"] for act in (old, new)]
        if numbers[0] != numbers[1]:
            return f"{was} ({', '.join(numbers[0])})", f"{now} ({', '.join(numbers[1])})"
    return was, now


def _conditional(act: Act, own: list[Term], others: list[Term]) -> str:
    """An act under the conditions that only its side has."""
    condition = joined("and", [term.node for term in own or others])
    if not own and isinstance(condition, Unary) and condition.operator == "not":
        condition = negated(condition)
    return f"{'if' if own else 'whether or not'} {act.version.file.facts.render(condition)}: {act.text}"


def _covered(act: Act, covers: list[Cover]) -> str:
    return ": ".join([*(cover.text for cover in covers), act.text])


def _excerpts(old: str | None, new: str | None) -> Forms:
    """Both forms on one line each. Of long ones, how they begin and the parts that differ."""
    if not (old and new) or max(len(old), len(new)) <= _SHORT:
        return old and clip(old, _SHORT), new and clip(new, _SHORT)
    sides = [[f"{word} " for word in form.replace("\\n", "\\n ").split()] for form in (old, new)]
    groups = list(SequenceMatcher(None, sides[0], sides[1], autojunk=len(sides[0]) > 2000).get_grouped_opcodes(3))
    shown = []
    for words, first, last in ((sides[0], 1, 2), (sides[1], 3, 4)):
        text, done = "", 0
        for start, end in [(0, 5), *((int(group[0][first]), int(group[-1][last])) for group in groups)]:
            start = done if start - done < 4 else start
            text += "…" * (start > done) + "".join(words[max(start, done) : end])
            done = max(done, end)
        shown.append(clip(text + "…" * (done < len(words)), _LONGEST))
    return shown[0], shown[1]
