"""What a user can set: flags, variables of the environment, and the fields of classes that hold options."""

from collections.abc import Iterator

from ethogram_handbook.analysis.reading import Reader
from ethogram_handbook.claims.units.claims.weighing import SETTINGS, is_chatter, is_setting
from ethogram_handbook.claims.units.topics.items import Item, Project
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import kind_of, label, node, place, short_name
from ethogram_handbook.source.paths import role_of

_KINDS = {"flag": "A flag.", "env": "A variable of the environment."}


def settings(project: Project, agents: list[str]) -> list[Item]:
    """`agents` are the classes that hold the loop. What their constructors take is how a library is set."""
    graph = project.graph
    fields = (field for path in project.about(SETTINGS) if path in project.paths for field in _fields(project, path))
    options = (option for klass in agents for option in _options(project, klass))
    ranked: list[tuple[float, Item]] = []
    for setting in dict.fromkeys([*graph.targets("flag:"), *graph.targets("env:"), *fields, *options]):
        readers = project.users(setting, {"reads"})
        home = declaration_of(project.reader, setting)
        site = home if home and home.path in project.paths else next(iter(readers), None)
        if site and (readers or kind_of(setting) == "flag"):
            text = f"{_KINDS.get(kind_of(setting), '')} {project.told('Read', readers)}".strip()
            item = Item(label(setting), text, site.path, place(graph.origin(site)).name, site.line, setting)
            ranked.append((min(1.5, project.nearness(readers)) + 0.3 * (kind_of(setting) == "flag"), item))
    return [item for _, item in sorted(ranked, key=lambda pair: -pair[0])]


def declaration_of(reader: Reader, state: str) -> Edge | None:
    """Where it is declared, or else where its own file first gives it a value."""
    edges = [edge for edge in reader.incoming(state, {"defines", "writes"}) if role_of(edge.path) != "test"]
    own = (edge for edge in edges if edge.path == place(state).path or (kind_of(state) and edge.kind == "defines"))
    files = reader.graph.files

    def order(edge: Edge) -> tuple[bool, bool, bool, int]:
        return not files[edge.path].language.is_code, role_of(edge.path) != "product", edge.kind != "defines", edge.line

    return min(own, key=order, default=None)


def _fields(project: Project, path: str) -> Iterator[str]:
    for name, scope in project.graph.files[path].facts.scopes.items():
        if scope.is_class and is_setting(node(path, f"{name}.any")):
            yield from (node(path, f"{name}.{field}") for field in project.reader.fields_of(node(path, name)))


def _options(project: Project, klass: str) -> Iterator[str]:
    given = {
        one.name
        for maker in CONSTRUCTORS
        for one in project.reader.parameters(f"{klass}.{maker}") or ()
        if one.is_optional
    }
    fields = (f"{klass}.{field}" for field in project.reader.fields_of(klass))
    return (field for field in fields if short_name(field).lstrip("_") in given and not is_chatter(short_name(field)))
