"""Finds pinned code again after edits, moves and renames."""

import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice, permutations
from pathlib import Path

from ethogram_handbook.claims.pins.changes import Extent, Found, find, pinned_marks
from ethogram_handbook.claims.pins.code import Code, body_hash, text_hash
from ethogram_handbook.claims.pins.pin import Pin
from ethogram_handbook.claims.pins.pinning import RENAMABLE, callees, known_body
from ethogram_handbook.claims.pins.released.finding import find_released, has_hash
from ethogram_handbook.claims.pins.released.sections import section_pinned
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.claims.pins.wording import lost_match
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span, look_up
from ethogram_handbook.languages.tokens.stream import tokens_of
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.source.search import has_word

_DISTINCTIVE = 24  # tokens, with brackets. So many do not stand in another function by chance
_MOST_PAIRINGS = 30
_VARIABLE = re.compile(r"""(?<![\w."'])\w+(?![\w("'])""")  # in a fact, and no member, callee or string

Renames = dict[str, str]
"""Each old name, without its class or file, and the name that it has now."""


@dataclass(frozen=True)
class Followed:
    """A link as it is today. It has no span if its symbol is gone."""

    ref: str
    span: Span | None = None
    extent: Extent = Extent.NONE
    how: str = ""
    renames: Renames = field(default_factory=dict)

    @property
    def change(self) -> str:
        return f"in {self.ref}, {self.how}" if self.span else self.how


def find_in(root: Path, file: File, name: str, pin: Pin, text: str, renames: Mapping[str, str] | None = None) -> Found:
    """The lines of a symbol that the claim with this text cites. It needs only that one file."""
    old_names = {new: old for old, new in (renames or {}).items()}
    if pin.released:
        return find_released(root, file, name, pin.released, Topic(text), old_names)
    symbol = file.symbol(name)
    if symbol and pin.text == text_hash(file, name):
        return Found(pin.at and (symbol.start + pin.at[0], symbol.start + pin.at[1]))
    return find(Code(file, name, Topic(text), asides=pin.asides, old_names=old_names), pin)


class Tracker:
    """For one state of the code. It knows every pin, since a rename that one link shows explains the others."""

    def __init__(self, graph: Graph, pins: Sequence[Pin]) -> None:
        self.graph, self._pins = graph, pins
        self._definitions = cache(graph.definitions)
        self._homes: dict[tuple[object, ...], str] = {}

    def current_ref(self, pin: Pin) -> str:
        """Where the pinned symbol is now: at its ref, under a new name, or in another file."""
        path, name = place(pin.ref if "::" in pin.ref else f"{pin.ref}::")
        if not (name and (pin.is_pinned or pin.body)) or self._defines(path, name):
            return pin.ref
        key = (pin.ref, pin.text, pin.released, pin.body)
        if key not in self._homes:
            self._homes[key] = self._moved(pin, path, name) or self._renamed(pin, path, name) or pin.ref
        return self._homes[key]

    def follow(self, pin: Pin, text: str) -> Followed:
        followed = self._in_its_symbol(pin, text)
        if followed.extent is Extent.GONE:
            followed = self._in_another_function(pin, text, followed) or followed
        if pin.released and followed.how and (section := section_pinned(self.graph, pin.ref)):
            found = find_in(self.graph.root, section.file, section.symbol.name, pin, text)
            if not (found.how and followed.span):
                return Followed(section.span(found.lines).ref, section.span(found.lines), found.extent, found.how)
        return followed

    def _in_its_symbol(self, pin: Pin, text: str) -> Followed:
        ref = self.current_ref(pin)
        resolution = look_up(self.graph, ref)
        if len(resolution.matches) != 1:
            return Followed(
                ref, None, Extent.GONE, f"{pin.ref} is gone" if pin.is_pinned else resolution.complaint(ref)
            )
        span = resolution.matches[0].span
        file = self.graph.files[span.path]
        if not pin.is_pinned or file.symbol(span.symbol) is None:
            return Followed(ref, span, *((Extent.MOVED, "it is defined otherwise") if pin.is_pinned else ()))
        renames = _differences(place(pin.ref).name, span.symbol) if ref != pin.ref else {}
        found = find_in(self.graph.root, file, span.symbol, pin, text)
        if found.how or any(not self._is_defined(name) for name, _ in pin.callees):
            renames |= self._callee_renames(pin, span)
            found = find_in(self.graph.root, file, span.symbol, pin, text, renames) if renames and found.how else found
        if found.lines:
            span = replace(span, start=found.lines[0], end=found.lines[1])
        is_edited = pin.text and pin.text != text_hash(file, span.symbol)
        if is_edited and found.extent < Extent.MOVED and (lost := lost_match(self.graph, span, pin)):
            found = Found(found.lines, Extent.MOVED, lost)
        return Followed(ref, span, found.extent, found.how, renames)

    def _in_another_function(self, pin: Pin, text: str, lost: Followed) -> Followed | None:
        """The same lines in a function of the same name elsewhere, or in another of the same file."""
        path, name = place(pin.ref if "::" in pin.ref else f"{pin.ref}::")
        passage = pin.released.passage if pin.released else None
        if (passage.tokens if passage else len(pinned_marks(pin)) * bool(pin.at)) < _DISTINCTIVE:
            return None
        homes = [(file, other) for file, other in self._namesakes(name.rpartition(".")[2]) if other == name]
        if path in self.graph.files and not pin.released:
            file = self.graph.files[path]
            homes += ((file, symbol.name) for symbol in file.facts.symbols if symbol.kind == "function")
        for file, other in homes:
            if pin.released or Code(file, other, Topic(text), asides=pin.asides).places(pinned_marks(pin)):
                found = find_in(self.graph.root, file, other, pin, text)
                ref = node(file.path, other)
                if found.lines and other == name and not found.how:
                    return Followed(ref, Span(file.path, other, *found.lines))
                if found.lines and other != name:
                    renames = {} if lost.span else _differences(name, other)
                    how = f"the cited lines have come from {pin.ref}"
                    return Followed(ref, Span(file.path, other, *found.lines), Extent.MOVED, how, renames)
        return None

    def _defines(self, path: str, name: str) -> bool:
        return path in self.graph.files and name in self.graph.files[path].facts.named

    def _is_defined(self, name: str) -> bool:
        """Whether the project still has a function or class of this name."""
        return any(other == name for _, other in self._namesakes(name.rpartition(".")[2]))

    def _namesakes(self, short: str) -> Iterator[tuple[File, str]]:
        return ((self.graph.files[found.path], found.name) for found in self._definitions(short))

    def _moved(self, pin: Pin, path: str, name: str) -> str | None:
        """To another file, or with its class to another name. A sibling's equal override is another function."""
        owner, _, short = name.rpartition(".")
        for file, other in self._namesakes(short):
            is_equal = has_hash(file, other, pin.released, {}) if pin.released else text_hash(file, other) == pin.text
            if pin.body:
                is_equal = is_equal or known_body(file, other) == pin.body
            elif not _is_of_format_1(pin) and file.path == path and self._defines(path, owner):
                continue
            if is_equal:
                return node(file.path, other)
        return None

    def _renamed(self, pin: Pin, path: str, name: str) -> str | None:
        if path not in self.graph.files:
            return None
        file, (owner, _, short) = self.graph.files[path], name.rpartition(".")
        siblings = {s.name: s.short for s in file.facts.symbols if s.kind in RENAMABLE and s.parent == owner}
        found = []
        if pin.body:
            found = [other for other, new in siblings.items() if _has_body(file, other, {new: short}, pin.body)]
        elif pin.released and _is_of_format_1(pin):
            found = [other for other, new in siblings.items() if has_hash(file, other, pin.released, {new: short})]
        return node(path, found[0]) if len(found) == 1 else None

    @cached_property
    def _cited_renames(self) -> Renames:
        renames: Renames = {}
        for pin in self._pins:
            if (ref := self.current_ref(pin)) != pin.ref:
                renames |= _differences(place(pin.ref).name, place(ref).name)
        return renames

    def _callee_renames(self, pin: Pin, span: Span) -> Renames:
        """A callee was renamed if its name is gone from the project, and a new callee has its body."""
        if _is_of_format_1(pin):  # it kept no callees
            words = {token.text for token in tokens_of(self.graph.files[span.path], span.symbol)}
            return {old: new for old, new in self._cited_renames.items() if new in words and old not in words}
        renames: Renames = {}
        for name, body in pin.callees:
            if self._is_defined(name):
                continue
            for other, home in dict(callees(self.graph, span)).items():
                changed = _differences(name, other)
                if _has_body(home, other, {new: old for old, new in changed.items()}, body):
                    renames |= changed
        return renames


def _is_of_format_1(pin: Pin) -> bool:
    return pin.released is not None and pin.released.passage is None


def _has_body(file: File, name: str, old_names: Mapping[str, str], body: str) -> bool:
    return known_body(file, name) == body or body_hash(file, name, old_names) == body


def _differences(old: str, new: str) -> Renames:
    pairs = zip(reversed(old.split(".")), reversed(new.split(".")), strict=False)
    return {was: now for was, now in pairs if was != now}


def swapped_names(graph: Graph, pin: Pin, span: Span, text: str, condition: str) -> Renames:
    """The variables of a fact's condition that its function has lost, if other names there are all that has changed.

    That may be a rename, or another variable altogether.
    """
    file, shown = graph.files[span.path], "\n".join(line.shown for line in (*pin.under, *pin.lines))
    tokens = tokens_of(file, span.symbol)
    gone = set(filter(_is_name, _VARIABLE.findall(condition))) - {token.text for token in tokens}
    near = sorted(tokens, key=lambda one: max(span.start - one.first_line, one.first_line - span.end, 0))
    new = dict.fromkeys(one.text for one in near if _is_name(one.text) and not has_word(shown, one.text))
    pairings = (dict(zip(sorted(gone), names, strict=True)) for names in permutations(new, len(gone)))
    tried = islice(pairings, _MOST_PAIRINGS if gone else 0)
    return next((one for one in tried if not find_in(graph.root, file, span.symbol, pin, text, one).how), {})


def _is_name(word: str) -> bool:
    return word.isidentifier() and not keyword.iskeyword(word)


def substituted(fact: str, renames: Renames) -> str:
    return re.sub(r"\w+", lambda word: renames.get(word[0], word[0]), fact) if renames else fact


def reworded(text: str, renames: Renames) -> str:
    """Prose in today's names. Outside backticks, only a word that cannot be English is taken for a name."""
    names = r"`[^`]+`|\w*(?:_|[a-z][A-Z])\w*"
    return re.sub(names, lambda found: substituted(found[0], renames), text) if renames else text
