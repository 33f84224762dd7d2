"""What a clause says happens, under which guards it does, and how to say so as a fact."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.atoms import Truths, evaluated, leaves
from ethogram_handbook.claims.gate.findings import Contradiction, Effect, Shown
from ethogram_handbook.claims.gate.order import called, event_of
from ethogram_handbook.claims.gate.outcomes import errors_of, told
from ethogram_handbook.claims.gate.scene import Scene, Step
from ethogram_handbook.claims.gate.terms import Terms, is_negation, words_of
from ethogram_handbook.model import trees
from ethogram_handbook.model.conditions import normalised
from ethogram_handbook.model.trees import Expression
from ethogram_handbook.model.words import clip, stems

NEAREST = 12  # guards of one operation
_LONGEST_RESULT = 50  # characters, in a fact that is offered


class Meaning(NamedTuple):
    effects: list[Effect]  # any of them may be the one that is meant
    is_withheld: bool = False  # the clause says that it does not happen
    is_sure: bool = False  # a claim may be rejected on this reading
    is_by_words: bool = False  # no name or verb says which operation it is


def meaning_of(scene: Scene, main: Terms, shown: Sequence[Shown]) -> Meaning:
    words, is_denied = {term.word for term in main}, sum(map(is_negation, main)) % 2 == 1
    withholds = bool(words & english.WITHHOLDING)
    if stated := [found.effects for found in shown if set(found.terms) & set(main) and found.effects]:
        effects = max(stated, key=lambda found: (found[0].step.is_exit, found[0].is_fallback))
        return Meaning(list(effects), is_denied or (withholds and not effects[0].step.is_exit), True)
    names = [term.name or term.text for term in main if term.kind == "code" and not scene.is_own_name(term.name)]
    if named := next(filter(None, (scene.calling(name) or scene.writing(name) for name in names)), None):
        is_outcome = bool(words & (english.RAISING | english.RETURNING))
        return Meaning(list(map(Effect, named)), is_denied != withholds, not (is_outcome or words & english.ABSENCES))
    verbs = words_of(term for term in main if term.word in english.LEAVING | english.WITHHOLDING)
    if acting := [
        step
        for step in scene.steps
        if step.operation.kind == "call" and verbs & set(stems(called(step).rpartition(".")[2]))
    ]:
        return Meaning(list(map(Effect, acting)), is_denied)  # "cancels" is `job.cancel()`
    if verbs and (exits := [step for step in scene.steps if step.is_exit and _leaves_early(step)]):
        if words & english.RAISING:
            exits = [step for step in exits if errors_of(step)]
        elif words & english.RETURNING:
            exits = [step for step in exits if step.operation.how != "raise"]
        meant = event_of(scene, main)
        if words & english.RETURNING and meant.steps and all(step.is_exit for step in meant.steps):
            return Meaning(list(map(Effect, meant.steps)), is_denied, True)
        is_sure = len(exits) == 1 and not words & english.RETURNING and bool(words & english.LEAVING)
        return Meaning(list(map(Effect, exits)), is_denied, is_sure)
    event = event_of(scene, main)
    steps = [step for step in event.steps if step.operation.kind != "test" or step.operation.how == "loop"]
    is_sure = event.is_sure and not words & english.ABSENCES
    return Meaning(list(map(Effect, steps)), is_denied != withholds, is_sure, is_by_words=not names)


def _leaves_early(step: Step) -> bool:
    return any(guard.test and guard.kind not in ("exit", "loop") for guard in step.operation.guards)


def conditions_of(effect: Effect) -> list[Expression]:
    return [*effect.step.conditions[-NEAREST:], *effect.given]


def _bearing(effect: Effect, truths: Truths) -> list[Expression]:
    """Those of its conditions that these truths say something of."""
    conditions = conditions_of(effect)
    return [one for one in conditions if evaluated(one, truths) is not None or any(x in truths for x in leaves(one))]


def holds_when(effect: Effect, truths: Truths) -> bool | None:
    """False if these keep it from happening. True if they settle the innermost guard that they bear on."""
    found = [evaluated(one, truths) for one in _bearing(effect, truths)]
    return False if False in found else found[-1] if found else None


def _code(step: Step, condition: Expression) -> str:
    return step.facts.render(normalised(condition))


def described(effect: Effect) -> str:
    step = effect.step
    if step.is_exit:
        return told(step)
    verb = "calls" if step.operation.kind == "call" else "writes" if step.operation.target else "reads"
    return f"{verb} `{called(step)}`"


def facts_for(effects: Sequence[Effect]) -> Iterator[str]:
    """Facts that may state these effects, each with its innermost condition."""
    for effect in effects:
        step, conditions = effect.step, conditions_of(effect)
        when = f" when {_code(step, conditions[-1])}" if conditions else ""
        if step.operation.how in ("return", "fail"):
            results = (step.facts.render(part) for part in trees.walk(step.operation.value))
            short = next((text for text in results if len(text) <= _LONGEST_RESULT), "nothing")
            yield f"returns {short}{when}"
        else:
            yield described(effect).replace("`", "") + when


def condition_shown(said: str, effect: Effect, truths: Truths) -> Shown:
    return guard_shown(said, effect, _bearing(effect, truths))


def guard_shown(said: str, effect: Effect, conditions: Sequence[Expression]) -> Shown:
    step = effect.step
    guard = " and ".join(f"`{clip(_code(step, one), 120)}`" for one in conditions)
    found = f"it {described(effect)} when {guard or 'nothing else is given'}"
    ground = f"{described(effect)} by {step.operation.how}: {guard}; {step.ground}"
    return Shown(Proof(said, found, step.path, step.line, "", ground))


def other_condition(said: str, effect: Effect, truths: Truths) -> Contradiction:
    step, conditions = effect.step, conditions_of(effect)
    failed = [one for one in conditions if evaluated(one, truths) is False] or _bearing(effect, truths) or conditions
    guard = f"when `{clip(_code(step, failed[-1]), 300)}`" if failed else "under no condition"
    return Contradiction(f"it says '{said}', but the code {described(effect)} {guard} ({step.place})")
