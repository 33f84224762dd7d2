"""Checks what a claim says is raised, caught or returned."""

from collections.abc import Iterator

from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.comparing import is_same
from ethogram_handbook.claims.gate.findings import Contradiction, Doubt, Effect, Finding, Shown
from ethogram_handbook.claims.gate.given import Given
from ethogram_handbook.claims.gate.prose import Sentence
from ethogram_handbook.claims.gate.scene import Scene, Step, is_called
from ethogram_handbook.claims.gate.terms import Term, topic_of
from ethogram_handbook.claims.gate.values import Values
from ethogram_handbook.model import trees
from ethogram_handbook.model.trees import Expression, dotted, last_name
from ethogram_handbook.model.words import clip, listing

_REACH = 4  # terms between a verb and its object
_RAISES = ("raise", "panic", "fail")
_ANY_ERROR = frozenset({"Exception", "BaseException", "Error", "error"})


def errors_of(step: Step) -> list[str]:
    """What an exit raises. One that names no new error raises what its handler caught."""
    operation = step.operation
    if not step.is_exit or operation.how not in _RAISES:
        return []
    value = operation.value
    handlers = [guard for guard in operation.guards if guard.kind == "handler"]
    made = [value, *step.sources(value)] if value else []
    names = [name for one in made for name in _error_names(one, operation.how)]
    is_again = value is None or (type(value) is trees.Name and value.name[:1].islower() and len(names) == 1)
    return [*(dotted(error) for error in handlers[-1].caught), *names] if is_again and handlers else names


def _error_names(value: Expression, how: str) -> list[str]:
    if how == "fail":  # an error that is returned may be wrapped, or be one of several results
        return [name for part in trees.walk(value) if (name := dotted(part))]
    made = value.callee if type(value) is trees.Call else value.of_type if type(value) is trees.Record else value
    return [name] if (name := dotted(made) or last_name(made)) else []


def raising(scene: Scene, name: str) -> list[Step]:
    return [step for step in scene.steps if any(_is_error(one, name) for one in errors_of(step))]


def _is_error(spelled: str, name: str) -> bool:
    return is_called(spelled, name) or is_called(name, spelled)


def returning(values: Values, term: Term) -> list[Given]:
    exits = (one for one in values.given if one.step.is_exit and one.step.operation.how != "raise")
    return [one for one in exits if is_same(term, one) and (one.origin or not one.is_remote)]


def exits_returning(values: Values, term: Term) -> list[Effect]:
    """With those that return what a call or a type of this name makes."""
    made = (step for step in values.scene.mentioning(term.name) if step.is_exit) if term.name else ()
    spelled = (step for step in values.scene.steps if step.is_exit and _squeezed(_result(step)) == _squeezed(term.text))
    return [*(one.effect for one in returning(values, term)), *map(Effect, (*made, *spelled))]


def _squeezed(code: str) -> str:
    bare = "".join(code.replace("'", '"').split())
    return bare[1:-1] if bare[:1] + bare[-1:] == "()" else bare


def _result(step: Step) -> str:
    return step.facts.render(step.operation.value) if step.operation.value else "nothing"


def told(step: Step) -> str:
    if errors := errors_of(step) if step.operation.how != "fail" else []:
        return f"raises `{errors[0]}`"
    return f"returns `{clip(_result(step), 80)}`" if step.operation.how not in ("break", "continue") else "leaves"


def outcome_shown(said: str, term: Term, effects: list[Effect]) -> Shown:
    step = effects[0].step
    return Shown(
        Proof(said, f"it {told(step)}", step.path, step.line, "", step.statement, True), (term,), tuple(effects)
    )


def check_outcomes(values: Values, sentence: Sentence) -> Iterator[Finding]:
    scene = values.scene
    for term in (term for term in sentence.main if term.is_value and not scene.is_own_name(term.name)):
        verb = _verb_of(sentence, term)
        if sentence.is_denied(term) or (verb and sentence.is_denied(verb)):
            continue
        word = verb.word if verb else ""
        if word in english.CATCHING and term.name:
            yield _caught(scene, term)
        elif term.name and (steps := raising(scene, term.name)) and (verb or steps[0].operation.how == "raise"):
            yield outcome_shown(f"raises {term}", term, list(map(Effect, steps)))
        elif word in english.RAISING and term.name[:1].isupper():
            yield _not_raised(scene, term)
        elif word in english.RETURNING and (effects := exits_returning(values, term)):
            yield outcome_shown(f"returns {term}", term, effects)
        elif word in english.RETURNING and verb and sentence.lead(term) == verb:
            yield _not_returned(values, term)


def _verb_of(sentence: Sentence, term: Term) -> Term | None:
    """In "raises a `KeyError`", or in "`KeyError` is raised"."""
    verbs = english.RAISING | english.RETURNING | english.CATCHING
    for earlier in reversed(sentence.terms[max(term.at - _REACH, 0) : term.at]):
        if earlier.word in verbs and earlier in sentence.main:
            return None if sentence.before(earlier).word in ("is", "are") else earlier
        if earlier.kind == "mark" or earlier.word in ("from", "of", "by", "in", "to", "for", "and", "that"):
            break
    passive = sentence.after(term, 2)
    return passive if sentence.after(term).word in ("is", "are") and passive.word in verbs else None


def _caught(scene: Scene, term: Term) -> Finding:
    guards = [(step, guard) for step in scene.steps for guard in step.operation.guards if guard.caught]
    for step, guard in guards:
        if any(_is_error(dotted(error), term.name) for error in guard.caught):
            return Shown(Proof(f"catches {term}", f"it catches {term}", step.path, guard.line, is_bare=True), (term,))
    return Doubt("outcome", f"That it catches {term}", topic_of([term]))


def _not_raised(scene: Scene, term: Term) -> Finding:
    own = [step for step in scene.steps if step.operation.how == "raise"]
    raised = [name for step in own for name in errors_of(step)]
    is_known = bool(own) and all(
        errors_of(step) and errors_of(step)[0].rpartition(".")[2][:1].isupper() for step in own
    )
    by_callee = any(_is_error(name, term.name) for step in scene.callee_steps for name in errors_of(step))
    if not own and not by_callee and (swallowed := _swallowing(scene, term.name)):
        return Contradiction(
            f"it says that {term} is raised, but it is caught, and the code {told(swallowed)} ({swallowed.place})"
        )
    if not is_known or by_callee or term.name in _ANY_ERROR or _may_inherit(scene, raised, term.name):
        return Doubt("outcome", f"That it raises {term}", topic_of([term]))
    true = listing(dict.fromkeys(f"`{name}`" for name in raised))
    return Contradiction(f"it says that {term} is raised, but the cited lines raise {true} ({own[0].place})")


def _swallowing(scene: Scene, name: str) -> Step | None:
    """An exit from a handler of this error."""
    exits = (step for step in scene.steps if step.is_exit)
    handlers = ((step, guard) for step in exits for guard in step.operation.guards if guard.kind == "handler")
    return next((step for step, guard in handlers if any(_is_error(dotted(one), name) for one in guard.caught)), None)


def _may_inherit(scene: Scene, raised: list[str], base: str) -> bool:
    """Whether a class that is raised names this one where it is defined."""
    for found in (found for name in raised for found in scene.graph.definitions(name.rpartition(".")[2])):
        file = scene.graph.files[found.path]
        if base.rpartition(".")[2] in file.lines[file.facts.symbols[found.symbol].start - 1]:
            return True
    return False


def _not_returned(values: Values, term: Term) -> Finding:
    """It is wrong only if what every cited exit gives is known."""
    scene = values.scene
    exits = [step for step in scene.steps if step.operation.how in ("return", "fail")]
    is_name = term.kind == "code" and term.text not in english.EMPTIES.values()
    if not exits and (raised := [step for step in scene.steps if step.operation.how == "raise"]) and not is_name:
        return Contradiction(f"it says that {term} is returned, but the code {told(raised[0])} ({raised[0].place})")
    may_end = term.kind == "truth" and term.value is None and exits and not _ends_in_an_exit(scene)
    is_checkable = not is_name or (term.name[:1].isupper() and term.name.rpartition(".")[2] not in scene.tokens)
    if not exits or may_end or not is_checkable or not all(_is_fixed(scene, step, term) for step in exits):
        return Doubt("outcome", f"That it returns {term}", topic_of([term]))
    true = listing(dict.fromkeys(f"`{clip(_result(step), 60)}`" for step in exits))
    return Contradiction(f"it says that {term} is returned, but the cited lines return {true} ({exits[0].place})")


def _is_fixed(scene: Scene, step: Step, term: Term) -> bool:
    """Whether an exit gives a constant. A name such as `Deny` is also ruled out by one that gives only such names."""
    value = step.operation.value
    if term.name:
        names = [last_name(part) for part in trees.walk(value) if isinstance(part, trees.Name | trees.Attribute)]
        is_made = any(type(part) is trees.Call for part in trees.walk(value))
        return bool(names) and not is_made and all(name[:1].isupper() for name in names)
    results = value.items if type(value) is trees.Items and value.kind == "tuple" else (value,)
    known = [scene.constants.value(step.path, one, step.operation) for one in results]
    return value is None or all(one and not any(source.is_default for source in one.sources) for one in known)


def _ends_in_an_exit(scene: Scene) -> bool:
    last = scene.steps[-1].body.operations[-1]
    return last.kind == "return" and all(guard.kind == "exit" for guard in last.guards)
