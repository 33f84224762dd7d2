"""A call that hands on every option that its caller has, except a new one."""

from collections import defaultdict
from collections.abc import Iterator

from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.trees import entries_of
from ethogram_handbook.model.words import listing
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import OWN, Occurrence, Role, called_as, key_of, names_in, nodes_on
from ethogram_handbook.review.survey import Sighting, Survey


def dropped_options(survey: Survey) -> Iterator[Finding]:
    for arrival in survey.arrivals:
        for taker in (one for one in arrival.sightings if one.at.role is Role.PARAMETER):
            function = taker.edit.new.facts.symbols[taker.at.owner]
            if taker.edit.old.symbol(function.name) and taker.at.name in (one.name for one in function.parameters):
                for file in survey.holders(taker.edit, called_as(function), arrival.name):
                    yield from _calls_without(file, function, taker)
                for callee in _callees(survey, taker):
                    yield from _calls_without(taker.edit.new, callee, taker)


def _callees(survey: Survey, taker: Sighting) -> Iterator[Symbol]:
    """What the function calls that could already take its new option."""
    graph, calls = survey.graph, names_in(taker.edit.new).within(taker.at.owner)
    for name in dict.fromkeys(one.holder for one in calls if one.role is Role.ENTRY and one.holder):
        definitions = graph.definitions(name)
        for found in definitions if len(definitions) == 1 else ():
            names = (found.name, *(f"{found.name}.{maker}" for maker in CONSTRUCTORS))
            symbols = filter(None, map(graph.files[found.path].symbol, names))
            yield from (one for one in symbols if any(each.name == taker.at.name for each in one.parameters))


def _calls_without(file: File, function: Symbol, taker: Sighting) -> Iterator[Finding]:
    names, new = names_in(file), taker.at.name
    for call in (one for one in names.of(called_as(function)) if one.role is Role.CALL):
        around = names.within(call.owner)
        passed = defaultdict(set)
        for one in (one for one in around if one.group == call.group and one is not call):
            passed[one.key].add(one.role)
        at_hand = _at_hand(file, call)
        older = [one.name for one in function.parameters if one.name != new and key_of(one.name) in at_hand]
        handed_on = [name for name in older if {Role.READ, Role.MEMBER} & passed[key_of(name)]]
        is_by_name = any(Role.ENTRY in passed[key_of(name)] for name in handed_on)
        is_dropped = is_by_name and handed_on == older and taker.at.key in at_hand and not passed[taker.at.key]
        if is_dropped and all(entry.name for node in nodes_on(file, call.line) for entry in entries_of(node)):
            why = f"hands `{call.name}` its {listing([f'`{one}`' for one in handed_on], 3)}, but not its new `{new}`"
            yield Finding(Rule.DROPPED_OPTION, why, Line.of(file, call.line), taker.cited)


def _at_hand(file: File, call: Occurrence) -> set[str]:
    """The parameters of the function that makes a call, and the fields of its class."""
    caller = file.facts.symbols[call.owner]
    scope = file.facts.scopes.get(caller.parent)
    is_from_own = any(one.holder in OWN and one.group == call.group for one in names_in(file).within(call.owner))
    fields = (
        [name for name, binding in scope.names.items() if binding.marks.is_state] if scope and scope.is_class else []
    )
    return {key_of(name) for name in (*(one.name for one in caller.parameters), *(fields if is_from_own else ()))}
