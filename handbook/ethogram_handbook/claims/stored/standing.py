"""How one stored claim stands against today's code, and what is stored so that this can be told."""

import zlib
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from ethogram_handbook.claims.claim import TOGETHER, Claim, Draft, Proof, Rejection
from ethogram_handbook.claims.gate.facts import condition_in
from ethogram_handbook.claims.gate.gate import Gate, Used
from ethogram_handbook.claims.pins import marks
from ethogram_handbook.claims.pins.changes import Extent
from ethogram_handbook.claims.pins.code import Code
from ethogram_handbook.claims.pins.pin import Anchor, Line, Pin, Proved
from ethogram_handbook.claims.pins.pinning import pin
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.claims.pins.tracking import (
    Followed,
    Renames,
    Tracker,
    reworded,
    substituted,
    swapped_names,
)
from ethogram_handbook.claims.stored.files import StoredClaim, Writer
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.model.ids import short_name
from ethogram_handbook.source.search import has_word

_MOST_WATCHED = 20


class Standing(NamedTuple):
    verdict: Claim | Rejection
    refs: tuple[str, ...]  # today's, of all that it rests on
    renames: Renames
    is_unchanged: bool  # its cited code is as it was
    resolved: int  # how many of its links lead to code

    @property
    def is_current(self) -> bool:
        return isinstance(self.verdict, Claim) and not self.verdict.stale


def stored_form(gate: Gate, claim: Claim, field_name: str, author: Writer) -> StoredClaim:
    """The claim, pinned to the code as it is now."""
    asides = field_name == TOGETHER
    made = (pin(gate.graph, span, claim.text, asides=asides) for span in claim.evidence)
    pins = tuple(dict.fromkeys(_masked(gate.graph, one) for one in made))
    proofs = (replace(one, subject=masker_of(gate.graph).text(one.subject)) for one in claim.proofs)
    proved = tuple(dict.fromkeys(map(_proved, proofs)))
    used = {} if claim.is_proved_in_content and not asides else _values_used(gate, claim)
    values = tuple((name, one.value) for name, one in used.items() if one.value)[:_MOST_WATCHED]
    changed = tuple(name for name, _ in values if used[name].is_changed) if values else None
    paths = {*(proof.path for proof in claim.proofs), *(name.partition("::")[0] for name, _ in values)}
    anchor = Anchor(pins, proved, values, tuple(sorted(paths - {span.path for span in claim.evidence})), changed)
    refs = tuple(dict.fromkeys(one.ref for one in pins))
    return StoredClaim(claim.id, claim.text, refs, claim.facts, author, (anchor,))


def _masked(graph: Graph, made: Pin) -> Pin:
    """A secret of one file may stand in another, where nothing marks it as one."""
    masker = masker_of(graph)
    lines, under = ((Line(one.marks, masker.text(one.shown)) for one in held) for held in (made.lines, made.under))
    return structs.replace(made, lines=tuple(lines), under=tuple(under))


def _proved(proof: Proof) -> Proved:
    return Proved(proof.said, proof.subject, _short_hash(proof.ground), proof.reading and _short_hash(proof.reading))


def _short_hash(code: str) -> str:
    """The code may hold a secret, so its hash is too short to confirm a guess."""
    return f"{zlib.crc32(code.encode(errors='replace')) % 4096:x}"


def standing_of(tracker: Tracker, gate: Gate, stored: StoredClaim, field_name: str) -> Standing:
    """After a merge a claim may have several anchors. It is current if any of them says so."""
    standings = [_against(tracker, gate, stored, field_name, anchor) for anchor in stored.anchors or (Anchor(),)]
    return max(standings, key=lambda one: (one.is_current, isinstance(one.verdict, Claim)))


def _against(tracker: Tracker, gate: Gate, stored: StoredClaim, field_name: str, anchor: Anchor) -> Standing:
    links = [_followed(tracker, one, stored.text, field_name) for one in stored.pins(anchor)]
    renames = {old: new for link in links for old, new in link.renames.items()}
    swapped = _swapped(gate.graph, stored, anchor, links)
    names = swapped | renames
    draft = Draft(reworded(stored.text, names), (), tuple(substituted(fact, names) for fact in stored.facts))
    proved = [structs.replace(one, said=substituted(one.said, names)) for one in anchor.proved]
    worst = max(links, key=lambda link: link.extent, default=Followed(""))
    verdict = _judged(gate, draft, links, field_name, {one.said: one.subject for one in proved if one.subject})
    if isinstance(verdict, Claim):
        changes = (
            _cited_change(verdict, worst, proved if _is_lowered(gate.graph, worst) else [], field_name, bool(renames)),
            worst.change if swapped else "",
            _lost_proof(verdict, proved, worst),
            _other_reading(verdict, proved),
        )
        change = next(filter(None, changes), "") or _changed_value(gate, verdict, anchor)
        verdict = replace(verdict, id=stored.id, author=stored.author, change=change)
    elif gone := [link.change for link in links if not link.span and f"`{short_name(link.ref)}`" in draft.text]:
        verdict = replace(verdict, reason="; ".join(gone))  # the gate could only hold its value to some other name's
    elif worst.how and worst.how not in verdict.reason:
        verdict = replace(verdict, reason=f"{verdict.reason}; {worst.change}")
    refs = [*(link.ref for link in links), *anchor.files]
    resolved = sum(link.span is not None for link in links)
    return Standing(verdict, tuple(dict.fromkeys(refs)), renames, worst.extent is Extent.NONE, resolved)


def _swapped(graph: Graph, stored: StoredClaim, anchor: Anchor, links: list[Followed]) -> Renames:
    """The variables in the conditions of its facts that have another name. A reader has to say if it is the same."""
    conditions = " ".join(filter(None, map(condition_in, stored.facts)))
    found: Renames = {}
    for one, link in zip(stored.pins(anchor), links, strict=True):
        if conditions and link.span and link.how:
            found |= swapped_names(graph, one, link.span, stored.text, conditions)
    return found


def _followed(tracker: Tracker, one: Pin, text: str, field_name: str) -> Followed:
    """An older pin does not say what its lines were. A permission rule that now decides nothing has lost them."""
    link = tracker.follow(one, text)
    if one.released and link.span and link.how and field_name == "permission":
        code = Code(tracker.graph.files[link.span.path], link.span.symbol, Topic(""))
        if (marks.TESTS | marks.RAISES).isdisjoint(code.marks_in(code.run_on(link.span.start, link.span.end))):
            return replace(link, extent=Extent.GONE, how="the cited lines have changed, and test nothing")
    return link


def _judged(
    gate: Gate, draft: Draft, links: list[Followed], field_name: str, subjects: dict[str, str]
) -> Claim | Rejection:
    # Where one side of a `together` claim was rewritten, the other side is what matters.
    present = [link for link in links if link.span and (link.extent < Extent.GONE or field_name == TOGETHER)]
    spans = list(dict.fromkeys(link.span for link in present if link.span))
    if not spans:
        return Rejection(draft.text, "; ".join(link.change for link in links) or "the claim cites no code")
    verdict = gate.check(draft, spans, subjects)
    if isinstance(verdict, Rejection) and not verdict.is_contradicted and any(link.how for link in links):
        # What it names may have moved to other lines of the function, which is for a reader to judge.
        wider = gate.check(draft, [_whole(gate.graph, span) for span in spans], subjects)
        if isinstance(wider, Claim):
            return replace(wider, evidence=tuple(spans), proofs=())
    return verdict


def _whole(graph: Graph, span: Span) -> Span:
    symbol = graph.files[span.path].symbol(span.symbol)
    return replace(span, start=min(symbol.start, span.start), end=max(symbol.end, span.end)) if symbol else span


def _is_lowered(graph: Graph, link: Followed) -> bool:
    """In an outline, a proof knows nothing of the code around its value, so it cannot outlast an edit there."""
    return not (link.span and isinstance(graph.files[link.span.path].language, Outline))


def _cited_change(claim: Claim, worst: Followed, proved: list[Proved], field_name: str, is_renamed: bool) -> str:
    """How the cited code has changed, unless that leaves standing all that the claim was held to."""
    harmless = Extent.NONE if field_name in (TOGETHER, "permission") else Extent.EXTENDED
    now = {one.said: one.ground for one in map(_proved, claim.proofs)}
    stands = proved and all(now.get(one.said) == one.ground or (is_renamed and one.said in now) for one in proved)
    if stands and claim.status == "verified" and field_name != TOGETHER:
        is_decided = claim.is_proved_in_content and field_name != "permission"
        harmless = Extent.DECIDES_OTHERWISE if is_decided else Extent.EDITED
    return worst.change if worst.extent > harmless else ""


def _lost_proof(claim: Claim, proved: list[Proved], worst: Followed) -> str:
    """What was proved, is still said, and can no longer be shown, although nothing contradicts it.

    With its lines unchanged only a named value can have gone. Any other loss is a later release reading it otherwise.
    """
    proved = [one for one in proved if one.subject or worst.how]
    said = " ".join((claim.text, *claim.facts)).lower()
    still_said = (one for one in proved if _value_in(one).lower() in said)
    lost = next((one for one in still_said if not any(_is_shown_by(one, proof) for proof in claim.proofs)), None)
    return f"the code no longer shows {lost.said}" + (f" for `{lost.subject}`" * bool(lost.subject)) if lost else ""


def _value_in(proved: Proved) -> str:
    return proved.said.removeprefix(f"`{proved.subject}` is ")


def _is_shown_by(proved: Proved, proof: Proof) -> bool:
    """A later release may take more words for the same value of the same name."""
    is_same_value = bool(proof.subject) and proof.subject == proved.subject and has_word(proof.said, _value_in(proved))
    return proof.said == proved.said or is_same_value


def _other_reading(claim: Claim, proved: list[Proved]) -> str:
    """What can still be shown, but from another number, list or order than its author saw."""
    for proof in claim.proofs:
        readings = {one.reading for one in proved if one.said == proof.said}
        if readings and readings.isdisjoint({"", _proved(proof).reading}):
            now = f"{claim.doubts[-1]} was not checked" if claim.doubts else f"Now {proof}"
            return f"the code that it was checked against has changed. {now}"
    return ""


def _values_used(gate: Gate, claim: Claim) -> dict[str, Used]:
    masker = masker_of(gate.graph)
    used = sorted(gate.values_used(claim).items())  # the name of a member is its key, which may be a secret too
    return {masker.text(name): one._replace(value=masker.text(one.value)) for name, one in used}


def _changed_value(gate: Gate, claim: Claim, anchor: Anchor) -> str:
    used = _values_used(gate, claim) if anchor.values else {}
    for name, was, now in ((name, was, used[name]) for name, was in anchor.values if name in used):
        if now.value != was and (now.value or anchor.changed is not None):
            return f"{name} was {was}, and is now {now.value or 'something else'}"
        if now.is_changed and anchor.changed is not None and name not in anchor.changed:
            return f"{name} was {was}, and is now changed after it is first set"
    return ""
