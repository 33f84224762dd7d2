"""Resolves what people and models write to point at code: `path::symbol`, `path:10-24`, a dotted or a bare name."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.registry import LANGUAGES, is_code
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.model.edges import TOUCHING, Edge
from ethogram_handbook.model.facts import FLAG, MEMBER, FileFacts
from ethogram_handbook.model.ids import (
    STATE_KINDS,
    Place,
    is_named_state,
    kind_of,
    label,
    node,
    place,
    short_name,
    state_node,
)
from ethogram_handbook.model.scopes import UNBOUND
from ethogram_handbook.model.uses import Named
from ethogram_handbook.model.values import Function, Module, State, Type, Value
from ethogram_handbook.model.words import terms
from ethogram_handbook.source.paths import role_of

LONGEST_REF = 1000
_FEW_HOLDERS = 5
_LINES = re.compile(r"(.*[^:])(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?")


@dataclass(frozen=True)
class Span:
    path: str
    symbol: str
    start: int
    end: int

    @property
    def ref(self) -> str:
        return node(self.path, self.symbol) if self.symbol else self.path

    def meets(self, start: int, end: int) -> bool:
        return start <= self.end and self.start <= end


@dataclass(frozen=True)
class Match:
    node: str
    span: Span


@dataclass(frozen=True)
class Resolution:
    matches: list[Match] = field(default_factory=list)
    problem: str = ""  # why there is no match
    near: list[str] = field(default_factory=list)

    @property
    def candidates(self) -> list[str]:
        refs = [match.span.ref if "::" in match.node else match.node for match in self.matches]
        return refs if len(refs) > 1 else self.near

    def complaint(self, ref: str) -> str:
        """Why this is not one span, and what to write instead."""
        options = ", ".join(self.candidates[:6])
        if self.matches:
            return f"{ref!r} could be any of {len(self.matches)} symbols. Name one: {options}"
        return f"{ref[:200]!r}: {self.problem}" + (f". Nearest: {options}" if options else "")


def look_up(graph: Graph, ref: str) -> Resolution:
    ref = ref.strip().strip("`").removesuffix("()")
    if not ref or len(ref) > LONGEST_REF:
        return Resolution(problem=f"a ref is path::symbol, path:10-24 or a name, of 1 to {LONGEST_REF} characters")
    lines = None
    if found := _LINES.fullmatch(ref):
        ref, lines = found[1], (int(found[2]), int(found[3] or found[2]))
    written, separator, name = ref.partition("::")
    paths = _paths(graph, written)
    if len(paths) == 1 and graph.files[paths[0]].facts.skipped:
        return Resolution(problem=f"the file is skipped ({graph.files[paths[0]].facts.problem})")
    if paths:
        name = name.replace("::", ".")
        exact = [match for path in paths for match in _in_file(graph, path, name, exactly=True)]
        matches = exact or [match for path in paths for match in _in_file(graph, path, name)]
    elif "/" in written or "\\" in written or (is_code(written) and (separator or lines)):
        near = _nearest(graph, name, []) if name else difflib.get_close_matches(written, graph.files, 3)
        return Resolution(problem="no such file in the project", near=near)
    else:
        name = ref.replace("::", ".").removeprefix("self.")
        matches = _anywhere(graph, name)
    if not matches:
        problem = f"no such symbol in {paths[0]}" if paths else "no such symbol"
        return Resolution(problem=problem, near=_nearest(graph, name, paths))
    return (
        _narrowed(graph, matches, *lines)
        if lines
        else Resolution(list({m.node: m for m in matches[::-1]}.values())[::-1])
    )


def _paths(graph: Graph, written: str) -> list[str]:
    if written in graph.files:
        return [written]
    if not re.search(r"[./\\]", written):
        return []
    path = written.replace("\\", "/").removeprefix(f"{graph.root.as_posix()}/").removeprefix("./")
    if path in graph.files:
        return [path]
    folded = "/" + _folded(path)
    found = [known for known in graph.files if f"/{_folded(known)}".endswith(folded)]
    return sorted([known for known in found if len(known) == len(path)] or found)


def _folded(path: str) -> str:
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).lower()


def _in_file(graph: Graph, path: str, name: str, *, exactly: bool = False) -> Iterator[Match]:
    facts, name = graph.files[path].facts, unicodedata.normalize("NFKC", name)
    short = name.rpartition(".")[2]

    def is_meant(full: str) -> bool:
        return full == name or (not exactly and full.endswith(f".{name}"))

    is_only = exactly and len(facts.by_short_name.get(short, ())) > 1 and len(facts.named) == len(facts.symbols)
    indexes = [facts.named[name]] if is_only and name in facts.named else facts.by_short_name.get(short, [])
    for symbol in (facts.symbols[index] for index in indexes):
        if is_meant(symbol.name):
            yield Match(node(path, symbol.name), Span(path, symbol.name, symbol.start, symbol.end))
    if exactly and name in facts.named:
        return
    for member in facts.declared(MEMBER):
        full = f"{member.detail}.{short}"
        if member.name == short and is_meant(full) and full not in facts.named and _is_state(graph, path, full):
            line = _first_use(facts, member.detail, short)
            yield Match(node(path, full), Span(path, full, line, line))


def _is_state(graph: Graph, path: str, name: str) -> bool:
    klass, _, attribute = name.rpartition(".")
    scope = graph.files[path].facts.scopes.get(klass)
    return scope is not None and scope.is_class and scope.names.get(attribute, UNBOUND).marks.is_state


def _first_use(facts: FileFacts, klass: str, attribute: str) -> int:
    """An instance attribute has no definition, so its first use stands for it."""
    inside = (use for use in facts.uses if use.scope.startswith(f"{klass}."))
    return min((use.line for use in inside if use.chain and use.chain.steps == (attribute,)), default=1)


def _anywhere(graph: Graph, name: str) -> list[Match]:
    kind, _, rest = name.partition(":")
    if kind in STATE_KINDS and rest:
        return _named_state(graph, rest, kind)
    pieces = unicodedata.normalize("NFKC", name).split(".")
    defining = {found.path for found in graph.definitions(pieces[-1])}
    holders = sorted(defining | {found.path for found in graph.declared(MEMBER, pieces[-1])})
    if len(pieces) > 1 and len(holders) > _FEW_HOLDERS:  # the class, or else the module, must be named there too
        near = graph.mentioning(pieces[-2])
        holders = [path for path in holders if path in near or pieces[-2] in path]
    matches: list[Match] = []
    for path in (path for path in holders if graph.files[path].language.is_code):
        module = path.rpartition(".")[0].removesuffix("/__init__").split("/")
        for split in range(len(pieces)):
            if not split or module[-split:] == pieces[:split]:
                matches += _in_file(graph, path, ".".join(pieces[split:]), exactly=split > 0)
    matches = matches or _imported(graph, name) or _named_state(graph, name, "")
    if not matches and (flags := graph.declared(FLAG, pieces[-1])):
        matches = _named_state(graph, flags[0].detail, "flag")
    if not matches:
        keyed = (path for path in holders if not graph.files[path].language.is_code)
        matches = [match for path in keyed for match in _in_file(graph, path, name)]
    if len({match.node for match in matches}) > 1:
        matches = list({state_of(graph, match.node): match for match in matches[::-1]}.values())[::-1]
    return [match for match in matches if role_of(match.span.path) == "product"] or matches


def along_import(graph: Graph, dotted: str) -> Iterator[Place]:
    """What each longer start of a dotted name means, as an import would find it, through re-exports."""
    first, *rest = dotted.split(".")
    if not all(piece.isidentifier() for piece in (first, *rest)):
        return
    for language in LANGUAGES.values():
        if language.imports_by_dots:
            resolver = language.resolver_class(Lookup(graph))
            values = [resolver.module(first, "")]
            yield _place_of(resolver, values)
            for piece in rest:
                values = resolver.step(values, piece)
                yield _place_of(resolver, values)


def _place_of(resolver: Resolver, values: list[Value]) -> Place:
    """It has no path if the values are nothing of the project's."""
    for value in values:
        if isinstance(value, Function | State):
            return place(value.node)
        if isinstance(value, Type):
            return place(value.klass.node)
        if isinstance(value, Module) and (path := resolver.file_of(value)):
            return Place(path, "")
    return Place("", "")


def _imported(graph: Graph, dotted: str) -> list[Match]:
    found = [*along_import(graph, dotted)][-1:]
    return [match for path, name in found if path for match in _in_file(graph, path, name, exactly=True)]


def _named_state(graph: Graph, name: str, kind: str) -> list[Match]:
    """An environment variable, flag, key, table or column, at its definition or else at its first use."""
    found: dict[str, list[Edge]] = {}
    paths = sorted(graph.mentioning(name))
    if len(paths) > _FEW_HOLDERS and not name.isupper():  # linking is dear, and few of so many hold it as a string
        paths = [path for path in paths if _spells(graph.files[path].facts, name)]
    for path in paths:
        for target, edges in graph.links(path).by_target.items():
            if is_named_state(target) and target.startswith(kind) and name in (label(target), short_name(target)):
                found.setdefault(target, []).extend(edge for edge in edges if edge.kind in TOUCHING)
    if not found and name.isupper() and kind in ("", "env"):  # no file spells a variable that has a prefix
        endings = (name.lower().split("_", at)[-1] for at in range(name.count("_") + 1))
        fields = (
            one for ending in endings for field in (ending, ending.upper()) for one in graph.declared(MEMBER, field)
        )
        found[state_node("env", name)] = graph.incoming(state_node("env", name), among={one.path for one in fields})
    targets = [target for target, edges in found.items() if edges]
    matches = []
    for target in [target for target in targets if kind_of(target) not in ("key", "tag")] or targets:
        edge = min(found[target], key=lambda edge: (role_of(edge.path) != "product", edge.kind != "defines"))
        matches.append(Match(target, Span(edge.path, place(graph.origin(edge)).name, edge.line, edge.line)))
    return matches


def _spells(facts: FileFacts, name: str) -> bool:
    last = name.rpartition(".")[2]
    return any(type(use.subject) is Named and use.subject.name.endswith(last) for use in facts.uses)


def state_of(graph: Graph, node_id: str) -> str:
    """The node that edges use for this one: an attribute belongs to the first class that has it."""
    path, name = place(node_id)
    if not path or not _is_state(graph, path, name):
        return node_id
    klass, _, attribute = name.rpartition(".")
    return graph.resolver(path).state_home(State(path, klass, attribute)).node


def _narrowed(graph: Graph, matches: list[Match], start: int, end: int) -> Resolution:
    holding = [match for match in matches if match.span.start <= start <= end <= match.span.end]
    if not holding:
        span = matches[0].span
        return Resolution(problem=f"lines {start}-{end} are not inside {span.ref}, which is at {span.start}-{span.end}")
    narrowed = []
    for match in holding:
        facts = graph.files[match.span.path].facts
        name = match.span.symbol or facts.symbols[facts.owner_of(start, end)].name
        narrowed.append(Match(node(match.span.path, name), replace(match.span, symbol=name, start=start, end=end)))
    return Resolution(narrowed)


def _nearest(graph: Graph, name: str, paths: list[str]) -> list[str]:
    short = name.rpartition(".")[2]
    holders = sorted((graph.postings[term] for term in set(terms(short))), key=len)
    others = [path for files in holders for path in sorted(files) if is_code(path)][:60]
    symbols = {
        node(path, symbol.name): symbol
        for path in dict.fromkeys([*paths, *(others or sorted(filter(is_code, graph.files))[:200])])
        for symbol in graph.files[path].facts.symbols[1:]
    }
    close = difflib.get_close_matches(short, {symbol.short for symbol in symbols.values()}, 4, 0.55)
    found = [id_ for wanted in close for id_, symbol in symbols.items() if symbol.short == wanted]
    return (found or [id_ for id_ in symbols if id_.rpartition("::")[0] in paths])[:5]
