"""The tools and the prompt with which the connected agent writes the handbook."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from ethogram.projects import Projects
from ethogram.tools.handbook import Answer, Compact, Offset, Repo, shown
from ethogram.tools.server import ToolServer
from ethogram_core import EthogramError
from ethogram_handbook import writing_procedure


class Claim(TypedDict):
    text: str
    evidence: list[str]
    facts: NotRequired[list[str]]
    id: NotRequired[str]


Claims = list[Claim] | None
Part = Literal["entry", "loop", "model_call", "tool_dispatch", "approval", "system_prompt", "limit"]
Covers = Annotated[list[str] | None, Field(description="Files, classes or functions, as path::symbol.")]


def register(server: ToolServer, projects: Projects) -> None:
    def get_writing_brief(
        unit: Annotated[str | None, Field(description='A unit\'s id, "outline" or "overview".')] = None,
        covers: Covers = None,
        review: Annotated[bool, Field(description="Give the unproved claims over their code, to check.")] = False,
        offset: Offset = 0,
        compact: Compact = True,
        repo: Repo = None,
    ) -> Answer:
        """What to write next: the project's outline, then each unit with the code that decides it, then the
        overview. Outdated claims come first. Any `covers` can have a brief. Follow with submit_unit."""
        brief = projects.get(repo).get_writing_brief(unit, covers=covers or (), review=review, offset=offset)
        return shown(brief, compact)

    def submit_unit(
        id: str = "",
        title: str = "",
        summary: str = "",
        stage: str | None = None,
        covers: Covers = None,
        trigger: Claims = None,
        permission: Claims = None,
        state_changes: Claims = None,
        success_path: Claims = None,
        failure_paths: Claims = None,
        edge_cases: Claims = None,
        together: Claims = None,
        add: bool = False,
        remove: list[str] | None = None,
        units: Annotated[
            list[dict[str, Any]] | None, Field(description="Several units instead, each with these arguments.")
        ] = None,
        repo: Repo = None,
    ) -> Answer:
        """Save claims to .ethogram/, keeping those that the code backs. `evidence` is refs (path:10-14); `facts` are
        "raises E when C" (or returns, writes, calls), "A before B" or "X = 3". `together` is for places that must
        change together. A field replaces the written one, unless `add`. A claim with an `id` replaces that claim,
        and `remove` takes ids. With no unit `id`, claims join the unit that covers their code: save what you learn."""
        given: dict[str, Any] = {"id": id, "title": title, "summary": summary, "stage": stage, "covers": covers}
        given |= {"trigger": trigger, "permission": permission, "state_changes": state_changes, "together": together}
        given |= {"success_path": success_path, "failure_paths": failure_paths, "edge_cases": edge_cases}
        given |= {"remove": remove or ()}
        if units is None:
            return projects.get(repo).submit_unit(**given, add=add)
        if beside := [name for name, value in given.items() if value]:
            raise EthogramError(f"With `units`, put {beside[0]} inside each of them. Nothing was saved.")
        return projects.get(repo).submit_units([{"add": add} | unit for unit in units])

    def submit_overview(
        summary: str = "",
        trace: Claims = None,
        harness: dict[Part, list[Claim]] | None = None,
        add: bool = False,
        remove: list[str] | None = None,
        repo: Repo = None,
    ) -> Answer:
        """Save what the system is, one request traced through it in order, and an agent's parts. Claims, `add` and
        `remove` are as in submit_unit."""
        parts = {str(part): claims for part, claims in (harness or {}).items()}
        return projects.get(repo).submit_overview(summary, trace, harness=parts, add=add, remove=remove or ())

    def reorganise_units(
        action: Literal["rename", "merge", "split", "retire"],
        units: list[str],
        id: str | None = None,
        title: str | None = None,
        members: list[str] | None = None,
        repo: Repo = None,
    ) -> Answer:
        """Rename a unit or merge several under a new `id` and `title`, split `members` off into a new unit, or retire
        written units. Claims follow their code."""
        return projects.get(repo).reorganise_units(action, units, id=id, title=title, members=members or ())

    server.offer(get_writing_brief, read_only=True)
    for tool in (submit_unit, submit_overview, reorganise_units):
        server.offer(tool, read_only=False)

    @server.prompt()
    def write_handbook(
        scope: Annotated[str, Field(description="all, or stale for only what has changed")] = "all",
    ) -> str:
        """Write this project's handbook, or refresh its stale parts."""
        return writing_procedure(scope)
