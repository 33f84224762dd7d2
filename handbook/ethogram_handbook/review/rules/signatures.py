"""Calls and overrides that a changed signature has left behind, and new calls that their callee cannot take."""

from collections.abc import Iterator

from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import ancestors
from ethogram_handbook.languages.tokens.stream import tokens_on
from ethogram_handbook.link.signatures import misfit
from ethogram_handbook.model import trees
from ethogram_handbook.model.chains import Chain, Root
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.ids import node, place, short_name
from ethogram_handbook.model.scopes import EXPORTS, Scope
from ethogram_handbook.model.trees import Attribute, Call, Index, Record, last_name, walk
from ethogram_handbook.model.uses import Arguments, Use, UseKind
from ethogram_handbook.model.values import ClassId, Function
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import nodes_on
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import stem_of

_TRANSPARENT = ("staticmethod", "classmethod", "abstractmethod", "override", "abc.abstractmethod")


def changed_signatures(survey: Survey, edit: Edit) -> Iterator[Finding]:
    graph = survey.graph
    if edit.new.facts.problem:
        return
    for index in edit.symbols:
        new = edit.new.facts.symbols[index]
        old = edit.old.symbol(new.name)
        is_first = edit.new.facts.named[new.name] == index
        if old and is_first and new.kind == "function" and old.parameters != new.parameters:
            if not _only_gained_options(old, new):
                yield from _broken_calls(survey, edit, old, new)
            if new.short not in CONSTRUCTORS:
                yield from _broken_overrides(graph, edit, old, new)
        if old and is_first and new.kind == "function" and _is_plain(new):
            yield from _unawaited_calls(graph, edit, old, new)


def _only_gained_options(old: Symbol, new: Symbol) -> bool:
    """Then every call that fitted still does."""
    kept, gained = new.parameters[: len(old.parameters)], new.parameters[len(old.parameters) :]
    return kept == old.parameters and all(one.is_optional or one.is_rest for one in gained)


def _unawaited_calls(graph: Graph, edit: Edit, old: Symbol, new: Symbol) -> Iterator[Finding]:
    is_async = edit.new.language.checks.must_be_awaited
    if is_async(edit.old.source(old.start, old.end)) or not is_async(edit.new.source(new.start, new.end)):
        return
    for edge in _calls_to(graph, edit.path, new):
        file = graph.files[edge.path]
        if edge.resolved and _is_used_at_once(file, edge):
            why = f"does not await `{new.name}`, which is now async"
            yield Finding(Rule.BROKEN_CALL, why, Line.of(file, edge.line), edit.first_change(new.start))


def _is_used_at_once(file: File, edge: Edge) -> bool:
    """Whether a call's result is dropped or taken apart, and nothing is awaited. What is handed on may be, later."""
    later = [one for one in file.facts.operations(edge.owner) if one.end >= edge.line]
    nodes = [node for one in later for node in walk(one.value)]
    call = next((node for node in nodes if isinstance(node, Call) and node.use == edge.use), None)
    if call is None or "await" in tokens_on(file, edge.line, file.facts.symbols[edge.owner].end):
        return False
    results = [call, *(one.target for one in later if one.value is call and one.target)]
    is_dropped = sum(node is call for node in nodes) == 1
    return is_dropped or any(isinstance(node, Attribute | Index) and node.value in results for node in nodes)


def unfilled_fields(graph: Graph, edit: Edit) -> Iterator[Finding]:
    """A new field that has no default is a new parameter of its class."""
    file, checks = edit.new, edit.new.language.checks
    for field in (file.facts.symbols[index] for index in edit.symbols):
        klass = file.symbol(field.parent) if field.parent and edit.old.symbol(field.parent) else None
        if klass is None or field.kind != "variable" or field.short.startswith("_") or edit.old.symbol(field.name):
            continue
        members = [one for one in file.facts.symbols if one.parent == klass.name]
        head = file.source(klass.start, max(klass.start, members[0].start - 1))
        has_own_way = any(one.short in CONSTRUCTORS or "validator" in "".join(one.decorators) for one in members)
        if has_own_way or not checks.must_be_filled(head, file.source(field.start, field.end)):
            continue
        position = [one for one in members if one.kind == "variable"].index(field)
        for caller, use in _makers(graph, file, klass):
            is_by_position = use.arguments is not None and use.arguments.positional > position
            if not is_by_position and _leaves_out(caller, use.line, klass.short, field.short):
                why = f"makes a `{klass.name}` without the new `{field.short}`, which has no default"
                yield Finding(Rule.BROKEN_CALL, why, Line.of(caller, use.line), edit.came(field.end))


def _makers(graph: Graph, home: File, klass: Symbol) -> Iterator[tuple[File, Use]]:
    """Rust's `Self { … }` has no edge."""
    edges = (edge for edge in _calls_to(graph, home.path, klass) if edge.resolved)
    yield from ((graph.files[edge.path], use) for edge in edges if (use := graph.use_of(edge)))
    own = Chain(Root.SELF, klass.name)
    yield from ((home, use) for use in home.facts.uses if use.kind is UseKind.CALL and use.subject == own)


def _leaves_out(file: File, line: int, klass: str, field: str) -> bool:
    """Whether what is made on a line is given neither the field nor a spread, which may hold it."""
    for made in nodes_on(file, line):
        if isinstance(made, Record) and last_name(made.of_type) in (klass, "Self"):
            return all(entry.name not in ("", field) for entry in made.entries)
        if isinstance(made, Call) and last_name(made.callee) in (klass, "cls"):
            is_spread = any(map(trees.is_spread, made.arguments))
            return not is_spread and all(entry.name not in ("", field) for entry in made.keywords)
    return False


def _arguments(graph: Graph, edge: Edge) -> Arguments | None:
    """Those that go to the callee's parameters."""
    use = graph.use_of(edge)
    if use is None or use.chain is None or use.arguments is None or edge.manner in ("implied", "by prefix"):
        return None
    resolver = graph.resolver(edge.path)
    receivers = resolver.opened(resolver.evaluate(edge.path, use.scope, use.chain.receiver)) if use.chain.steps else []
    return resolver.arguments_for(Function(*place(edge.target)), use.chain, receivers, use.arguments)


def _is_enforced(graph: Graph, edge: Edge) -> bool:
    caller, (path, name) = graph.files[edge.path], place(edge.target)
    callee = graph.files[path]
    is_only = sum(symbol.name == name and symbol.kind == "function" for symbol in callee.facts.symbols) == 1
    is_certain = edge.resolved and is_only and not caller.facts.problem
    return callee.language.checks.enforces_call(edge.path, caller.text, is_certain=is_certain)


def _is_plain(symbol: Symbol) -> bool:
    """Another decorator may supply arguments, or take more."""
    return all(decorator in _TRANSPARENT for decorator in symbol.decorators)


def _shows_all(graph: Graph, callee: Symbol, call: Use) -> bool:
    """Whether a function's parameters decide a call. A decorator can take only a keyword that its file spells."""
    keywords = set(call.arguments.keywords if call.arguments else ()).difference(_names(callee))
    if _is_plain(callee) or not keywords or any(one.is_rest for one in callee.parameters):
        return _is_plain(callee)
    homes = [graph.definitions(one.partition("(")[0].rpartition(".")[2]) for one in callee.decorators]
    paths = {one.path for found in homes for one in found}
    return all(homes) and all(paths.isdisjoint(graph.mentioning(keyword)) for keyword in keywords)


def _broken_calls(survey: Survey, edit: Edit, old: Symbol, new: Symbol) -> Iterator[Finding]:
    """A decorator may supply arguments, so under one a call counts only if neither of them was edited."""
    graph = survey.graph
    for edge in _calls_to(graph, edit.path, new) if _is_plain(new) or old.decorators == new.decorators else ():
        is_edited = survey.is_added(edge.path, edge.line)
        arguments = _arguments(graph, edge) if _is_plain(new) or not is_edited else None
        fault = misfit(new.parameters, arguments) if arguments else ""
        if arguments and fault and not misfit(old.parameters, arguments) and _is_enforced(graph, edge):
            left = Line.of(graph.files[edge.path], edge.line)
            yield Finding(Rule.BROKEN_CALL, f"its call to `{new.name}` {fault}", left, edit.first_change(new.start))


def _calls_to(graph: Graph, home: str, function: Symbol) -> list[Edge]:
    """Only the functions that spell a name of it are linked. A constructor has its classes' names."""
    classes = [node(home, function.parent)] if function.short in CONSTRUCTORS else []
    for klass in classes:
        below = graph.incoming(klass, {"inherits"}, graph.mentioning(short_name(klass)))
        classes += {graph.origin(edge) for edge in below}.difference(classes)
    names, target = set(map(short_name, classes)) or {function.short}, node(home, function.name)
    paths = {home, *(path for name in names for path in graph.mentioning(name))}
    edges: list[Edge] = []
    if classes or function.kind == "class":
        edges += (
            edge
            for name in (function.short, "cls", "Self", "super")
            for edge in graph.incoming_by_name(target, name, paths)
        )
    if not function.parent or classes:
        names |= {alias for path in paths for alias in _aliases(graph.files[path], names)}
        if "default" in graph.files[home].facts.scopes.get(EXPORTS, Scope()).names:
            edges += graph.incoming(target, among=graph.mentioning(stem_of(home)))  # an importer gives it any name
    edges += (edge for name in sorted(names) for edge in graph.incoming_by_name(target, name, graph.mentioning(name)))
    return list({(edge.path, edge.use): edge for edge in edges if edge.kind in ("calls", "constructs")}.values())


def _aliases(file: File, names: set[str]) -> Iterator[str]:
    for scope in file.facts.scopes.values():
        for alias, binding in scope.names.items():
            if any(source.chain.last_name in names for source in binding.sources):
                yield alias


def _names(symbol: Symbol) -> list[str]:
    return [parameter.name for parameter in symbol.parameters if not parameter.is_rest]


def _broken_overrides(graph: Graph, edit: Edit, old: Symbol, new: Symbol) -> Iterator[Finding]:
    checks, target = edit.new.language.checks, node(edit.path, new.name)
    is_same_count = len(_names(old)) == len(_names(new))
    if not checks.overrides_take_all or _names(old) == _names(new) or (is_same_count and not checks.passes_by_name):
        return
    for other in graph.definitions(new.short):
        file = graph.files[other.path]
        symbol = file.facts.symbols[other.symbol]
        is_unchanged = _names(symbol) == _names(old) and not any(one.is_rest for one in symbol.parameters)
        if is_unchanged and symbol.parent and target in ancestors(graph, node(other.path, other.name)):
            why = f"still has the old signature of `{new.name}`"
            yield Finding(Rule.BROKEN_OVERRIDE, why, Line.of(file, symbol.start), edit.first_change(new.start))


def orphaned_overrides(graph: Graph, edit: Edit) -> Iterator[Finding]:
    """A method was renamed, and a subclass still overrides it by the old name, which nothing calls any more."""
    for old in edit.old.facts.symbols:
        klass = edit.new.symbol(old.parent) if old.kind == "function" and not edit.new.symbol(old.name) else None
        if klass is None or klass.kind != "class" or edit.new.facts.problem:
            continue
        line = edit.line_now(defining_line(edit.old, old.start))
        new = edit.new.facts.symbols[edit.new.facts.owner_of(line, line)]
        if new.parent != old.parent or edit.old.symbol(new.name) or _names(new) != _names(old):
            continue
        for other in graph.definitions(old.short):
            file, below = graph.files[other.path], other.name.rpartition(".")[0]
            lineage = graph.resolver(other.path).lineage(ClassId(other.path, below)) if below else []
            if ClassId(edit.path, klass.name) in lineage and not file.symbol(f"{below}.{new.short}"):
                why = f"still overrides `{old.name}`, which is now `{new.short}`"
                left = Line.of(file, defining_line(file, file.facts.symbols[other.symbol].start))
                yield Finding(Rule.BROKEN_OVERRIDE, why, left, edit.first_change(new.start))


def unfit_calls(graph: Graph, edit: Edit) -> Iterator[Finding]:
    """The change calls a function as if it had been changed too."""
    for edge in (edge for owner in sorted(edit.symbols) for edge in graph.links(edit.path).of(owner)):
        if edge.kind not in ("calls", "constructs") or not edge.resolved:
            continue
        callee, call = graph.symbol(edge.target), graph.use_of(edge)
        if callee is None or call is None or callee.kind != "function" or not _shows_all(graph, callee, call):
            continue
        arguments, home = _arguments(graph, edge), graph.files[place(edge.target).path]
        fault = misfit(callee.parameters, arguments) if arguments and not home.facts.problem else ""
        is_unbound = callee.parent and edge.kind == "calls" and call.names[-2:-1] == [callee.parent.rpartition(".")[2]]
        if fault and not (is_unbound and home.language.checks.passes_by_name) and _is_enforced(graph, edge):
            was_so = any((use.subject, use.arguments) == (call.subject, call.arguments) for use in edit.old.facts.uses)
            namesakes = {one.path for one in graph.definitions(callee.short)}
            if not was_so and not graph.incoming(edge.target, {"overrides"}, among=namesakes):  # one may take it
                caller = edit.new.facts.symbols[edge.owner].name or edit.path
                changed = edit.first_change(edge.line)
                if home is edit.new and not edit.old.symbol(callee.name):
                    why = f"its call to the new `{callee.name}` {fault}"
                    yield Finding(Rule.BROKEN_CALL, why, edit.came(edge.line), edit.first_change(callee.start))
                else:
                    left = Line.of(home, defining_line(home, callee.start))
                    yield Finding(Rule.BROKEN_CALL, f"`{caller}` now {fault}", left, changed)
