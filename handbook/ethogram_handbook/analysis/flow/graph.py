"""The flow graph of a project, which is built only as far as a search goes."""

import math
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from ethogram_core import counted
from ethogram_handbook.analysis.flow.builder import Builder
from ethogram_handbook.analysis.flow.summaries import FILLERS
from ethogram_handbook.analysis.flow.transfers import END, Invocation, Kind, Slot, Target, Transfer, Transfers
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.index.hierarchy import ancestors, descendants
from ethogram_handbook.model import trees
from ethogram_handbook.model.edges import Edge, EdgeKind
from ethogram_handbook.model.facts import CONSTRUCTORS, MEMBER
from ethogram_handbook.model.ids import kind_of, label, node, place, short_name
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.values import ClassId, Function, Type
from ethogram_handbook.model.words import listing, parts, whole
from ethogram_handbook.source.paths import may_reach, role_of

_WRITING: Final[tuple[EdgeKind, ...]] = ("writes", "defines")
_CALLING: Final[tuple[EdgeKind, ...]] = ("calls", "constructs", "decorated", "writes")  # the last, of a setter
_EXITS: Final = ("__exit__", "__aexit__")  # they are given only an error
_FEW_WRITERS: Final = 3
_FEW_USES: Final = 16
_FEW_NAMESAKES: Final = 2  # classes with a field of one name
_EACH_NAMESAKE: Final = 2.0  # each time that they double
_BY_NAME_ALONE: Final = 4.0
_ONE_WORD: Final = 6.5


class Toll(NamedTuple):
    """The cost of going on through a slot that many values share, and the reason for it."""

    cost: float = 0.0
    reason: str = ""


class FlowGraph:
    """Serves one answer."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.graph, self.transfers = reader, reader.graph, Transfers()
        self.roles = {"product"}
        """Those of the files that count. A test that sets or reads a setting is not on its way."""
        self._builders: dict[str, Builder] = {}
        self._joined: set[tuple[Slot, bool]] = set()
        self._local: dict[tuple[Slot, bool], list[Transfer]] = {}
        self._overrides: dict[str, list[str]] = {}

    def builder(self, path: str, owner: int) -> Builder:
        """That of the body in which a symbol's operations stand."""
        index = self.graph.files[path].facts.holder_of(owner)
        if (found := self._builders.get(node(path, str(index)))) is None:
            found = Builder(self.transfers, self.reader, path, index)
            self._builders[found.name] = found
        return found

    def built_at(self, edge: Edge) -> Builder:
        builder = self.builder(edge.path, edge.owner)
        builder.build(builder.body.at(edge.line))
        if edge.kind == "reads" and (edge.use, edge.target) not in builder.explained:  # its statement may be split
            builder.build(builder.body.by_owner.get(edge.owner, ()))
        return builder

    def built_naming(self, path: str, owner: int, name: str) -> Builder:
        builder = self.builder(path, owner)
        builder.build_naming(name)
        return builder

    def builder_of(self, slot: Slot) -> Builder:
        return self._builders[slot.name]

    def edges(self, target: str, kinds: Iterable[EdgeKind]) -> list[Edge]:
        return [edge for edge in self.reader.incoming(target, tuple(kinds)) if self._counts(edge)]

    def _counts(self, edge: Edge) -> bool:
        file = self.graph.files[edge.path]
        may_hold_tests = file.language.family == "rust"
        return role_of(edge.path) in self.roles and not (may_hold_tests and file.facts.symbols[edge.owner].is_test)

    def transfers_at(self, slot: Slot, *, forwards: bool) -> list[Transfer]:
        """All that leave a slot, or all that enter it."""
        key = slot, forwards
        if key not in self._joined:
            self._joined.add(key)
            self._local[key] = list(self._join(slot, forwards))
        return [*self._local[key], *(self.transfers.out_of if forwards else self.transfers.into).get(slot, ())]

    def _join(self, slot: Slot, forwards: bool) -> Iterable[Transfer]:
        """Build the bodies that touch a slot. Returns the transfers that no one body makes."""
        match slot.kind:
            case Kind.DEFINITION if forwards:
                return self._to_readers(slot)
            case Kind.DEFINITION:
                builder = self.builder_of(slot)
                builder.build([builder.body.operations[slot.number]])
            case Kind.READ if not forwards:
                return self._from_definitions(slot)
            case Kind.CAPTURED | Kind.UPDATED:
                return self._of_variable(slot, forwards)
            case Kind.STATE:
                return self._of_state(slot, forwards)
            case Kind.UNTYPED:
                return self._of_untyped(slot, forwards)
            case Kind.EVENT:
                for edge in self.edges(slot.name, ["reads", "writes"]):
                    self.built_at(edge)
            case Kind.FIELDS if forwards:
                return self._to_fields(slot)
            case Kind.FIELDS:
                self._build_fillers(slot.name)
            case Kind.FUNCTION | Kind.INPUTS | Kind.OUTPUTS if slot.number:
                self._build_closure(slot)
            case Kind.FUNCTION if forwards:
                for edge in self.edges(slot.name, ["refers"]):
                    self.built_at(edge)
            case Kind.INPUTS | Kind.OUTPUTS:
                return self._of_function(slot, forwards)
        return ()

    def _build_closure(self, slot: Slot) -> None:
        builder, function = self.builder_of(slot), slot.as_(Kind.FUNCTION)
        if closure := builder.closures.get(function):
            builder.build(builder.body.at(closure.line))
            builder.build_ends(function, slot.kind)

    # Local variables

    def _to_readers(self, slot: Slot) -> Iterator[Transfer]:
        builder = self.builder_of(slot)
        definition = builder.body.operations[slot.number]
        name = definition.target
        if type(name) is not trees.Name:
            return
        builder.build(readers := builder.body.readers(definition))
        yield from (Transfer(slot, builder.read(one, name.name)) for one in readers)
        if captured := builder.variable(Kind.CAPTURED, name):
            yield Transfer(slot, captured if self._home(captured) is builder else captured.as_(Kind.UPDATED))

    def _from_definitions(self, slot: Slot) -> Iterator[Transfer]:
        builder = self._builders[slot.name.rpartition(" ")[0]]
        if (name := builder.reads.get(slot)) is None:
            return
        reaching = builder.body.reaching(name, builder.body.operations[slot.number])
        yield from (Transfer(builder.definition(one), slot) for one in reaching)
        if updated := builder.variable(Kind.UPDATED, name):
            yield Transfer(updated, slot)
            if self._home(updated) is not builder:
                yield Transfer(updated.as_(Kind.CAPTURED), slot)

    def _home(self, variable: Slot) -> Builder:
        path, scope = place(variable.name.rpartition(" ")[0])
        facts = self.graph.files[path].facts
        while scope not in facts.named:  # that of a block or a closure
            scope = scope.rpartition(".")[0]
        return self.builder(path, facts.named[scope])

    def _of_variable(self, slot: Slot, forwards: bool) -> Iterator[Transfer]:
        """The functions inside a variable's own read what is captured, and their assignments count as updates."""
        home, name = self._home(slot), slot.name.rpartition(" ")[2]
        prefix, symbols = f"{place(home.function.name).name}.", home.facts.symbols
        inner = [at for at in sorted(home.file.terms.by_symbol(whole(name))) if symbols[at].name.startswith(prefix)]
        for builder in dict.fromkeys([home, *(self.builder(home.path, at) for at in inner)]):
            is_home = builder is home
            if slot.kind is Kind.UPDATED or (forwards and not is_home):
                builder.build_naming(name)
            if forwards and (slot.kind is Kind.UPDATED or not is_home):
                reads = ((one, builder.reads[one]) for one in builder.reads_by_name.get(name, ()))
                yield from (Transfer(slot, one) for one, read in reads if builder.variable(slot.kind, read) == slot)
            elif not forwards and (slot.kind is Kind.CAPTURED) == is_home:
                yield from (Transfer(one, slot) for one in builder.definitions_of(slot, name))

    # State

    def _of_state(self, slot: Slot, forwards: bool) -> Iterator[Transfer]:
        state, name = slot.name, short_name(slot.name)
        edges = self.edges(state, ("reads", *_WRITING) if forwards else _WRITING)
        for edge in edges:
            if forwards and edge.kind != "reads" and not kind_of(state) and edge.kind == "defines":
                continue
            is_explained = (edge.use, state) in self.built_at(edge).explained
            if forwards and edge.kind == "reads" and not is_explained and not self._is_a_flags_parameter(edge):
                yield Transfer(slot, END, Site(edge.path, edge.owner, edge.line, "uses", edge.resolved))
        klass = state.rpartition(".")[0]
        is_field = not kind_of(state) and "." in place(state).name
        if not (forwards or is_field or kind_of(state)):
            self._build_method_calls(state)
        if is_field and not forwards:
            yield from (one for one in self._to_fields(Slot(Kind.FIELDS, klass)) if one.target == slot)
        if forwards and not self.reader.is_quick and self._may_be_read_untyped(state, is_field):
            yield Transfer(slot, Slot(Kind.UNTYPED, name))

    def _build_method_calls(self, variable: str) -> None:
        """A summary may know that a method changes a module's variable, where the linker sees only a read."""
        edges = [edge for edge in self.edges(variable, ["reads"]) if edge.manner == "on the way"]
        for edge in edges if len(edges) <= _FEW_USES else ():
            self.built_at(edge)

    def _may_be_read_untyped(self, state: str, is_field: bool) -> bool:
        """A module of settings is often loaded at run time, and its constants are read as attributes of something."""
        if kind_of(state):
            return kind_of(state) == "key"
        name = short_name(state)
        return (
            (len(parts(name)) > 1 or self.graph.unresolved_named(name) > 0)
            if is_field
            else name.isupper() and "_" in name
        )

    def _is_a_flags_parameter(self, edge: Edge) -> bool:
        """Such a read is followed as a local variable's."""
        use = self.graph.use_of(edge)
        if use is None or use.chain or kind_of(edge.target) != "flag":
            return False
        return self.graph.files[edge.path].language.is_code

    def _of_untyped(self, slot: Slot, forwards: bool) -> Iterable[Transfer]:
        for path, owner in self.symbols_naming(slot.name):
            self.built_naming(path, owner, slot.name)
        return [] if forwards else [Transfer(Slot(Kind.STATE, f"key:{slot.name}"), slot)]

    def symbols_naming(self, name: str) -> Iterator[tuple[str, int]]:
        """Those in code whose own lines have a name."""
        term = whole(name)
        for path in sorted(self.graph.mentioning(name)):
            file = self.graph.files[path]
            if role_of(path) in self.roles and file.language.is_code and name in file.text:
                yield from ((path, owner) for owner in sorted(file.terms.by_symbol(term)))

    def _build_fillers(self, klass: str) -> None:
        """The lines of a class that fill its fields without naming them."""
        path, name = place(klass)
        file = self.graph.files[path]
        for filler in FILLERS:
            for owner in sorted(file.terms.by_symbol(whole(filler))):
                if file.facts.symbols[owner].parent == name:
                    self.built_naming(path, owner, filler)

    def _to_fields(self, slot: Slot) -> Iterator[Transfer]:
        for position, (name, field) in enumerate(self.reader.all_fields_of(slot.name).items()):
            yield Transfer(slot, Slot(Kind.STATE, field), load=(name,))
            yield Transfer(slot, Slot(Kind.STATE, field), load=(position,))

    def toll(self, slot: Slot, *, forwards: bool) -> Toll:
        if slot.kind is Kind.UNTYPED or (slot.kind is Kind.STATE and kind_of(slot.name) in ("key", "column")):
            name = short_name(slot.name) if slot.kind is Kind.STATE else slot.name
            spread = excess(len(self.graph.mentioning(name)), _FEW_USES)
            spread += _EACH_NAMESAKE * excess(len(self.graph.declared(MEMBER, name)), _FEW_NAMESAKES)
            cost = _BY_NAME_ALONE + spread + _ONE_WORD * (len(parts(name)) < 2)
            return Toll(cost, f"only the name `{name}` ties it to other keys and attributes")
        if slot.kind is Kind.EVENT:
            places = len(self.edges(slot.name, ["reads", "writes"]))
            return Toll(_EACH_NAMESAKE * excess(places, _FEW_WRITERS), f"{places} places name `{label(slot.name)}`")
        if slot.kind is not Kind.STATE or kind_of(slot.name):
            return Toll()
        writes = [edge for edge in self.edges(slot.name, ["writes"]) if self.graph.files[edge.path].language.is_code]
        writers, reads = len({(edge.path, edge.owner) for edge in writes}), len(self.edges(slot.name, ["reads"]))
        cost = 1.5 * excess(writers, _FEW_WRITERS) + excess(reads, _FEW_USES) * forwards
        return Toll(
            cost,
            f"`{label(slot.name)}` is written by {counted(writers, 'function')} and read in {counted(reads, 'place')}",
        )

    # Functions

    def _of_function(self, slot: Slot, forwards: bool) -> Iterator[Transfer]:
        """The inputs of a class are those of its constructor, or else its fields."""
        path, name = place(slot.name)
        facts = self.graph.files[path].facts
        if (index := facts.named.get(name)) is None:
            return
        if facts.symbols[index].kind != "class":
            for namesake in facts.by_short_name[facts.symbols[index].short]:  # overloads, and `impl` blocks
                if facts.symbols[namesake].name == name:
                    self.builder(path, namesake).build_ends(slot.as_(Kind.FUNCTION), slot.kind)
        elif slot.kind is Kind.INPUTS and forwards:
            resolver = self.graph.resolver(path)
            found = resolver.member(Type(ClassId(path, name)), resolver.constructor) if resolver.constructor else []
            constructors = [Slot(Kind.INPUTS, one.node) for one in found if type(one) is Function]
            yield Transfer(slot, constructors[0] if constructors else slot.as_(Kind.FIELDS))

    def callees(self, invocation: Invocation) -> list[Target]:
        """Those that the linker found, with the methods that may stand in for them."""
        found = list(invocation.targets)
        for function, _, is_exact in invocation.targets:
            if not is_exact:
                found += (Target(Slot(Kind.FUNCTION, other), False) for other in self._overriding(function.name))
        return found

    def callee_note(self, arguments: Slot) -> str:
        invocation = self.transfers.invocations.get(arguments)
        names = [f"`{label(target.function.name)}`" for target in invocation.targets] if invocation else []
        return f"to {listing(names, 2)}" if names else ""

    def _overriding(self, method: str) -> list[str]:
        if method not in self._overrides:
            is_method = "." in place(method).name and short_name(method) not in CONSTRUCTORS
            found = descendants(self.graph, method, "overrides", self.reader.hierarchy) if is_method else []
            self._overrides[method] = [one for one in found if may_reach(place(method).path, place(one).path)]
        return self._overrides[method]

    def calls_of(self, function: Slot) -> list[tuple[Edge, bool]]:
        """The edges of the calls that may run a function, each with whether that is certain."""
        if function.number:
            return []
        found = [(edge, edge.resolved) for edge in self.edges(function.name, _CALLING)]
        for method in ancestors(self.graph, function.name) if short_name(function.name) not in CONSTRUCTORS else ():
            found += ((edge, False) for edge in self.edges(method, ["calls"]) if edge.manner != "super")
        return found

    def invocations_at(self, edge: Edge) -> list[Invocation]:
        builder = self.built_at(edge)
        calling = self.transfers.calling.get(Slot(Kind.FUNCTION, edge.target), ())
        return [one for one in calling if one.slot.name == builder.name]

    def unspelled_calls(self, site: Site) -> Iterator[Edge]:
        """Those of a site's statement that take arguments, and that no transfer stands for."""
        builder = self.builder(site.path, site.owner)
        for edge in builder.links.of(site.owner):
            if edge.kind != "calls" or edge.manner not in ("implied", "over HTTP"):
                continue
            is_here = edge.line == site.line or any(one.start == edge.line for one in builder.body.at(site.line))
            takes_it = is_here and self.reader.parameters(edge.target) and short_name(edge.target) not in _EXITS
            if takes_it and not self.invocations_at(edge):
                yield edge

    def taking(self, keyword: str, path: str) -> list[Slot]:
        """The functions that have a parameter of this name."""
        symbols = ((other, self.graph.files[other].facts.symbols[at]) for other, at in self.symbols_naming(keyword))
        having = ((other, one) for other, one in symbols if any(each.name == keyword for each in one.parameters))
        return [Slot(Kind.FUNCTION, node(other, one.name)) for other, one in having if may_reach(path, other)]


def excess(count: int, usual: int) -> float:
    """A cost that grows with each doubling beyond what is usual."""
    return math.log2(max(1.0, count / usual))
