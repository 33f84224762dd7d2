"""The tools that a model is offered, in each of the ways that people declare one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ethogram_handbook.analysis.reading import destination_of
from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.prose import told
from ethogram_handbook.claims.units.topics.items import Item, Project
from ethogram_handbook.claims.units.vocabulary import words_in
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.flows import Argument, Assigned, Entry, Flow, LiteralValue, Returned
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.words import clip

_REGISTERING = re.compile(r"(?:[\w.]*[._])?(?:tool|action)(?:\(|$)")
_TOOL_NAME = re.compile(r"[A-Za-z][\w.:-]*")
_SPECIFYING = frozenset(words_in("spec definition def info declaration schema define new register add create"))
_SCHEMA_KEYS = frozenset({"parameters", "input_schema", "inputschema", "parametersjsonschema", "args_schema"})
_NAME_FIELDS = ("name", "Name", "NAME", "tool_name", "get_name")
_LONGEST_TEXT = 120
_MOST_STEPS_TO_A_NAME = 3


@dataclass
class _Specification:
    """The arguments of a call, or the entries of an object."""

    owner: int
    line: int
    fields: dict[str, Flow] = field(default_factory=dict)


def tools(project: Project) -> list[Item]:
    graph, found = project.graph, dict[str, Item]()
    files = [graph.files[path] for path in project.about([*words.TOOLS, *words_in("parameters")])]
    code = [file for file in files if file.path in project.paths]
    listed = [item for file in files if not file.language.is_code for item in _listed(file)]
    for way in (_classes, _decorated, _specified):
        for item in (item for file in code for item in way(graph, file)):
            found.setdefault(item.name, item)
    for item in listed:
        found.setdefault(item.name, item)
    return sorted(found.values(), key=lambda item: (words.is_aside(node(item.path, item.symbol)), item.path, item.line))


def _text_of(graph: Graph, path: str, flow: Flow, steps: int = 0) -> str:
    """The string that a flow gives, itself or through constants."""
    if isinstance(flow.source, LiteralValue):
        is_whole = isinstance(flow.source.value, str) and not destination_of(flow.sink).is_computed
        return str(flow.source.value) if is_whole else ""
    for edge in graph.links(path).at(flow.use) if steps < _MOST_STEPS_TO_A_NAME else ():
        home, name = place(edge.target)
        index = graph.files[home].facts.named.get(name) if home in graph.files and edge.kind == "reads" else None
        if index and edge.manner != "on the way" and graph.files[home].facts.symbols[index].kind == "variable":
            given = (one for one in graph.files[home].facts.flows if one.owner == index)
            return next((_text_of(graph, home, one, steps + 1) for one in given), "")
    return ""


def _classes(graph: Graph, file: File) -> Iterator[Item]:
    """A class that descends from a kind of tool, and is not itself only a base."""
    facts = file.facts
    for symbol in facts.symbols:
        scope = facts.scopes.get(symbol.name) if symbol.kind == "class" and not symbol.is_test else None
        bases = scope.get(Slot.BASES) if scope else None
        names = (
            [source.chain.last_name or "".join(source.chain.names[-1:]) for source in bases.sources] if bases else []
        )
        is_tool = any(words_in(name)[-1:] == ("tool",) for name in names)
        if not (is_tool or (scope and words_in(symbol.short)[-1:] == ("tool",) and _runs(file, symbol))):
            continue
        name = _own(graph, file, symbol, _NAME_FIELDS)
        is_base = bool(symbol.parent) or words_in(symbol.short)[:1] in (("base",), ("abstract",), ("tool",))
        if _TOOL_NAME.fullmatch(name) or not (is_base or graph.incoming(node(file.path, symbol.name), {"inherits"})):
            text = _own(graph, file, symbol, ("description",)) or told(symbol, _LONGEST_TEXT)
            name = name if _TOOL_NAME.fullmatch(name) else symbol.short
            if is_tool or name != symbol.short:
                yield Item(name, clip(text, _LONGEST_TEXT), file.path, symbol.name, symbol.start)


def _runs(file: File, klass: Symbol) -> bool:
    methods = (one.short for one in file.facts.symbols if one.parent == klass.name and one.kind == "function")
    return any(not words.RUNNING.isdisjoint(words_in(method)[:1]) for method in methods)


def _own(graph: Graph, file: File, klass: Symbol, names: tuple[str, ...]) -> str:
    """The string that a class gives by one of these names: as a field, from a method, or in what a method returns."""
    for flow in file.facts.flows:
        owner = file.facts.symbols[flow.owner]
        if owner.parent != klass.name:
            continue
        sink, keys, _, _ = destination_of(flow.sink)
        target = sink.target if isinstance(sink, Assigned) else None
        is_field = isinstance(target, Chain) and target.last_name in names and not keys
        is_result = isinstance(sink, Returned) and (keys[0] if len(keys) == 1 else owner.short) in names
        is_named = is_result or (is_field and isinstance(target, Chain) and (target.steps or owner.kind == "variable"))
        if is_named and (text := _text_of(graph, file.path, flow)):
            return text
    return ""


def _decorated(_: Graph, file: File) -> Iterator[Item]:
    for symbol in file.facts.symbols:
        if symbol.kind == "function" and not symbol.is_test and any(map(_REGISTERING.match, symbol.decorators)):
            yield Item(symbol.short, told(symbol, _LONGEST_TEXT), file.path, symbol.name, symbol.start)


def _specified(graph: Graph, file: File) -> Iterator[Item]:
    """`ToolSpec(name="shell")`, `NewTool("bash", …)`, or an object with a name, a description and a schema."""
    facts = file.facts
    for specification, is_surely_a_tool in (*_calls(file), *_objects(file)):
        fields, owner = specification.fields, facts.symbols[specification.owner]
        is_tool = is_surely_a_tool or ("description" in fields and not _SCHEMA_KEYS.isdisjoint(fields))
        if not is_tool or owner.is_test:
            continue
        name = _text_of(graph, file.path, fields["name"]) if "name" in fields else ""
        if not name and is_surely_a_tool and "execute" in fields and owner.kind == "variable":
            name = owner.short
        if _TOOL_NAME.fullmatch(name):
            described = fields.get("description") or fields.get("desc")
            text = _text_of(graph, file.path, described) if described else ""
            yield Item(name, clip(text, _LONGEST_TEXT), file.path, owner.name, specification.line)


def _calls(file: File) -> Iterator[tuple[_Specification, bool]]:
    making = {at: use for at, use in enumerate(file.facts.uses) if use.kind is UseKind.CALL and _makes_tool(use.names)}
    found = {at: _Specification(use.owner, use.line) for at, use in making.items()}
    for flow in file.facts.flows if making else ():
        sink, keys, _, _ = destination_of(flow.sink)
        if isinstance(sink, Argument) and sink.call in found:
            key = sink.keyword or (keys[0] if keys else "name" if sink.position == 0 else "")
            found[sink.call].fields.setdefault(key.lower(), flow)
    return ((specification, True) for specification in found.values())


def _makes_tool(names: list[str]) -> bool:
    said = [word for name in names[-2:] for word in words_in(name)]
    last = words_in(names[-1]) if names else ()
    if not last or "tool" not in said:
        return False
    if last[-1] == "tool":
        return len(last) == 1 or last[0] in _SPECIFYING or names[-1][0].isupper()
    return last[-1] in _SPECIFYING and said[-2:-1] == ["tool"]


def _objects(file: File) -> Iterator[tuple[_Specification, bool]]:
    """A key that comes again starts the next object of a list."""
    found: dict[tuple[int, tuple[str, ...]], list[_Specification]] = defaultdict(list)
    for flow in file.facts.flows:
        keys = destination_of(flow.sink).keys if isinstance(flow.sink, Entry) else ()
        if isinstance(flow.sink, Argument) and flow.sink.keyword:
            keys = (flow.sink.keyword,)
        for depth, key in enumerate(map(str.lower, keys)):
            if key in _SCHEMA_KEYS or (key in ("name", "description") and depth == len(keys) - 1):
                beside = found[flow.owner, keys[:depth]]
                if not beside or (key == "name" and key in beside[-1].fields):
                    beside.append(_Specification(flow.owner, flow.line))
                beside[-1].fields.setdefault(key, flow)
    return ((specification, False) for beside in found.values() for specification in beside)


def _listed(file: File) -> Iterator[Item]:
    """The keys under `tools` in a config file, where each is described."""
    for use in file.facts.uses:
        key = use.subject
        if isinstance(key, Named) and key.holder and key.name in ("description", "docstring"):
            *above, name = key.holder.names or [""]
            if above[-1:] == ["tools"]:
                text = file.lines[use.line - 1].partition(":")[2].strip(" \"'|>-,") or file.source(
                    use.line + 1, use.line + 1
                )
                yield Item(name, clip(text, _LONGEST_TEXT), file.path, file.facts.symbols[use.owner].name, use.line)
