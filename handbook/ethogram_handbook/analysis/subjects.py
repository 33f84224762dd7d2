"""What a ref or a guessed name stands for: a symbol, named state, a parameter, a config key, or only a text."""

from dataclasses import dataclass

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Match, Resolution, Span, look_up, state_of
from ethogram_handbook.model.ids import is_named_state, node, place, short_name, state_node

_MOST_FUNCTIONS = 10


@dataclass(frozen=True)
class Subject:
    ref: str
    name: str  # as the code spells it
    nodes: tuple[str, ...] = ()
    """Those that edges lead to. A config key stands for the key and for the fields that it fills."""
    parameter_of: str = ""  # the function
    span: Span | None = None
    is_callable: bool = False
    is_also_a_field: bool = False  # in Rust, a field and a method of one name are one node


def subjects_for(graph: Graph, ref: str) -> tuple[list[Subject], Resolution]:
    """Everything that the ref may mean, and what the plain look-up said."""
    found = look_up(graph, ref)
    is_config = [not graph.files[match.span.path].language.is_code for match in found.matches]
    keys = {match.span.symbol.rpartition(".")[2] for match in found.matches}
    is_one_key = all(is_config) and len(keys) == 1 and all(place(match.node).name for match in found.matches)
    if is_one_key and (subject := _config_key(graph, found.matches)):
        return [subject], found
    subjects = [_subject(graph, match) for match in found.matches]
    return subjects or _parameters(graph, ref) or _spelled_key(graph, ref), found


def _subject(graph: Graph, match: Match) -> Subject:
    symbol = graph.symbol(match.node)
    is_callable = symbol is not None and symbol.kind in ("function", "class")
    name = short_name(match.node) or match.span.path.rpartition("/")[2]
    is_field = is_callable and any(edge.kind == "defines" for edge in graph.links(match.span.path).to(match.node))
    return Subject(match.node, name, (state_of(graph, match.node),), "", match.span, is_callable, is_field)


def _config_key(graph: Graph, matches: list[Match]) -> Subject | None:
    if is_named_state(matches[0].node):
        return None
    targets: dict[str, None] = {}
    for match in matches:
        owner = graph.files[match.span.path].facts.named.get(match.span.symbol, 0)
        edges = graph.links(match.span.path).of(owner)
        targets.update((edge.target, None) for edge in edges if edge.kind in ("defines", "writes"))
    nodes = (*sorted(targets, key=is_named_state),)
    return Subject(matches[0].node, short_name(matches[0].node), nodes, span=matches[0].span) if nodes else None


def _spelled_key(graph: Graph, ref: str) -> list[Subject]:
    """A dotted key that no config file shows, and that code reads as `settings.server.port`."""
    dotted = ref.strip().strip("`")
    section, _, name = dotted.rpartition(".")
    if not section or not name.isidentifier():
        return []
    key = state_node("key", name)
    conventions = {path: graph.files[path].language.resolver_class.conventions for path in graph.mentioning(name)}
    keyed = (path for path in conventions if conventions[path].attributes_are_keys)
    uses = (graph.use_of(edge) for edge in graph.incoming(key, {"reads"}, among=keyed))
    is_read = any(use and f".{dotted}." in f".{'.'.join(use.names)}." for use in uses)
    return [Subject(key, name, (key,))] if is_read else []


def _parameters(graph: Graph, ref: str) -> list[Subject]:
    """`function.parameter`, or `Class.parameter` for one of its constructor."""
    owner, _, name = ref.strip().strip("`").rpartition(".")
    matches = look_up(graph, owner).matches if owner and name.isidentifier() else []
    found = []
    for match in matches[:_MOST_FUNCTIONS]:
        path, function = place(match.node)
        if not path:
            continue
        for scope in (function, f"{function}.{graph.files[path].language.resolver_class.constructor}"):
            symbol = graph.files[path].symbol(scope)
            if symbol and any(parameter.name == name for parameter in symbol.parameters):
                found.append(Subject(node(path, f"{scope}.{name}"), name, parameter_of=node(path, scope)))
    return found
