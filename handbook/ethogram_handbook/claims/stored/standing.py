"""How one stored claim stands against today's code, and what is stored so that this can be told."""

import zlib
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from ethogram_handbook.claims.claim import TOGETHER, Claim, Draft, Proof, Rejection
from ethogram_handbook.claims.gate.gate import Gate
from ethogram_handbook.claims.pins import marks
from ethogram_handbook.claims.pins.changes import Extent
from ethogram_handbook.claims.pins.code import Code
from ethogram_handbook.claims.pins.pin import Anchor, Line, Pin, Proved
from ethogram_handbook.claims.pins.pinning import pin
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.claims.pins.tracking import Followed, Renames, Tracker, reworded, substituted
from ethogram_handbook.claims.stored.files import StoredClaim, Writer
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.ids import short_name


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
    proved = tuple(dict.fromkeys(map(_proved, claim.proofs)))
    values = () if claim.is_proved_in_content and not asides else _values_used(gate, claim)
    paths = {*(proof.path for proof in claim.proofs), *(name.partition("::")[0] for name, _ in values)}
    anchor = Anchor(pins, proved, values, tuple(sorted(paths - {span.path for span in claim.evidence})))
    refs = tuple(dict.fromkeys(one.ref for one in pins))
    return StoredClaim(claim.id, claim.text, refs, claim.facts, author, (anchor,))


def _masked(graph: Graph, made: Pin) -> Pin:
    """A secret of one file may stand in another, where nothing marks it as one."""
    masker = masker_of(graph)
    lines, under = ((Line(one.marks, masker.text(one.shown)) for one in held) for held in (made.lines, made.under))
    return structs.replace(made, lines=tuple(lines), under=tuple(under))


def _proved(proof: Proof) -> Proved:
    """The ground may hold a secret, so its hash is too short to confirm a guess."""
    return Proved(proof.said, proof.subject, f"{zlib.crc32(proof.ground.encode(errors='replace')) % 4096:x}")


def standing_of(tracker: Tracker, gate: Gate, stored: StoredClaim, field_name: str) -> Standing:
    """After a merge a claim may have several anchors. It is current if any of them says so."""
    standings = [_against(tracker, gate, stored, field_name, anchor) for anchor in stored.anchors or (Anchor(),)]
    return max(standings, key=lambda one: (one.is_current, isinstance(one.verdict, Claim)))


def _against(tracker: Tracker, gate: Gate, stored: StoredClaim, field_name: str, anchor: Anchor) -> Standing:
    links = [_followed(tracker, one, stored.text, field_name) for one in stored.pins(anchor)]
    renames = {old: new for link in links for old, new in link.renames.items()}
    draft = Draft(reworded(stored.text, renames), (), tuple(substituted(fact, renames) for fact in stored.facts))
    proved = [Proved(substituted(one.said, renames), one.subject, one.ground) for one in anchor.proved]
    worst = max(links, key=lambda link: link.extent, default=Followed(""))
    verdict = _judged(gate, draft, links, field_name, {one.said: one.subject for one in proved if one.subject})
    if isinstance(verdict, Claim):
        changes = (
            _cited_change(verdict, worst, proved, field_name, bool(renames)),
            _lost_proof(verdict, proved, worst),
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
    said, now = " ".join((claim.text, *claim.facts)), {proof.said for proof in claim.proofs}
    still_said = (one for one in proved if one.said.removeprefix(f"`{one.subject}` is ") in said)
    lost = next((one for one in still_said if one.said not in now), None)
    return f"the code no longer shows {lost.said}" + (f" for `{lost.subject}`" * bool(lost.subject)) if lost else ""


def _values_used(gate: Gate, claim: Claim) -> tuple[tuple[str, str], ...]:
    masker = masker_of(gate.graph)
    return tuple((name, masker.text(value)) for name, value in gate.values_used(claim.evidence).items())


def _changed_value(gate: Gate, claim: Claim, anchor: Anchor) -> str:
    now = dict(_values_used(gate, claim)) if anchor.values else {}
    changed = ((name, was) for name, was in anchor.values if now.get(name, was) != was)
    return next((f"{name} was {was}, and is now {now[name]}" for name, was in changed), "")
