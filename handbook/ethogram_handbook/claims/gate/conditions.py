"""Checks that what a claim says happens stands under the condition that it gives, in that polarity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.atoms import SURE, Atom, Match, Truths, leaves
from ethogram_handbook.claims.gate.effects import (
    NEAREST,
    Meaning,
    condition_shown,
    conditions_of,
    holds_when,
    meaning_of,
    other_condition,
)
from ethogram_handbook.claims.gate.findings import Doubt, Effect, Finding, Shown
from ethogram_handbook.claims.gate.prose import Clause, Sentence
from ethogram_handbook.claims.gate.qualifiers import says_absent, senses_of_prose
from ethogram_handbook.claims.gate.scene import Scene
from ethogram_handbook.claims.gate.terms import Term, Terms, is_negation, topic_of, words_of
from ethogram_handbook.model import trees
from ethogram_handbook.model.trees import Expression

_MOST_ATOMS = 400
_SPARE_WORDS = 1


@dataclass
class Conditions:
    scene: Scene

    @cached_property
    def atoms(self) -> list[Atom]:
        found: dict[Expression, Atom] = {}
        for step in self.scene.steps:
            choices = (part.test for part in trees.walk(step.operation.value) if type(part) is trees.Choice)
            own = (step.operation.value,) if step.operation.kind == "test" and step.operation.how == "if" else ()
            for condition in filter(None, (*step.conditions[-NEAREST:], *choices, *own)):
                for leaf in leaves(condition):
                    found.setdefault(leaf, Atom(leaf, step, self.scene.constants))
            if len(found) > _MOST_ATOMS:
                break
        return list(found.values())

    def in_sentence(self, sentence: Sentence, shown: Sequence[Shown]) -> Iterator[Finding]:
        for clause in sentence.conditions:
            yield self._judge(sentence, clause, meaning_of(self.scene, sentence.governed_by(clause), shown))
        stated = [one for found in shown if any(map(sentence.is_main, found.terms)) for one in found.effects]
        if implied := None if sentence.conditions else self._implied(sentence, stated):
            yield self._judge(sentence, implied, Meaning([one for one in stated if one.step.is_exit] or stated))
        else:
            implied, finding = self._by_subject(sentence) or (None, None)
            yield from filter(None, (finding, _unread(sentence, shown, is_negation_read=isinstance(finding, Doubt))))
        for term in (term for term in sentence.main if not (implied and term in implied.terms)):
            if bound := sentence.bound_on(term):
                senses = senses_of_prose(sentence, _bare_clause(sentence.around(term)))
                yield Doubt("bound", f"What '{bound}' says", topic_of(sentence.terms), senses)

    def _by_subject(self, sentence: Sentence) -> tuple[Clause, Finding] | None:
        """In "a size over 10 is refused", the subject is a condition. It counts if it has a number or any logic."""
        verb = next((term for term in sentence.terms[2:] if term.word in english.LEAVING), None)
        if verb is None or sentence.conditions:
            return None
        clause, meaning = _bare_clause(sentence.terms[: verb.at]), meaning_of(self.scene, [verb], ())
        finding = self._judge(sentence, clause, meaning._replace(is_sure=False))
        is_logical = isinstance(finding, Doubt) and bool(finding.senses or not finding.words)
        if isinstance(finding, Doubt) and finding.words:
            finding = replace(finding, words=topic_of(sentence.terms))
        return (clause, finding) if is_logical or any(term.number for term in clause.terms) else None

    def _implied(self, sentence: Sentence, effects: list[Effect]) -> Clause | None:
        """An outcome in a cited branch has a condition, which "a hook that times out" gives with no "when"."""
        exits = [one.step for one in effects if one.step.is_exit]
        guards = ((step.path, guard) for step in exits for guard in step.operation.guards if guard.test)
        is_guarded = any(self.scene.cites(path, guard.line) and guard.kind != "exit" for path, guard in guards)
        is_default = any(one.is_fallback for one in effects) and any(map(is_negation, sentence.main))
        if not is_guarded and not is_default:
            return None
        verbs = (term.at for term in sentence.terms[2:] if term.word in english.LEAVING | english.RECEIVING)
        return _bare_clause(sentence.terms[: next(verbs, None)])

    def _judge(self, sentence: Sentence, clause: Clause, meaning: Meaning) -> Finding:
        effects, said = meaning.effects, str(clause)
        is_elliptic = all(term.word in english.PRESENCES | english.PRONOUNS for term in clause.terms)  # "if it is set"
        words = topic_of(sentence.terms if is_elliptic else clause.terms)
        doubt = Doubt("condition", f"The condition '{said}'", words, senses_of_prose(sentence, clause))
        if clause.marker.word in ("until", "while") or not effects:
            return doubt
        pieces, is_choice = clause.pieces
        matches = self._matches(pieces, effects)
        fallback = next((one for one in effects if one.is_fallback), None)
        if fallback and not meaning.is_withheld and all(says_absent(one) != clause.is_opposite for one in pieces):
            truths = {match.atom.test: match.truth != clause.is_opposite for match in matches}
            if holds_when(fallback, truths) is not False:
                return condition_shown(said, fallback, truths)
        if len(matches) < len(pieces):
            return doubt
        # "Only when C" and "unless C" both say that it does not happen in the other case.
        cases = _cases(matches, is_choice=is_choice, is_denied=clause.is_necessary and not clause.is_opposite)
        happens = (clause.is_necessary or clause.is_opposite) == meaning.is_withheld
        verdicts = [[holds_when(effect, case) for effect in effects] for case in cases]
        if all(_is_so(row, happens=happens) for row in verdicts):
            return condition_shown(said, effects[verdicts[0].index(happens)], cases[0])
        wrong = next((case for case, row in zip(cases, verdicts, strict=True) if set(row) == {not happens}), None)
        if clause.is_necessary and not (wrong or clause.is_opposite):  # it cannot happen at all when C holds
            stated = _cases(matches, is_choice=is_choice, is_denied=False)
            wrong = next((case for case in stated if all(holds_when(one, case) is False for one in effects)), None)
        is_sure = meaning.is_sure and min(one.score for one in matches) >= SURE and not _says_more(clause, matches)
        if wrong and is_sure and not meaning.is_withheld and not self._is_of_another(meaning, cases[0]):
            return other_condition(said, effects[0], wrong)
        return replace(doubt, words=set()) if wrong else doubt  # no fact stands for what reads as its opposite

    def _is_of_another(self, meaning: Meaning, case: Truths) -> bool:
        """Whether a call that was picked by its words alone has a rival: a cited result under the stated condition."""
        if any(one.step.is_exit for one in meaning.effects) or not meaning.is_by_words:
            return False
        results = (step for step in self.scene.steps if step.is_exit and step.operation.value)
        return any(holds_when(Effect(step), case) for step in results)

    def _matches(self, pieces: Sequence[Terms], effects: list[Effect]) -> list[Match]:
        """The test that each piece means. Of two that fit equally, it is the one that guards the effect."""
        own = (Atom(x, one.step, self.scene.constants) for one in effects for test in one.given for x in leaves(test))
        atoms = {atom.test: atom for atom in (*own, *self.atoms)}
        guarding = {leaf for effect in effects for one in conditions_of(effect) for leaf in leaves(one)}

        def rank(match: Match) -> tuple[int, bool]:
            return match.score, match.atom.test in guarding

        options = [sorted(filter(None, (a.match(piece) for a in atoms.values())), key=rank) for piece in pieces]
        found: dict[Expression, Match] = {}
        for fitting in sorted(filter(None, options), key=lambda fitting: rank(fitting[-1]), reverse=True):
            free = [match for match in fitting if match.atom.test not in found][-2:]
            if free and len(set(map(rank, free))) == len(free):
                found[free[-1].atom.test] = free[-1]
        return list(found.values())


def _bare_clause(terms: Terms) -> Clause:
    return Clause(Term("word", "", at=-1), [term for term in terms if term.kind != "mark"])


def _says_more(clause: Clause, matches: list[Match]) -> bool:
    """Words that its tests do not have may turn it round, as in "whose `init` registers no client"."""
    own = (term for term in clause.terms if term.word not in english.OF_A_CONDITION)
    return len(words_of(own).difference(*(match.atom.topic for match in matches))) > _SPARE_WORDS


def _cases(matches: list[Match], *, is_choice: bool, is_denied: bool) -> list[Truths]:
    """The ways for a condition to hold, or not to."""
    each = {match.atom.test: match.truth != is_denied for match in matches}
    return [{test: truth} for test, truth in each.items()] if is_choice != is_denied else [each]


def _is_so(verdicts: list[bool | None], *, happens: bool) -> bool:
    """It happens if any of the operations that could be meant does, and is kept from happening if all are."""
    return True in verdicts if happens else all(verdict is False for verdict in verdicts)


def _unread(sentence: Sentence, shown: Sequence[Shown], *, is_negation_read: bool) -> Doubt | None:
    """A "never", an "only" or the like that no check has accounted for."""
    accounted = {term for found in shown for term in found.terms}
    for term in sentence.main:
        following = sentence.after(term).word
        if term.word == "only":
            is_read = any(one.is_necessary for one in sentence.conditions) or following in english.NEXT | english.LATER
            is_read = is_read or term in accounted
        elif is_negation(term):
            is_read = bool(sentence.conditions) or not accounted.isdisjoint(sentence.terms[term.at : term.at + 4])
            is_read = is_read or (is_negation_read and term.word not in english.ABSOLUTE)
        else:
            is_read = term.word not in english.SWEEPING
        if not is_read:
            is_absolute = term.word in english.ABSOLUTE  # one guard cannot show that there is no other way
            return Doubt("condition", f"What '{term}' says", set() if is_absolute else topic_of(sentence.terms))
    return None
