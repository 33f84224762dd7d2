"""Which functions run what a model asks for, and which decide whether they may."""

import math
from collections.abc import Iterator
from itertools import pairwise

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.calls import Calls, Field
from ethogram_handbook.claims.units.anatomy.parts import Scored
from ethogram_handbook.claims.units.anatomy.routines import Routine, Way
from ethogram_handbook.claims.units.vocabulary import file_words, is_aside, own_words, owner_words, words_in
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import kind_of, label, place
from ethogram_handbook.model.uses import UseKind

_RUNNERS = words.TOOLS | frozenset(words_in("env environment executor sandbox runtime toolset toolkit invocation"))
_INTERFACE = frozenset(words_in("ui tui gui dialog component components widget view telemetry"))
_NEAR = 6.0


def effect_field(calls: Calls, *kinds: str) -> Field:
    """How far each function is from an effect of these kinds."""
    having = (r.id for r in calls.routines.values() if any(kind_of(effect.target) in kinds for effect in r.effects))
    return calls.towards(dict.fromkeys(having, 0.0), _NEAR)


def _named_for_dispatch(function: str) -> float:
    own, around = own_words(function), {*owner_words(function), *file_words(function)}
    if not own or own[0] in words.DESCRIBING:
        return 0.0
    # In `tool_call` the second word is a noun, so the verb has to come before the thing or stand apart from it.
    verbs = [word for at, word in enumerate(own) if word != "call" or at == 0]
    verb = 1.0 if words.RUNNING.intersection(verbs) else 0.8 if words.HANDLING.intersection(verbs) else 0.0
    if words.TOOLS.intersection(own):
        thing = 1.0
    elif words.TOOLS.intersection(owner_words(function)):
        thing = 0.8 if len(own) == 1 else 0.4
    elif words.WORK.intersection(own):
        thing = 0.55
    else:
        thing = 0.5 if around & words.TOOLS or {"schedul", "executor"} & set(owner_words(function)) else 0.0
    extra = set(own) - words.RUNNING - words.HANDLING - words.TOOLS - words.WORK
    reports = 0.4 if extra & (words.DESCRIBING | words.APPROVING) else 1.0
    # Providers handle tools only by describing them, and a user interface has actions of its own.
    elsewhere = 0.4 if (words.PROVIDERS | _INTERFACE) & {*around, *words_in(place(function).path)[-4:]} else 1.0
    return float(verb * thing * reports * elsewhere * (0.88 if "tool" in own else 0.72) ** len(extra))


def tool_code(calls: Calls) -> set[str]:
    """The functions that run tools, and the tools' own."""
    return {
        function
        for function in calls.routines
        if _named_for_dispatch(function) >= 0.7
        or (
            not {"tool", "invoc"}.isdisjoint(owner_words(function)[-1:])
            and not words.RUNNING.isdisjoint(own_words(function))
        )
    }


def dispatchers(calls: Calls) -> dict[str, Scored]:
    """Functions that look like the running of a tool, wherever they are."""
    acting = effect_field(calls, "subprocess", "files")
    found = {}
    for routine in calls.routines.values():
        if not routine.is_function or routine.short in CONSTRUCTORS:
            continue
        named = _named_for_dispatch(routine.id)
        over_calls = next((loop for loop in routine.loops if _is_over_tool_calls(loop.test)), None)
        if not named and not over_calls:
            continue
        running = next(_running_calls(calls, routine), None)
        score = named * (1.0 + 0.5 * bool(running) + 0.3 * bool(over_calls) + 0.2 * (routine.id in acting.distance))
        if running and over_calls:
            score = max(score, 1.1)
        score *= min(1.0, 0.4 + routine.length / 25)
        if any(
            len(calls.overriders.get(call.target, ())) > 3 and _named_for_dispatch(call.target)
            for call in routine.calls
        ):
            score *= 1.4  # it calls whichever of many kinds of work is wanted
        if len(calls.callers(routine.id)) > 12 or _is_one_tool(calls, routine):
            score *= 0.4
        if running:
            line, text = running[0], f"Runs it through `{running[1]}`."
        elif over_calls:
            line, text = over_calls.line, f"Goes through the calls: `{over_calls.test}`."
        else:
            line, text = 0, ""
        if score > 0.15:
            found[routine.id] = Scored(routine.id, score, line, text)
    return found


def _is_over_tool_calls(header: str) -> bool:
    said = words_in(header)
    pairs = set(pairwise(said))
    return bool(pairs & {("tool", "call"), ("tool", "use"), ("function", "call")}) or "action" in said


def _is_one_tool(calls: Calls, routine: Routine) -> bool:
    return any(len(calls.overriders.get(method, ())) > 4 for method in routine.overrides)


def _running_calls(calls: Calls, routine: Routine) -> Iterator[tuple[int, str]]:
    """Calls such as `tool.execute(…)` and `tool(…)`, whose target depends on what the model chose."""
    facts = calls.graph.files[routine.path].facts
    for use in facts.uses:
        if use.kind is not UseKind.CALL or not routine.start <= use.line <= routine.end or not use.names:
            continue
        *receiver, method = map(words_in, use.names)
        is_on_runner = bool(receiver and receiver[-1] and receiver[-1][-1] in _RUNNERS)
        if is_on_runner and method and (method[0] in words.RUNNING or method[0] in ("communic", "forward", "func")):
            yield use.line, ".".join(use.names)
        elif not receiver and method in (("tool",), ("tool", "fn"), ("tool", "func"), ("handler",), ("func",)):
            yield use.line, use.names[0]


def _named_for_approval(function: str) -> float:
    own, owner = own_words(function), owner_words(function)
    if not own:
        return 0.0
    decides = not words.DECIDING.isdisjoint(own) or len(own) == 1 or own[0] in words.APPROVING
    if words.APPROVING.intersection(own):
        named = 0.6 if own[0] == "approv" and len(own) > 1 else 1.0  # `approve_tool` records an answer
    elif own[0] in ("should", "can") and words.RUNNING.intersection(own) and words.TOOLS.intersection(own):
        named = 1.0
    elif words.GUARDING.intersection(own):
        named = 0.8 if (words.TOOLS | words.WORK).intersection(own) or "polici" in own else 0.3
    elif own[0] in words.DECIDING and own[0] != "get" and len(own) == 1:
        named = 1.0 if (words.APPROVING | {"polici"}).intersection(owner) else 0.0
    else:
        return 0.0
    is_clerical = not (words.DESCRIBING - words.DECIDING - {"with", "for"}).isdisjoint(own) or own[-1] in (
        "messag",
        "item",
    )
    extra = set(own) - words.APPROVING - words.GUARDING - words.DECIDING - words.TOOLS - words.WORK - words.RUNNING
    manner = 0.35 if is_clerical else 0.7 if own[0] in ("get", "is") else 1.0 if decides else 0.8
    return float(named * manner * 0.8 ** len(extra))


def approvers(calls: Calls, dispatch: list[str], loop: str, from_loop: Field) -> list[Scored]:
    """Functions that decide whether a tool may run. They are called on the way to it, or by many of the tools."""
    asking = effect_field(calls, "input")
    from_dispatch = calls.away_from(dict.fromkeys(dispatch, 0.0), 10.0)
    found = []
    for routine in calls.routines.values():
        named = _named_for_approval(routine.id) if routine.is_function else 0.0
        if not named or routine.short in CONSTRUCTORS:
            continue
        callers = calls.callers(routine.id)
        in_tools = len({caller for caller in callers if "tool" in (*file_words(caller), *owner_words(caller))})
        nearness = max(
            math.exp(-from_dispatch.gap(routine.id) / 8),
            0.7 * math.exp(-from_loop.gap(routine.id) / 8),
            min(1.0, in_tools / 4),
        )
        asks = asking.gap(routine.id) <= 3
        is_stub = routine.id in calls.overriders and routine.length < 4
        score = named * nearness * (1.4 if asks else 1.0) * min(1.0, 0.4 + routine.length / 30)
        score *= (0.3 if is_stub else 1.0) * (0.6 if is_aside(routine.id) else 1.0)
        if score > 0.25:
            found.append(Scored(routine.id, score, *_how_it_approves(calls, routine, asking)))
    return found or [one for function in (*dispatch, loop) for one in _asking_a_callback(calls, function)]


def _asking_a_callback(calls: Calls, function: str) -> list[Scored]:
    """Where no function of the product is named for approval, one may be handed in."""
    path, name = place(function)
    facts = calls.graph.files[path].facts
    for use in facts.uses:
        is_own_call = use.kind is UseKind.CALL and facts.symbols[use.owner].name == name
        if is_own_call and use.chain and words.APPROVING.intersection(words_in(use.chain.last_name)):
            return [Scored(function, 1.0, use.line, f"Asks `{use.chain.last_name}`.")]
    return []


def _how_it_approves(calls: Calls, routine: Routine, asking: Field) -> tuple[int, str]:
    for effect in routine.effects:
        if kind_of(effect.target) == "input":
            return effect.line, "Asks the user."
    for call in routine.calls:
        if call.way is Way.CALLS and asking.gap(call.target) <= 1:
            return call.line, f"Asks the user through `{label(call.target)}`."
    return 0, ""
