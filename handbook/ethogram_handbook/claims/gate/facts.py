"""Checks the facts that an author gives beside a claim's text. They are exact, so one that does not hold rejects it."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace

from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate.atoms import Atom, leaves, squeezed
from ethogram_handbook.claims.gate.comparing import is_same
from ethogram_handbook.claims.gate.conditions import Conditions
from ethogram_handbook.claims.gate.effects import conditions_of, guard_shown, other_condition
from ethogram_handbook.claims.gate.findings import Contradiction, Doubt, Effect, Finding, Shown
from ethogram_handbook.claims.gate.formulas import formula, is_part_of, stated_guards
from ethogram_handbook.claims.gate.members import collections_in, judge_members
from ethogram_handbook.claims.gate.order import judge_order, named_event
from ethogram_handbook.claims.gate.outcomes import errors_of, exits_returning, raising, told
from ethogram_handbook.claims.gate.qualifiers import changed_elsewhere, senses_of_guards
from ethogram_handbook.claims.gate.scene import Scene, Step, edges_in, is_called
from ethogram_handbook.claims.gate.terms import literal, terms_in, topic_of
from ethogram_handbook.claims.gate.values import Values, contradicted, shown
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model import trees
from ethogram_handbook.model.ids import kind_of, label, place
from ethogram_handbook.model.uses import UseKind
from ethogram_handbook.model.words import listing

FORMS = (
    'writes X, reads X, calls F, raises E, returns V, leaves (each may end in "when C"), X = 3, "a" in X, A before B'
)
_NAME = r"`?([^\s`=]+?)(?:\(\))?`?"
_ACTION = re.compile(
    r"(?i:(writes|reads|calls|raises|throws|returns|leaves))(?:\s+(.+?))??(?:\s+(when|if|unless)\s+(.+))?", re.DOTALL
)
_ORDER = re.compile(rf"{_NAME}\s+(before|after)\s+{_NAME}")
_MEMBER = re.compile(rf"(.+?)\s+(not\s+)?in\s+{_NAME}", re.DOTALL)
_VALUE = re.compile(rf"{_NAME}\s*(?:==?|\sdefaults to\s|\sis\s)\s*(.+)", re.DOTALL)
_EDGE_KINDS = {"writes": ("writes", "defines"), "reads": ("reads",), "calls": ("calls", "constructs", "decorated")}


def check_fact(values: Values, conditions: Conditions, fact: str) -> Finding:
    text = fact.strip()
    text = text[1:-1] if text.count("`") == 2 and text[0] == text[-1] == "`" else text
    if found := _ACTION.fullmatch(text):
        return _action(values, conditions, fact, found)
    if found := _ORDER.fullmatch(text):
        return _order(values.scene, fact, *(found.group(1, 3) if found[2] == "before" else found.group(3, 1)))
    if found := _VALUE.fullmatch(text):
        return _value(values, fact, found[1], found[2])
    if found := _MEMBER.fullmatch(text):
        return _member(values, fact, found)
    return Contradiction(f"{fact[:100]!r} is not a fact. Write one of: {FORMS}", is_only_missing=True)


def condition_in(fact: str) -> str:
    found = _ACTION.fullmatch(fact.strip("` "))
    return (found[4] or "") if found else ""


def _missing(fact: str, instead: str) -> Contradiction:
    return Contradiction(f"the evidence does not show {fact!r}. {instead}", is_only_missing=True)


def _value(values: Values, fact: str, name: str, written: str) -> Finding:
    term, named = literal(written), [one for one in values.named(name) if one.is_value_of(name)]
    spelled = (
        one for one in named if squeezed(values.scene.as_lowered(written)) in _spellings(one.step, str(one.known))
    )
    if matches := [*(one for one in named if is_same(term, one)), *spelled]:
        topics, caveat = (topic_of([term, literal(name)]),), changed_elsewhere(matches[0].changed)
        return replace(shown(term, matches, fact), terms=(), settles="value", topics=topics, caveat=caveat)
    if changed := next((one.changed for one in named if one.changed), ""):
        return Doubt("value", changed_elsewhere(changed))
    if rivals := [one for one in named if not one.known.is_name] or named:
        return contradicted(repr(fact), rivals[0])
    subjects = dict.fromkeys(one.subject for one in values.given if one.subject and not one.known.is_name)
    return _missing(fact, f"It has values for {listing(subjects, 6) or 'no name'}")


def _spellings(step: Step, known: str) -> tuple[str, str]:
    return squeezed(known), squeezed(step.facts.render(step.operation.value))


def _member(values: Values, fact: str, found: re.Match[str]) -> Finding:
    collections = collections_in(values)
    term, named = literal(found[1]), [one for one in collections if one.is_named(found[3])]
    if not named:
        return _missing(fact, f"Its collections are {listing(dict.fromkeys(map(str, collections)), 6) or 'none'}")
    best = max(named, key=lambda one: one.has(term))
    finding = judge_members(values, best, [term], is_denied=bool(found[2]), is_plain=True)
    if not isinstance(finding, Shown):
        return finding
    return replace(
        finding, proof=replace(finding.proof, said=fact), terms=(), settles="member", topics=(topic_of([term]),)
    )


def _order(scene: Scene, fact: str, first: str, second: str) -> Finding:
    events = {name: named_event(scene, name) for name in (first, second)}
    if absent := next((name for name, event in events.items() if not event.steps), None):
        return _missing(fact, f"It does not call, write or read `{absent}`")
    finding = judge_order(fact, events[first], events[second])
    topics = tuple(topic_of(terms_in(name)) for name in (first, second))
    return replace(finding, settles="order", topics=topics) if isinstance(finding, Shown) else finding


def _action(values: Values, conditions: Conditions, fact: str, found: re.Match[str]) -> Finding:
    verb, written = found[1].lower().replace("throws", "raises"), (found[2] or "").strip()
    scene, name = values.scene, written.strip("`").removesuffix("()").replace("::", ".")
    exits = [step for step in scene.steps if step.is_exit]
    if verb == "leaves" or (verb == "returns" and not written):
        effects = [Effect(step) for step in exits if verb == "leaves" or step.operation.how in ("return", "fail")]
        instead = "It " + (listing(dict.fromkeys(map(told, exits)), 6) or "has no exit")
    elif verb == "raises" and not written:
        effects, instead = [Effect(step) for step in exits if errors_of(step)], "It raises nothing"
    elif verb == "returns":
        effects = exits_returning(values, literal(written))
        effects = effects or exits_returning(values, literal(scene.as_lowered(written)))
        instead = "It " + (listing(dict.fromkeys(map(told, exits)), 6) or "returns nothing")
    elif verb == "raises":
        message = literal(written).text if literal(written).kind == "string" else None
        with_it = (step for step in exits if message and errors_of(step) and message in step.statement)
        effects = list(map(Effect, [*raising(scene, name), *with_it]))
        raised = dict.fromkeys(error for step in exits for error in errors_of(step))
        instead = f"It raises {listing(raised, 6) or 'nothing that is tracked'}"
    else:
        return _by_edges(scene, conditions, fact, (verb, name), found)
    if not effects:
        return _missing(fact, instead)
    if found[4]:
        return _when(conditions, fact, effects, found)
    step = effects[0].step
    proof = Proof(fact, f"it {told(step)}", step.path, step.line, "", step.statement, True)
    return Shown(proof, settles="outcome", topics=(topic_of([literal(written)]),))


def _by_edges(
    scene: Scene, conditions: Conditions, fact: str, action: tuple[str, str], found: re.Match[str]
) -> Finding:
    verb, name = action
    known = [(span.path, *entry) for span in scene.spans for entry in _known(scene, verb, span)]
    places = [(path, line) for path, line, names in known if any(is_called(one, name) for one in names)]
    steps = (scene.calling if verb == "calls" else scene.writing)(name) if name and verb != "reads" else []
    if not found[4]:  # a keyword that is passed is no write by itself
        steps = [step for step in steps if step.operation.kind == "store" and "." in name]
        places = places or [(step.path, step.line) for step in steps]
    if not places and not steps:
        nearest = difflib.get_close_matches(name, list(dict.fromkeys(names[0] for _, _, names in known)), 6, 0)
        return _missing(fact, f"It {verb} {listing(nearest, 6) or 'nothing that is tracked'}")
    on_lines = [
        s for s in scene.steps if any(s.path == path and s.line <= at <= s.operation.end for path, at in places)
    ]
    if found[4]:
        return _when(conditions, fact, list(map(Effect, steps or on_lines)), found)
    ground = on_lines[-1].statement if on_lines else ""
    return Shown(Proof(fact, f"it {verb} `{name}`", *places[0], "", ground, is_bare=True))


def _known(scene: Scene, verb: str, span: Span) -> Iterator[tuple[int, list[str]]]:
    """The line of each time that the evidence does this, with every name for it. The first is the one to suggest."""
    graph = scene.graph
    for edge in (edge for edge in edges_in(graph, span) if edge.kind in _EDGE_KINDS[verb]):
        path, name = place(edge.target)
        names = [label(edge.target), edge.target, f"{path.rpartition('.')[0].replace('/', '.')}.{name}"]
        spelled = use.names if (use := graph.use_of(edge)) else []
        if (short := name.rpartition(".")[2]) in spelled:
            names.append(".".join(spelled[: spelled.index(short) + 1]))
        yield edge.line, [*names, ".".join(spelled)] if kind_of(edge.target) == "flag" else names
    if verb == "calls":  # calls that leave the project have no edge
        for use in graph.files[span.path].facts.uses:
            if span.start <= use.line <= span.end and use.kind in (UseKind.CALL, UseKind.DECORATE) and use.names:
                yield use.line, [".".join(use.names)]


def _when(conditions: Conditions, fact: str, effects: list[Effect], found: re.Match[str]) -> Finding:
    if not effects or not conditions.scene.is_lowered:
        return Doubt("condition", f"Guards are not read in this language, so {fact!r}")
    spellings = {text: (atom.test, truth) for atom in conditions.atoms for text, truth in atom.spellings()}
    code = found[4].strip("` ")
    stated = formula(code, spellings) or formula(conditions.scene.as_lowered(code), spellings)
    if stated is None:
        return other_condition(fact, effects[0], {})
    stated = trees.Unary("not", stated) if found[3] == "unless" else stated
    # It may give the guard of one operation, or in turn those of several that do the same.
    each = stated.operands if type(stated) is trees.Binary and stated.operator == "or" else (stated,)
    for choices in ((stated,), each):
        held = [next((one for one in effects if stated_guards(choice, conditions_of(one))), None) for choice in choices]
        if held[0] and all(held):
            return _under(conditions, fact, held[0], stated_guards(choices[0], conditions_of(held[0])))
    if any(is_part_of(stated, guard) for one in effects for guard in conditions_of(one)):
        return Doubt("condition", f"It gives only part of a test, so {fact!r}")
    return other_condition(fact, effects[0], {})


def _under(conditions: Conditions, fact: str, effect: Effect, guards: list[trees.Expression]) -> Shown:
    """A fact that leaves out the innermost branch does not say when the thing happens."""
    found, step = guard_shown(fact, effect, guards), effect.step
    branches = [
        one.condition for one in step.operation.guards if one.kind != "exit" and one.condition in step.conditions
    ]
    later = step.conditions[step.conditions.index(branches[-1]) :] if branches else step.conditions
    if not any(one in guards for one in (*later, *effect.given)):
        return Shown(replace(found.proof, is_bare=True))
    atoms = [Atom(leaf, step, conditions.scene.constants) for guard in guards for leaf in leaves(guard)]
    topic = {word for atom in atoms for word in atom.topic}
    return replace(found, settles="condition", topics=(topic,), senses=senses_of_guards(conditions.scene, step, guards))
