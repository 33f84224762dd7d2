"""Assembles the MCP server from its two halves."""

from collections.abc import Mapping
from typing import Any

from ethogram.projects import Projects
from ethogram.tools import handbook as handbook_tools
from ethogram.tools import lab as lab_tools
from ethogram.tools import writing as writing_tools
from ethogram.tools.server import Progress, ToolServer


def build_server(projects: Projects | None = None, *, lab: bool = True) -> ToolServer:
    """A server with the handbook's tools if it has projects to serve, and with the lab's unless told otherwise."""
    halves = [*([handbook_tools] if projects else []), *([lab_tools] if lab else [])]
    server = ToolServer(instructions="\n\n".join(half.INSTRUCTIONS for half in halves))
    if projects:
        handbook_tools.register(server, projects)
        writing_tools.register(server, projects)
        server.tree_at = projects.tree_at
        server.gauges |= dict.fromkeys(server.arguments, lambda arguments: projects.progress(arguments.get("repo")))
        server.choices["handbook://units/{id}"] = lambda typed: projects.get(None).unit_ids(typed)
        server.choices["write_handbook"] = lambda typed: ["all", "stale"]
    if lab:
        lab_tools.register(server)
        server.gauges["get_experiment"] = _experiment_progress
        server.choices |= dict.fromkeys(["tom://experiments/{id}", "tom://experiments/{id}/report"], _experiment_ids)
    return server


def _experiment_progress(arguments: Mapping[str, Any]) -> Progress:
    from ethogram_tom import Lab

    progress = Lab().status(str(arguments.get("id")))["progress"]
    return progress["done"], progress["total"], progress["phase"]


def _experiment_ids(typed: str) -> list[str]:
    return [run["id"] for run in lab_tools.describe_lab()["experiments"]]
