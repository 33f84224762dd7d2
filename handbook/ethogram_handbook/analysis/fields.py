"""Where a field is declared, filled, copied, serialised, stored, loaded and shown, under any spelling of its name."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.model import trees
from ethogram_handbook.model.edges import TOUCHING, Edge
from ethogram_handbook.model.ids import kind_of, label, place, short_name
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.sites import Role, Site
from ethogram_handbook.model.words import parts, whole
from ethogram_handbook.source.paths import role_of

_MOST_FILES = 40
_MOST_SIBLINGS = 24


class Handler(NamedTuple):
    """A symbol in which several fields of one class appear, and where a new field would therefore be wanted."""

    site: Site
    fields: tuple[str, ...]


def counterparts_of(reader: Reader, field: str) -> list[str]:
    """The keys, columns, flags and other classes' fields that go by the same name, in any language.

    A name of one word could mean anything, so there the file must name another field of the class as well.
    """
    graph, name = reader.graph, short_name(field)
    paths = sorted(path for path in graph.mentioning(name) if role_of(path) != "test")
    if len(parts(name)) < 2:
        siblings = [other for other in reader.fields_of(field.rpartition(".")[0]) if other != name]
        naming = [graph.mentioning(other) for other in siblings[:_MOST_SIBLINGS] if len(parts(other)) > 1]
        paths = [path for path in paths if any(path in holders for holders in naming)]
    term, found = whole(name), dict[str, None]()
    for path in paths if len(paths) <= _MOST_FILES else ():
        for target, edges in graph.links(path).by_target.items():
            is_state = any(edge.kind in TOUCHING for edge in edges)
            if is_state and target != field and whole(short_name(target)) == term:
                found[target] = None
    return list(found)


def footprint_of_field(reader: Reader, field: str) -> Footprint:
    sites = list(_sites(reader, field, is_own=True))
    is_plain_word = len(parts(short_name(field))) < 2
    own_paths = {site.path for site in sites}
    for other in counterparts_of(reader, field):
        found = _sites(reader, other, is_own=False)
        sites += (site for site in found if not (is_plain_word and kind_of(other) == "key") or site.path in own_paths)
    distinct = {(site.path, site.line): site for site in reversed(sites)}
    return Footprint(label(field), "field", [site for site in sites if distinct[site.path, site.line] is site])


def _sites(reader: Reader, state: str, *, is_own: bool) -> Iterator[Site]:
    edges = sorted(reader.incoming(state, TOUCHING), key=lambda edge: edge.kind != "defines")
    for edge in edges:
        if role_of(edge.path) != "test":
            role = role_at(reader, edge)
            note = "" if is_own else f"{role} `{label(state)}`"
            yield Site(edge.path, edge.owner, edge.line, role, is_own and edge.resolved, note, not is_own)


def role_at(reader: Reader, edge: Edge) -> Role:
    """What one read or write does with a field."""
    kind, is_code = kind_of(edge.target), reader.graph.files[edge.path].language.is_code
    if edge.kind == "defines":
        return "declares" if is_code else "fills"
    if kind in ("key", "column") and edge.kind == "writes":
        return "serialises" if kind == "key" else "stores"
    if edge.kind == "writes":
        written = (part for value in _values_written(reader, edge) for part in trees.walk(value))
        return "loads" if any(map(_is_read_by_name, written)) else "fills"
    if not is_code or edge.manner == "in a template":
        return "shows"
    return "loads" if kind in ("key", "column") else _role_of_read(reader, edge)


def _operations_at(reader: Reader, edge: Edge) -> list[Operation]:
    return reader.graph.files[edge.path].facts.body(edge.owner).at(edge.line)


def _values_written(reader: Reader, write: Edge) -> Iterator[trees.Expression | None]:
    for operation in _operations_at(reader, write):
        if getattr(operation.target, "use", None) == write.use:
            yield operation.value
        for holder in trees.walk(operation.value):
            yield from (entry.value for entry in trees.entries_of(holder) if entry.line == write.line)


def _is_read_by_name(node: trees.Expression) -> bool:
    if type(node) is trees.Call:
        return node.state != trees.NO_USE
    return isinstance(node, trees.Index | trees.Setting) and node.use != trees.NO_USE


def _role_of_read(reader: Reader, edge: Edge) -> Role:
    def is_it(node: trees.Expression | None) -> bool:
        return isinstance(node, trees.Name | trees.Attribute) and node.use == edge.use and not node.is_on_the_way

    for operation in _operations_at(reader, edge) if edge.manner != "on the way" else ():
        if operation.kind == "store" and is_it(operation.value):
            return "serialises" if type(operation.target) is trees.Index else "copies"
        for holder in trees.walk(operation.value):
            if type(holder) is trees.Call and any(map(is_it, trees.parts(holder)[1:])):
                return "passes"
            for entry in (entry for entry in trees.entries_of(holder) if is_it(entry.value)):
                written = reader.graph.links(edge.path).of_expression(entry)
                return "copies" if any(not kind_of(one.target) for one in written) else "serialises"
    return "uses"


def footprint_of_new_field(reader: Reader, klass: str) -> Footprint:
    """Where one more field of a class would have to be handled, going by those that it has."""
    handlers = handlers_of(reader, klass)
    most = max((len(one.fields) for one in handlers), default=0)
    sites = [one.site._replace(distance=1 + round(4 * (1 - len(one.fields) / most))) for one in handlers]
    return Footprint(f"a new field of {label(klass)}", "field", [site for site in sites if site.distance < 4])


def handlers_of(reader: Reader, klass: str) -> list[Handler]:
    """The places outside a class that handle several of its fields, those with the most first."""
    fields = [name for name in reader.fields_of(klass) if not name.isupper()][-_MOST_SIBLINGS:]
    found: dict[tuple[str, int], dict[str, Edge]] = defaultdict(dict)
    for name in fields:
        for state in (f"{klass}.{name}", *([f"key:{name}"] if len(parts(name)) > 1 else [])):
            for edge in reader.incoming(state, TOUCHING):
                if role_of(edge.path) != "test":
                    found[edge.path, _holder(reader, edge)].setdefault(name, edge)
    handlers = []
    for (path, owner), edges in found.items():
        is_itself = (path, reader.graph.files[path].facts.symbols[owner].name) == place(klass)
        if len(edges) > 1 and not is_itself:
            last = max(edges.values(), key=lambda edge: edge.line)
            note = f"handles {len(edges)} of the {len(fields)} fields of `{label(klass)}`"
            handlers.append(Handler(Site(path, owner, last.line, role_at(reader, last), True, note, 1), (*edges,)))
    return sorted(handlers, key=lambda one: (-len(one.fields), one.site.path, one.site.line))


def _holder(reader: Reader, edge: Edge) -> int:
    """A field's or a key's own symbol counts as the class or the table around it."""
    facts = reader.graph.files[edge.path].facts
    symbol = facts.symbols[edge.owner]
    is_entry = symbol.kind == "section" or (symbol.kind == "variable" and symbol.parent)
    return facts.named.get(symbol.parent, 0) if is_entry else edge.owner
