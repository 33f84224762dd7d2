"""The parts of an agent's harness. Facts show where it starts and where it calls a model. The rest is written."""

from dataclasses import dataclass
from typing import Literal, get_args

from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.claims.units.view import span_of
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.ids import label

Part = Literal["entry", "loop", "model_call", "tool_dispatch", "approval", "system_prompt", "limit"]
PARTS: tuple[Part, ...] = get_args(Part)


@dataclass(frozen=True)
class Shown:
    """A place that facts show to be a part."""

    text: str
    span: Span


def shown_by_facts(graph: Graph) -> dict[Part, list[Shown]]:
    return {"model_call": calls} if (calls := model_calls(graph)) else {}


def model_calls(graph: Graph) -> list[Shown]:
    running = graph.summarised(running_paths)
    edges = (edge for target in graph.targets("model:") for edge in graph.incoming(target))
    return [Shown(f"Calls `{label(edge.target)}`.", span_of(graph, edge)) for edge in edges if edge.path in running]
