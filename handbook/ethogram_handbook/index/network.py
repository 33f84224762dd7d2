"""The whole graph, for NetworkX and for SQL."""

from pathlib import Path
from typing import TYPE_CHECKING

from ethogram_core import check_outputs, write_outputs
from ethogram_core.masking import Masker
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.model.ids import place
from ethogram_handbook.source.paths import role_of

if TYPE_CHECKING:
    import networkx as nx


def to_networkx(graph: Graph) -> "nx.MultiDiGraph[str]":
    import networkx as nx

    network: nx.MultiDiGraph[str] = nx.MultiDiGraph(unresolved=0)
    for path, file in sorted(graph.files.items()):
        for symbol in reversed(file.facts.symbols):
            attributes = {"kind": symbol.kind, "name": symbol.name, "start": symbol.start, "end": symbol.end}
            network.add_node(f"{path}::{symbol.name}", path=path, role=role_of(path), **attributes)
    for path in sorted(graph.files):
        links = graph.links(path)
        network.graph["unresolved"] += len(links.unresolved)
        for edge in links.edges:
            if edge.target not in network:
                where, name = place(edge.target)
                kind = "attribute" if where else edge.target.partition(":")[0]
                network.add_node(edge.target, path=where or None, kind=kind, name=name)
            network.add_edge(graph.origin(edge), edge.target, kind=edge.kind, line=edge.line, certainty=edge.certainty)
    return _masked(network, masker_of(graph))


def _masked(network: "nx.MultiDiGraph[str]", masker: Masker) -> "nx.MultiDiGraph[str]":
    """A key, a flag or a model is named by a string of the code, which may be a secret."""
    import networkx as nx

    renamed = {name: hidden for name in network if (hidden := masker.text(name)) != name}
    for name in renamed:
        network.nodes[name].update(masker.hide(network.nodes[name]))
    return nx.relabel_nodes(network, renamed) if renamed else network


def to_sqlite(network: "nx.MultiDiGraph[str]", target: Path) -> None:
    from contextlib import closing

    import sqlite_utils

    advice = "Delete it, or choose another name."
    check_outputs([target], advice=advice)
    with closing(sqlite_utils.Database(memory=True)) as db:
        columns = {"id": str, "kind": str, "name": str, "path": str, "role": str, "start": int, "end": int}
        db.table("nodes").create(columns, pk="id").insert_all({"id": n, **d} for n, d in network.nodes(data=True))
        edges = db.table("edges").create({"source": str, "target": str, "kind": str, "line": int, "certainty": str})
        edges.insert_all({"source": a, "target": b, **data} for a, b, data in network.edges(data=True))
        edges.create_index(["source"]).create_index(["target"])
        write_outputs({target: db.conn.serialize()}, advice=advice)
