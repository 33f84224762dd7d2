"""Checks that what a claim says happens stands under the condition that it gives, in that polarity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.atoms import Atom, Match, Truths, evaluated, leaves
from ethogram_handbook.claims.gate.findings import Contradiction, Doubt, Effect, Finding, Shown
from ethogram_handbook.claims.gate.order import called, event_of
from ethogram_handbook.claims.gate.outcomes import told
from ethogram_handbook.claims.gate.prose import Clause, Sentence, Term, Terms, is_negation, words_of
from ethogram_handbook.claims.gate.scene import Scene, Step
from ethogram_handbook.model import trees
from ethogram_handbook.model.trees import Expression
from ethogram_handbook.model.words import clip

_MOST_ATOMS = 400
_SURE = 3  # the score of a match on whose account a claim may be rejected
_NEAREST = 8  # guards of one operation


def conditions_of(effect: Effect) -> list[Expression]:
    return [*effect.step.conditions[-_NEAREST:], *effect.given]


def holds_when(effect: Effect, truths: Truths) -> bool | None:
    """False if these keep it from happening. True if they settle each of its guards that they bear on."""
    touched = [one for one in conditions_of(effect) if evaluated(one, truths) is not None or _bears_on(one, truths)]
    found = [evaluated(one, truths) for one in touched]
    return False if False in found else None if None in found or not found else True


def _bears_on(condition: Expression, truths: Truths) -> bool:
    return any(leaf in truths for leaf in leaves(condition))


def guard_text(effect: Effect) -> str:
    """Its innermost condition."""
    conditions = conditions_of(effect)
    return effect.step.facts.render(trees.normalised(conditions[-1])) if conditions else ""


def described(effect: Effect) -> str:
    step = effect.step
    if step.is_exit:
        return told(step).replace("`", "")
    return f"calls {called(step)}" if step.operation.kind == "call" else f"writes {called(step)}"


def condition_shown(said: str, effect: Effect, truths: Truths) -> Shown:
    step = effect.step
    relevant = [one for one in conditions_of(effect) if evaluated(one, truths) is not None or _bears_on(one, truths)]
    guard = " and ".join(f"`{clip(step.facts.render(trees.normalised(one)), 120)}`" for one in relevant)
    found = f"it {described(effect)} " + (f"when {guard}" if guard else "when nothing else is given")
    return Shown(Proof(said, found, step.path, step.line, "", f"{described(effect)}: {guard}; {step.ground}"))


def other_condition(said: str, effect: Effect, truths: Truths) -> Contradiction:
    step = effect.step
    failed = [one for one in conditions_of(effect) if evaluated(one, truths) is False] or conditions_of(effect)[-1:]
    guard = f"when `{clip(step.facts.render(trees.normalised(failed[-1])), 200)}`" if failed else "under no condition"
    return Contradiction(f"it says '{said}', but the code {described(effect)} {guard} ({step.place})")


@dataclass
class Conditions:
    scene: Scene

    @cached_property
    def atoms(self) -> list[Atom]:
        found: dict[Expression, Atom] = {}
        for step in self.scene.steps:
            choices = (part.test for part in trees.walk(step.operation.value) if type(part) is trees.Choice)
            own = (step.operation.value,) if step.operation.kind == "test" and step.operation.how == "if" else ()
            for condition in filter(None, (*step.conditions[-_NEAREST:], *choices, *own)):
                for leaf in leaves(condition):
                    found.setdefault(leaf, Atom(leaf, step, self.scene.constants))
            if len(found) > _MOST_ATOMS:
                break
        return list(found.values())

    def in_sentence(self, sentence: Sentence, shown: Sequence[Shown]) -> Iterator[Finding]:
        stated = [one for found in shown if set(found.terms) & set(sentence.main) for one in found.effects]
        clauses = sentence.conditions or self._implied(sentence, stated)
        for clause in clauses:
            main = [term for term in sentence.main if term not in clause.terms]
            yield self._judge(clause, _own_part(sentence, clause, main), shown)
        aside = {term for clause in clauses for term in clause.terms}
        accounted = {term for found in shown for term in found.terms}
        for term in (term for term in sentence.main if term not in aside):
            is_marker = term.word == "only" and any(clause.is_necessary for clause in clauses)
            is_read = any(one in accounted for one in sentence.terms[term.at : term.at + 4]) and term.word != "only"
            is_effect = bool(clauses) and is_negation(term)
            if (is_negation(term) or term.word in english.SWEEPING) and not (is_marker or is_read or is_effect):
                yield Doubt("condition", f"What '{term}' says", self.suggestion(stated))
                return

    def _implied(self, sentence: Sentence, effects: list[Effect]) -> list[Clause]:
        """An outcome in a cited branch has a condition, which "a hook that times out" gives with no "when"."""
        exits = [one for one in effects if one.step.is_exit]
        guards = [guard for one in exits for guard in one.step.operation.guards if guard.test and guard.kind != "exit"]
        is_guarded = any(self.scene.cites(exits[0].step.path, guard.line) for guard in guards)
        is_default = any(one.is_fallback for one in effects) and any(map(is_negation, sentence.main))
        if not is_guarded and not is_default:
            return []
        verb = next((t.at for t in sentence.terms if t.word in english.LEAVING and t.at > 1), len(sentence.terms))
        return [Clause(Term("word", "", at=-1), [t for t in sentence.terms[:verb] if t.kind != "mark"])]

    def suggestion(self, effects: Sequence[Effect]) -> str:
        steps = (Effect(step) for step in self.scene.steps if step.operation.kind != "test")
        guarded = [one for one in effects or sorted(steps, key=lambda one: not one.step.is_exit) if guard_text(one)]
        fact = f"{described(guarded[0])} when {guard_text(guarded[0])}" if guarded else ""
        return fact if len(fact) < 200 else ""

    def _judge(self, clause: Clause, main: Terms, shown: Sequence[Shown]) -> Finding:
        effects, is_withheld, is_sure = self._effects(main, shown)
        doubt = Doubt("condition", f"The condition '{str(clause).strip()}'", self.suggestion(effects))
        pieces, is_choice = _pieces(clause)
        if clause.marker.word in ("until", "while") or not effects:
            return doubt
        own = [
            Atom(leaf, one.step, self.scene.constants) for one in effects for test in one.given for leaf in leaves(test)
        ]
        matches = [self._best(piece, own, effects) for piece in pieces]
        fallback = next((one for one in effects if one.is_fallback), None)
        if fallback and not is_withheld and all(_says_absent(piece) != clause.is_opposite for piece in pieces):
            truths = {match.atom.test: match.truth != clause.is_opposite for match in matches if match}
            if holds_when(fallback, truths) is not False:
                return condition_shown(str(clause), fallback, truths)
        found = [match for match in matches if match]
        if len(found) < len(pieces) or len({match.atom.test for match in found}) < len(found):
            return doubt
        # "Only when C" and "unless C" both say that it does not happen in the other case.
        is_needed = clause.is_necessary or clause.is_opposite
        flips = clause.is_necessary and not clause.is_opposite
        each = [{match.atom.test: match.truth != flips} for match in found]
        cases = each if is_choice != flips else [{test: truth for case in each for test, truth in case.items()}]
        expected = is_needed == is_withheld
        verdicts = [[holds_when(effect, case) for effect in effects] for case in cases]
        if all(_is_so(row, happens=expected) for row in verdicts):
            return condition_shown(str(clause), effects[verdicts[0].index(expected)], cases[0])
        wrong = next((at for at, row in enumerate(verdicts) if _is_so(row, happens=not expected)), None)
        if wrong is not None and is_sure and not is_withheld and min(match.score for match in found) >= _SURE:
            is_alone = not expected or all(verdict is False for verdict in verdicts[wrong])
            flipped = {test: truth != (not expected) for test, truth in cases[wrong].items()}
            return other_condition(str(clause), effects[0], flipped) if is_alone else doubt
        return doubt

    def _best(self, piece: Terms, own: list[Atom], effects: list[Effect]) -> Match | None:
        """Of two tests that fit equally, one that guards the effect is meant."""
        guarding = {leaf for effect in effects for one in conditions_of(effect) for leaf in leaves(one)}
        atoms = {atom.test: atom for atom in (*own, *self.atoms)}.values()
        matches = [match for atom in atoms if (match := atom.match(piece))]
        matches.sort(key=lambda match: (match.score, match.atom.test in guarding), reverse=True)
        ranks = [(match.score, match.atom.test in guarding) for match in matches[:2]]
        return matches[0] if matches and len(set(ranks)) == len(ranks) else None

    def _effects(self, main: Terms, shown: Sequence[Shown]) -> tuple[list[Effect], bool, bool]:
        """What a clause says happens, whether it says that this is withheld, and whether that is beyond doubt."""
        words, is_denied = {term.word for term in main}, sum(map(is_negation, main)) % 2 == 1
        stated = [found for found in shown if set(found.terms) & set(main) and found.effects]
        if stated:
            outcomes = [found for found in stated if found.effects[0].step.is_exit] or stated
            is_exit = outcomes[0].effects[0].step.is_exit
            return list(outcomes[0].effects), is_denied or (not is_exit and bool(words & english.WITHHOLDING)), True
        names = [term.name for term in main if term.name and not self.scene.is_own_name(term.name)]
        named = next(filter(None, (self.scene.calling(name) or self.scene.writing(name) for name in names)), None)
        if not named and words & english.LEAVING and not is_denied:
            exits = [step for step in self.scene.steps if step.is_exit and _leaves_early(step)]
            return (
                list(map(Effect, exits)),
                False,
                len(exits) == 1 and bool(words & (english.RAISING | english.RETURNING)),
            )
        steps = named or [step for step in event_of(self.scene, main).steps if step.operation.kind != "test"]
        is_withheld = is_denied != bool(words & english.WITHHOLDING)
        return list(map(Effect, steps)), is_withheld, bool(named) and not words & english.ABSENCES


def _leaves_early(step: Step) -> bool:
    return any(guard.test and guard.kind not in ("exit", "loop") for guard in step.operation.guards)


def _is_so(verdicts: list[bool | None], *, happens: bool) -> bool:
    """It happens if any of the operations that could be meant does, and is kept from happening if all are."""
    return True in verdicts if happens else all(verdict is False for verdict in verdicts)


def _says_absent(piece: Terms) -> bool:
    denials = sum(
        is_negation(term) or term.word in english.ABSENCES or (term.kind == "truth" and not term.value)
        for term in piece
    )
    return denials % 2 == 1


def _pieces(clause: Clause) -> tuple[list[Terms], bool]:
    """The parts of a condition, and whether "or" joins them. A list of values is one part."""
    pieces: list[list[Term]] = [[clause.marker] if clause.marker.word == "without" else []]
    joiners = set()
    for at, term in enumerate(clause.terms):
        rest = clause.terms[at + 1 :]
        is_list = all(one.is_value or one.word in english.JOINERS for one in rest) or len(rest) < 2
        if term.word in ("and", "or", "but") and words_of(pieces[-1]) and not is_list:
            joiners.add(term.word)
            pieces.append([])
        else:
            pieces[-1].append(term)
    return list(pieces), joiners == {"or"}


def _own_part(sentence: Sentence, clause: Clause, main: Terms) -> Terms:
    """Of a sentence with several conditions, what is said between this one and its neighbour."""
    others = [other.marker.at for other in sentence.conditions if other is not clause]
    low = max((at for at in others if at < clause.marker.at), default=-1)
    high = min((at for at in others if at > clause.marker.at), default=len(sentence.terms))
    before = [term for term in main if low < term.at < clause.marker.at]
    after = [term for term in main if clause.marker.at < term.at < high]
    if clause.marker.word in ("if", "when", "whenever", "once", "unless") and len(words_of(before)) > 1:
        return before
    return [*before, *after]
