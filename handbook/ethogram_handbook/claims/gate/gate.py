"""The evidence gate: the only way from a draft to a claim.

It rejects what is missing or contradicted, proves what the code shows, and says what it could not check.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

from ethogram_handbook.analysis.constants import Constants, Known
from ethogram_handbook.claims.claim import TOGETHER, Author, Claim, Draft, Proof, Rejection
from ethogram_handbook.claims.gate.comparing import is_trivial
from ethogram_handbook.claims.gate.conditions import Conditions
from ethogram_handbook.claims.gate.effects import facts_for
from ethogram_handbook.claims.gate.facts import check_fact
from ethogram_handbook.claims.gate.findings import Contradiction, Doubt, Effect, Finding, Shown
from ethogram_handbook.claims.gate.members import check_members
from ethogram_handbook.claims.gate.names import missing_name
from ethogram_handbook.claims.gate.order import check_order
from ethogram_handbook.claims.gate.outcomes import check_outcomes
from ethogram_handbook.claims.gate.prose import Sentence, sentences
from ethogram_handbook.claims.gate.scene import Scene
from ethogram_handbook.claims.gate.terms import terms_in, topic_of
from ethogram_handbook.claims.gate.values import Values, fact_of
from ethogram_handbook.index.graph import Definition, Graph
from ethogram_handbook.index.refs import Span, look_up
from ethogram_handbook.languages.tokens.secrets import secrets_by_line, stand_in
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.words import stems

_LONGEST_KEPT = 60  # characters of a watched value
_LONGEST_OFFERED = 240  # characters of a fact
_MOST_TRIED = 4
_THE_REST = "The rest of what it says"
_SPARE_WORDS = 2  # that a claim may have beyond what was proved, such as its verb


class Used(NamedTuple):
    value: str  # empty if it is not known, or is not one to watch
    is_changed: bool  # it is set again, or added to


@dataclass
class Gate:
    """Judges drafts against one state of the code, and keeps the tally."""

    graph: Graph
    links: int = 0
    links_resolved: int = 0
    accepted: int = 0
    rejected: int = 0
    dropped_links: list[str] = field(default_factory=list)

    @cached_property
    def _constants(self) -> Constants:
        return Constants(self.graph, defaults=True)

    @cached_property
    def _namesakes(self) -> Callable[[str], list[Definition]]:
        return cache(self.graph.definitions)

    def judge(self, draft: Draft, author: Author, field_name: str = "") -> Claim | Rejection:
        found = {ref: look_up(self.graph, ref) for ref in draft.evidence}
        resolved = [one.matches[0].span for one in found.values() if len(one.matches) == 1]
        complaints = [one.complaint(ref) for ref, one in found.items() if len(one.matches) != 1]
        spans = list(dict.fromkeys(resolved))
        verdict: Claim | Rejection
        if not draft.text.strip():
            verdict = Rejection(draft.text, "the claim has no text")
        elif not spans and not complaints:
            verdict = Rejection(draft.text, "the claim cites no code. Add evidence such as path::symbol")
        elif field_name == TOGETHER and len(spans) == 1:
            verdict = Rejection(draft.text, "a `together` claim cites each of the two or more places that must agree")
        else:
            verdict = self.check(draft, spans) if spans else Rejection(draft.text, "")
        self.count(verdict, len(found), len(resolved))
        if isinstance(verdict, Rejection):
            return replace(verdict, reason="; ".join(filter(None, [verdict.reason, *complaints])))
        self.dropped_links += complaints
        return replace(verdict, author=author)

    def count(self, verdict: Claim | Rejection, links: int, resolved: int) -> None:
        self.links, self.links_resolved = self.links + links, self.links_resolved + resolved
        self.accepted += isinstance(verdict, Claim)
        self.rejected += isinstance(verdict, Rejection)

    def check(
        self, draft: Draft, spans: Sequence[Span], subjects: Mapping[str, str] | None = None
    ) -> Claim | Rejection:
        """Hold a draft's text and facts to these lines. `subjects` is as for `Values`."""
        scene = Scene(self.graph, spans, self._constants)
        values, conditions = Values(scene, subjects or {}), Conditions(scene)
        findings = [check_fact(values, conditions, fact) for fact in draft.facts]
        findings += (one for sentence in sentences(draft.text) for one in _findings(values, conditions, sentence))
        shown = [one for one in findings if isinstance(one, Shown)]
        wrong = [one for one in findings if isinstance(one, Contradiction)]
        if first := min(wrong, key=lambda one: one.is_only_missing, default=None):
            return Rejection(draft.text, first.reason, is_contradicted=not first.is_only_missing)
        if reason := missing_name(self.graph, draft.text, spans, {term.text for one in shown for term in one.terms}):
            return Rejection(draft.text, reason)
        words = topic_of(terms_in(draft.text))
        proofs = [one.proof if one.speaks_of(words) else replace(one.proof, is_bare=True) for one in shown]
        doubts = [*(one.said for one in _unsettled(findings)), *(one.caveat for one in shown if one.caveat)]
        if proofs and not doubts and all(one.is_bare for one in proofs) and _says_more(scene, draft.text, proofs):
            doubts.append(_THE_REST)
        checked = tuple(dict.fromkeys(proofs)), tuple(dict.fromkeys(doubts))
        return Claim(draft.text, "agent", tuple(spans), draft.facts, "", *checked, "", self._overrides(spans))

    def advice(self, claim: Claim) -> list[str]:
        """What was not checked in a `cited` claim, and a fact that would make it `verified`, if there is one."""
        scene, words = Scene(self.graph, claim.evidence, self._constants), set(stems(claim.text))
        acts = sorted((step for step in scene.steps if step.operation.kind != "test"), key=lambda one: not one.is_exit)
        values = (one for one in Values(scene, {}).given if not (one.is_remote or one.known.is_name or is_trivial(one)))
        facts = dict.fromkeys([*facts_for([Effect(step) for step in acts]), *map(fact_of, values)])
        nearest = sorted(facts, key=lambda fact: -len(words.intersection(stems(fact))))[:_MOST_TRIED]
        advice = [f"{said} was not checked." for said in claim.doubts or ["What it says"]]
        for fact in (fact for fact in nearest if 0 < len(fact) <= _LONGEST_OFFERED):
            verdict = self.check(Draft(claim.text, (), (*claim.facts, fact)), claim.evidence)
            if isinstance(verdict, Claim) and verdict.status == "verified":
                return [f"{advice[0]} If this is what it means, add the fact: {fact}", *advice[1:]]
        return advice

    def values_used(self, claim: Claim) -> dict[str, Used]:
        """What its lines take from constants and defaults that they do not cite, by their ref.

        A collection counts if the claim names it, and none of its members was checked.
        """
        scene, found = Scene(self.graph, claim.evidence, self._constants), {}
        named = {term.name.rpartition(".")[2] for term in terms_in(claim.text)} - {one.subject for one in claim.proofs}
        for step in scene.steps:
            for one in self._constants.used_by(step.path, [step.operation]):
                if not scene.cites(one.path, one.line) and (one.operation.kind == "store" or one.is_default):
                    known = self._constants.value_of(replace(one, rivals=()))
                    is_watched = known and (one.name in named or not isinstance(known.value, tuple))
                    found[node(one.path, one.name)] = Used(self._kept(known if is_watched else None), one.is_changed)
        return found

    def _kept(self, known: Known | None) -> str:
        if known is None:
            return ""
        is_secret = any(one.line in secrets_by_line(self.graph.files[one.path]) for one in known.sources)
        if not is_secret and len(str(known)) <= _LONGEST_KEPT:
            return str(known)
        return stand_in(str(known)) if is_secret or isinstance(known.value, tuple) else ""

    def _overrides(self, spans: Sequence[Span]) -> tuple[str, ...]:
        found: list[str] = []
        cited = {span.ref for span in spans}
        for span in (span for span in spans if "." in span.symbol):
            namesakes = self._namesakes(span.symbol.rpartition(".")[2])
            if paths := {one.path for one in namesakes if (one.path, one.name) != (span.path, span.symbol)}:
                found += map(self.graph.origin, self.graph.incoming(span.ref, ["overrides"], among=paths))
        return tuple(sorted(set(found) - cited))


def _unsettled(findings: list[Finding]) -> list[Doubt]:
    """A fact stands for one thing that the text says, which has to be what the fact speaks of."""
    doubts = [one for one in findings if isinstance(one, Doubt)]
    for fact in (one for one in findings if isinstance(one, Shown)):
        for kind in ("condition", "bound") if fact.settles == "condition" else (fact.settles,):
            alike = (one for one in doubts if one.kind == kind and one.senses <= fact.senses)
            if settled := next((one for one in alike if fact.speaks_of(one.words)), None):
                doubts = [one for one in doubts if one != settled]
    return doubts


def _says_more(scene: Scene, text: str, proofs: list[Proof]) -> bool:
    proved = " ".join((*(one.said for one in proofs), *(span.symbol for span in scene.spans)))
    return len(set(stems(text)).difference(stems(proved))) > _SPARE_WORDS


def _findings(values: Values, conditions: Conditions, sentence: Sentence) -> Iterator[Finding]:
    """Each term is accounted for once: as a member, or else as an outcome, or else as a value."""
    found = list(check_members(values, sentence))
    taken = {term for one in found if isinstance(one, Shown) for term in one.terms}
    found += check_outcomes(values, sentence)
    taken |= {term for one in found if isinstance(one, Shown) for term in one.terms if term.kind in ("truth", "code")}
    found += values.in_sentence(sentence, taken)
    yield from found
    yield from check_order(values.scene, sentence)
    yield from conditions.in_sentence(sentence, [one for one in found if isinstance(one, Shown)])
