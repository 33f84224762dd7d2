"""The settings, constants and defaults that some code reads, each with its value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ethogram_handbook.analysis.constants import Constants, Definition
from ethogram_handbook.analysis.flow.footprints import reach_of
from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.starts import start_at
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.claims.units.view import Body, span_of
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.ids import kind_of, label, node
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.trees import Call, Constant, Expression, Record, last_name
from ethogram_handbook.model.words import clip, parts
from ethogram_handbook.source.paths import role_of

_LONGEST_VALUE = 160
_FOLLOWED_FIELDS, _STEPS_BACK = 8, 200


@dataclass(frozen=True)
class Value:
    id: str
    name: str
    value: str  # empty when none is known
    is_default: bool
    set_at: Span | None
    used_at: Span


def is_setting(graph: Graph, target: str) -> bool:
    """A flag, a variable of the environment, or a key that one of the project's config files sets.

    Keys are matched by name, so one of a single word, such as `type`, is not taken for a setting.
    """
    if kind_of(target) == "key" and len(parts(label(target))) < 2:
        return False
    return kind_of(target) in ("flag", "env") or (
        kind_of(target) == "key" and declaration_of(graph, target) is not None
    )


def declaration_of(graph: Graph, setting: str) -> Edge | None:
    edges = (edge for edge in graph.incoming(setting, {"defines"}) if role_of(edge.path) == "product")
    is_key = kind_of(setting) == "key"
    return next((edge for edge in edges if not (is_key and graph.files[edge.path].language.is_code)), None)


class Values:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._constants = graph, Constants(graph, defaults=True)

    def read_by(self, bodies: Sequence[Body]) -> list[Value]:
        """Settings first, then constants, then defaults, each in the order of the code."""
        found: dict[str, Value | None] = {}
        for body in bodies:
            for edge in body.edges:
                if edge.kind == "reads" and edge.target not in found:
                    found[edge.target] = self.of(edge)
            found |= {value.id: value for value in self._defaults_of(body)}
        for value in self._behind_tested_fields(bodies):
            found[value.id] = found.get(value.id) or value
        return sorted(filter(None, found.values()), key=lambda value: (not kind_of(value.id), value.is_default))

    def _behind_tested_fields(self, bodies: Sequence[Body]) -> Iterator[Value]:
        """The flags and variables of the environment that reach its first few conditions under another name."""
        tested: dict[str, Edge] = {}
        for body in bodies:
            tests = (one for owner in body.owners for one in body.file.facts.operations(owner) if one.kind == "test")
            lines = {line for test in tests for line in range(test.start, test.end + 1)}
            for edge in body.edges:
                if edge.kind == "reads" and edge.line in lines and not edge.manner and not kind_of(edge.target):
                    tested.setdefault(edge.target, edge)
        flows = FlowGraph(Reader(self._graph))
        for field, read in list(tested.items())[:_FOLLOWED_FIELDS]:
            sources = (
                site for site in reach_of(flows, start_at(flows, field), _STEPS_BACK).sites if site.role == "declares"
            )
            edges = (e for site in sources for e in self._graph.links(site.path).of(site.owner) if e.line == site.line)
            for setting in (edge for edge in edges if kind_of(edge.target) in ("flag", "env")):
                if value := self.of(setting):
                    yield replace(value, name=f"{value.name}, as {label(field)}", used_at=span_of(self._graph, read))

    def of(self, read: Edge) -> Value | None:
        used = span_of(self._graph, read)
        if not kind_of(read.target):
            definition = self._constants.definition_of(read.target)
            return self._defined(read.target, definition, used) if definition else None
        if not is_setting(self._graph, read.target):
            return None
        home = declaration_of(self._graph, read.target)
        default = self._fallback(read) or (self._declared(home) if home else "")
        set_at = span_of(self._graph, home) if home else None
        return Value(read.target, label(read.target), default, True, set_at, used)

    def _defined(self, node_id: str, definition: Definition, used: Span) -> Value | None:
        """A field that has no known default is state, and a lower-case variable that holds an object is no constant."""
        operation, known = definition.operation, self._constants.value_of(definition)
        at = Span(definition.path, "", operation.start, operation.end)
        if definition.rivals and not definition.is_default:
            each = (self._told(definition.path, one.value, one) for one in (operation, *definition.rivals))
            return Value(node_id, label(node_id), clip(" or ".join(each), _LONGEST_VALUE), False, at, used)
        is_empty = known is not None and known.value in (None, ())
        if definition.is_default and (known is None or is_empty):
            return None
        if known is None and not definition.name.isupper():
            return None
        is_told = known and type(operation.value) is not Record  # whose value would be only its keys
        value = str(known) if is_told else self._graph.files[definition.path].facts.render(operation.value)
        return Value(node_id, label(node_id), clip(value, _LONGEST_VALUE), definition.is_default, at, used)

    def _defaults_of(self, body: Body) -> Iterator[Value]:
        for operation in body.file.facts.operations(body.owners[0]):
            is_given = operation.value is not None and operation.value != Constant(None)
            if operation.how == "parameter" and is_given and not operation.closure:
                name, at = f"{body.name}.{last_name(operation.target)}", body.span(operation.start)
                value = self._told(body.file.path, operation.value, operation)
                yield Value(node(body.file.path, name), name, value, True, None, at)

    def _fallback(self, read: Edge) -> str:
        """What a reader takes when it is not set, as in `environ.get("PORT", 80)`."""
        for operation in self._graph.files[read.path].facts.operations_at(read.line):
            if isinstance(call := operation.value, Call) and call.state == read.use and len(call.arguments) == 2:
                return self._told(read.path, call.arguments[1], operation)
        return ""

    def _declared(self, home: Edge) -> str:
        operations = self._graph.files[home.path].facts.operations_at(home.line)
        stores = [one for one in operations if one.kind == "store" and one.value and one.how != "fill"]
        if self._graph.files[home.path].language.is_code:
            stores = [one for one in stores[:1] if one.how == "default"]
        # A line of data that sets several keys does not say which value is this one's.
        return self._told(home.path, stores[0].value, stores[0]) if len(stores) == 1 else ""

    def _told(self, path: str, expression: Expression | None, operation: Operation) -> str:
        known = self._constants.value(path, expression, operation)
        return clip(str(known) if known else self._graph.files[path].facts.render(expression), _LONGEST_VALUE)
