"""Finds pinned code again after edits, moves and renames, and puts a stored claim through the gate once more."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ethogram_handbook.claims.claim import Author, Claim, Draft, Rejection
from ethogram_handbook.claims.gate.gate import Gate
from ethogram_handbook.claims.pins.fingerprint import fingerprint
from ethogram_handbook.claims.pins.format_1 import hashes_of_key
from ethogram_handbook.claims.pins.passages import Code, Found, body_hash
from ethogram_handbook.claims.pins.pins import RENAMABLE, Pin, callees, known_body
from ethogram_handbook.claims.pins.sections import section_pinned
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span, look_up
from ethogram_handbook.languages.tokens.syntax import digest, symbols_named
from ethogram_handbook.model.ids import node, place

_DISTINCTIVE = 16  # tokens

Renames = dict[str, str]
"""Each old name, without its class or file, and the name that it has now."""


@dataclass(frozen=True)
class _Followed:
    ref: str
    span: Span | None = None
    change: str = ""
    renames: Renames = field(default_factory=dict)


class Verdict(NamedTuple):
    claim: Claim | Rejection
    change: str  # why it is stale
    renames: Renames


class Tracker:
    """For one state of the code. It knows every pin, since a rename that one link shows explains the others."""

    def __init__(self, graph: Graph, pins: Sequence[Pin]) -> None:
        self.graph, self._pins = graph, pins
        self._homes: dict[tuple[str, str, str], str] = {}

    def current_ref(self, pinned: Pin) -> str:
        """Where the pinned symbol is now: at its ref, under a new name, or in another file."""
        path, name = place(pinned.ref if "::" in pinned.ref else f"{pinned.ref}::")
        if not (name and (pinned.hash or pinned.body)) or self._defines(path, name):
            return pinned.ref
        key = (pinned.ref, pinned.hash, pinned.body)
        if key not in self._homes:
            self._homes[key] = self._moved(pinned, path, name) or self._renamed(pinned, path, name) or pinned.ref
        return self._homes[key]

    def rejudge(self, gate: Gate, draft: Draft, pins: Sequence[Pin], author: Author) -> Verdict:
        """The claim is given in today's names. It is stale if cited code has changed or a link is gone."""
        links = [self._follow(pinned, draft.text) for pinned in pins]
        renames = {old: new for link in links for old, new in link.renames.items()}
        refs = tuple(ref for link in links for ref in self._whole(link))
        facts = tuple(_substituted(fact, renames) for fact in draft.facts)
        claim = gate.judge(Draft(reworded(draft.text, renames), refs, facts), author)
        change = next((link.change for link in links if link.change), "")
        if isinstance(claim, Claim):
            spans = tuple(dict.fromkeys(link.span for link in links if link.span))
            claim = replace(claim, evidence=spans, change=change)
        return Verdict(claim, change, renames)

    def _whole(self, link: _Followed) -> list[str]:
        if link.span and len(same := symbols_named(self.graph.files[link.span.path], link.span.symbol)) > 1:
            return [f"{link.span.ref}:{symbol.start}-{symbol.end}" for symbol in same]
        return [link.ref]

    def _follow(self, pinned: Pin, text: str) -> _Followed:
        followed = self._follow_symbol(pinned, text)
        if followed.change and (section := section_pinned(self.graph, pinned.ref)):
            found = self._find(pinned, section.file, section.symbol.name, text, {})
            if not (found.change and followed.span):
                return _Followed(section.ref, section.span(found.lines), found.change)
        return followed

    def _follow_symbol(self, pinned: Pin, text: str) -> _Followed:
        ref = self.current_ref(pinned)
        matches = look_up(self.graph, ref).matches
        if len(matches) != 1:
            return self._moved_and_edited(pinned, text) or _Followed(ref, change=f"{pinned.ref} is gone")
        span = matches[0].span
        if not pinned.hash:
            return _Followed(ref, span)
        file = self.graph.files[span.path]
        renames = _differences(place(pinned.ref).name, span.symbol) if ref != pinned.ref else {}
        found = self._find(pinned, file, span.symbol, text, {})
        if found.change or any(not self._is_defined(name) for name, _ in pinned.callees):
            renames |= self._callee_renames(pinned, span)
            found = self._find(pinned, file, span.symbol, text, renames) if renames and found.change else found
        if found.lines:
            span = replace(span, start=found.lines[0], end=found.lines[1])
        return _Followed(ref, span, found.change, renames)

    def _moved_and_edited(self, pinned: Pin, text: str) -> _Followed | None:
        """A function of the same name in another file that has the cited lines, if they are too many to be chance."""
        name = place(pinned.ref).name
        if not (pinned.body and pinned.passage and pinned.passage.tokens >= _DISTINCTIVE):
            return None
        for file, other in self._namesakes(name.rpartition(".")[2]):
            if other == name and not (found := self._find(pinned, file, name, text, {})).change and found.lines:
                return _Followed(node(file.path, name), Span(file.path, name, *found.lines))
        return None

    def _find(self, pinned: Pin, file: File, name: str, text: str, renames: Renames) -> Found:
        mark, old_names = fingerprint(file, name), {new: old for old, new in renames.items()}
        if mark.hash == pinned.hash or (renames and _was(file, name, old_names) == pinned.hash):
            return Found(mark.lines(pinned.part) if pinned.part else None)
        if pinned.passage is None:
            if pinned.hash in hashes_of_key(self.graph.root, file, name):
                return Found(mark.lines(pinned.part) if pinned.part else None)
            return Found(None, "the code that it cites has changed")
        return Code(file, name, Topic(text), asides=pinned.passage.asides, old_names=old_names).find(pinned.passage)

    def _defines(self, path: str, name: str) -> bool:
        return path in self.graph.files and name in self.graph.files[path].facts.named

    def _is_defined(self, name: str) -> bool:
        """Whether the project still has a function or class of this name."""
        return any(other == name for _, other in self._namesakes(name.rpartition(".")[2]))

    def _namesakes(self, short: str) -> Iterator[tuple[File, str]]:
        return ((self.graph.files[found.path], found.name) for found in self.graph.definitions(short))

    def _moved(self, pinned: Pin, path: str, name: str) -> str | None:
        """To another file, or with its class to another name. A sibling's equal override is another function."""
        owner, _, short = name.rpartition(".")
        for file, other in self._namesakes(short):
            is_equal = fingerprint(file, other).hash == pinned.hash
            if pinned.body:
                is_equal = is_equal or known_body(file, other) == pinned.body
            elif pinned.passage and file.path == path and self._defines(path, owner):
                continue
            if is_equal:
                return node(file.path, other)
        return None

    def _renamed(self, pinned: Pin, path: str, name: str) -> str | None:
        if path not in self.graph.files:
            return None
        file, (owner, _, short) = self.graph.files[path], name.rpartition(".")
        siblings = {s.name: s.short for s in file.facts.symbols if s.kind in RENAMABLE and s.parent == owner}
        if pinned.body:
            found = [other for other, new in siblings.items() if _has_body(file, other, {new: short}, pinned.body)]
        elif pinned.passage is None:
            found = [other for other, new in siblings.items() if _was(file, other, {new: short}) == pinned.hash]
        else:
            found = []
        return node(path, found[0]) if len(found) == 1 else None

    @cached_property
    def _cited_renames(self) -> Renames:
        renames: Renames = {}
        for pinned in self._pins:
            if (ref := self.current_ref(pinned)) != pinned.ref:
                renames |= _differences(place(pinned.ref).name, place(ref).name)
        return renames

    def _callee_renames(self, pinned: Pin, span: Span) -> Renames:
        """A callee was renamed if its name is gone from the project, and a new callee has its body."""
        file = self.graph.files[span.path]
        if pinned.passage is None:  # format 1 kept no callees
            words = {word.text for word in fingerprint(file, span.symbol).words}
            return {old: new for old, new in self._cited_renames.items() if new in words and old not in words}
        renames: Renames = {}
        called = dict(callees(self.graph, span))
        for name, body in pinned.callees:
            if name in called or self._is_defined(name):
                continue
            for other, home in called.items():
                changed = _differences(name, other)
                if _has_body(home, other, {new: old for old, new in changed.items()}, body):
                    renames |= changed
        return renames


def _was(file: File, name: str, old_names: Mapping[str, str]) -> str:
    """The hash that a symbol had before these renames."""
    return digest(old_names.get(word.text, word.text) for word in fingerprint(file, name).words)


def _has_body(file: File, name: str, old_names: Mapping[str, str], body: str) -> bool:
    return known_body(file, name) == body or body_hash(file, name, old_names) == body


def _differences(old: str, new: str) -> Renames:
    pairs = zip(reversed(old.split(".")), reversed(new.split(".")), strict=False)
    return {was: now for was, now in pairs if was != now}


def _substituted(code: str, renames: Renames) -> str:
    return re.sub(r"\w+", lambda word: renames.get(word[0], word[0]), code) if renames else code


def reworded(text: str, renames: Renames) -> str:
    """Prose in today's names. Outside backticks, only a word that cannot be English is taken for a name."""
    names = r"`[^`]+`|\w*(?:_|[a-z][A-Z])\w*"
    return re.sub(names, lambda found: _substituted(found[0], renames), text) if renames else text
