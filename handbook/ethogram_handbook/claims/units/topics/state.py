"""What changes while the program runs: attributes, module variables and columns that are written after set-up."""

from ethogram_handbook.claims.units.claims.state import is_running_change
from ethogram_handbook.claims.units.topics.items import Item, Project, sentences
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.ids import kind_of, label, place


def state(project: Project) -> list[Item]:
    """What a request writes and reads most comes first."""
    graph = project.graph
    changes: dict[str, dict[str, Edge]] = {}
    for path in project.paths:
        for edge in graph.links(path).edges:
            if is_running_change(graph, edge) and kind_of(edge.target) in ("", "column", "env"):
                changes.setdefault(edge.target, {}).setdefault(graph.origin(edge), edge)
    ranked: list[tuple[float, int, Item]] = []
    for target, by_function in changes.items():
        writers = [by_function[function] for function in sorted(by_function, key=project.distance)]
        readers = [edge for edge in project.users(target, {"reads"}) if graph.origin(edge) not in by_function]
        first, text = writers[0], sentences(project.told("Written", writers), project.told("Read", readers))
        item = Item(label(target), text, first.path, place(graph.origin(first)).name, first.line, target)
        ranked.append(
            (project.nearness(writers) * (0.3 + project.nearness(readers)), len(writers) + len(readers), item)
        )
    return [item for _, _, item in sorted(ranked, key=lambda entry: (-entry[0], -entry[1]))]
