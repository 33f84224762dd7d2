"""The handbook's tools and resources."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ethogram.projects import Projects
from ethogram.tools.server import ToolServer
from ethogram.tools.stop_hook import StopHook
from ethogram_handbook import Result

INSTRUCTIONS = """\
Ethogram is a live handbook of this codebase: written claims that are held to the code, and exact facts about it. \
Start with one call, before you grep or read files.
- For a question about behaviour, call explain_behaviour. It gives the claims and the numbered source that decides them.
- Before a change, call find_change_sites. For something new, give `like`, an existing sibling.
Give both the user's words, and in `names` the 5 to 20 identifiers, strings and values that you would have searched \
for (plain text, no regex; wrong guesses cost nothing). Source is shown verbatim from the working tree, so do not read \
it again. Lines are folded where the numbers jump, unless marked `whole`: resolve_evidence opens several ranges. \
explain_behaviour ranks by words, so if part of a question is unanswered, ask for that part with other names. \
find_change_sites names or counts every file that has one of the names; judge each by its lines, whatever its tier. \
A `verified` claim was checked against the code, a `cited` one only points at unchanged code, and the code of a \
`stale` one has changed. trace_symbol gives all uses or the `flow` of one thing. After editing, call check_change to \
catch a half-fix. To write the handbook, follow get_writing_brief. If it is still indexing, ask again shortly."""

Answer = Mapping[str, Any] | str
Repo = Annotated[str | None, Field(description="A served root or a git worktree of it. Default: the project.")]
Offset = Annotated[int, Field(description="Where to go on from, when an answer says `more`.")]
Names = Annotated[
    list[str] | None, Field(description="All that you would grep for: identifiers, fragments, strings. No regex.")
]
Compact = Annotated[bool, Field(description="false gives JSON.")]
L3Field = Literal[
    "trigger",
    "permission",
    "state_changes",
    "success_path",
    "failure_paths",
    "edge_cases",
    "together",
    "members",
    "settings",
    "shared",
]
Topic = Literal["tools", "prompts", "settings", "limits", "state"]


def shown(result: Result, compact: bool) -> Answer:
    return result.text if compact else result


def register(server: ToolServer, projects: Projects) -> None:
    hook = StopHook()

    def get_overview(
        stage: str | None = None,
        topic: Annotated[Topic | None, Field(description="List all of this kind instead.")] = None,
        compact: Compact = True,
        offset: Offset = 0,
        repo: Repo = None,
    ) -> Answer:
        """The system: one request traced end to end, an agent's `harness`, the written behaviours with their
        `coverage`, and unwritten code by class or module. Pass a stage's id for its units."""
        return shown(projects.get(repo).get_overview(stage, offset=offset, topic=topic), compact)

    def get_unit_l3(
        unit: Annotated[str, Field(description="A unit's id, or a symbol inside it.")],
        field: Annotated[L3Field | None, Field(description="Only this field, in full.")] = None,
        compact: Compact = True,
        offset: Offset = 0,
        repo: Repo = None,
    ) -> Answer:
        """One behaviour in depth: its claims with their code, the values that it reads, and who shares its state.
        For unwritten code: its callers, guards, writes and errors, each with its whole condition."""
        return shown(projects.get(repo).get_unit_l3(unit, field=field, offset=offset), compact)

    def explain_behaviour(
        question: Annotated[str, Field(description="In plain words. It may have several parts.")],
        names: Names = None,
        compact: Compact = True,
        repo: Repo = None,
    ) -> Answer:
        """Answer a question about what this codebase does, in one call: use it before grep or reading files. Gives the
        handbook's claims and the source that decides it (guards, exits, writes and constants), verbatim and numbered,
        with the rest folded. Guessed `names` improve it greatly."""
        return shown(projects.get(repo).explain_behaviour(question, names=names), compact)

    def find_change_sites(
        request: Annotated[str, Field(description="The change in plain words, with any error or traceback.")],
        names: Names = None,
        like: Annotated[
            str | None, Field(description="An existing field, member or option that a new one follows.")
        ] = None,
        compact: Compact = True,
        limit: Annotated[int | None, Field(description="Most files. Best left out.")] = None,
        repo: Repo = None,
    ) -> Answer:
        """Find the places that a change has to touch, in one call: use it before grep. Each of `names` is searched in
        every spelling, then followed where grep cannot go: through renames, copies of a list and equal values. Gives
        the deciding lines with their guards, and the claims that bear on the change. Every file with a name is named
        or counted."""
        return shown(projects.get(repo).find_change_sites(request, limit=limit, names=names, like=like), compact)

    def check_change(
        request: Annotated[str | None, Field(description="What the change was meant to do.")] = None,
        base: Annotated[str | None, Field(description="Check since this commit, or a range: A..B, C^!.")] = None,
        limit: Annotated[int | None, Field(description="Most files to show. Default 6, naming the rest.")] = None,
        compact: Compact = True,
        repo: Repo = None,
        stop_hook: SkipJsonSchema[dict[str, Any] | None] = None,  # sent by the plugin, so no model needs to see it
    ) -> Answer:
        """Call after editing, before you finish, or to review commits. Reports what a change broke or probably missed,
        each place with the line left and the line `changed`; the guards, limits, defaults, exits and text that it
        altered; the claims that it outdated; and tests to run. Fix or rule out each `likely` one; read `unchecked`."""
        if stop_hook is not None:
            return hook.answer(stop_hook, lambda: projects.get(repo).check_change(request, base=base, limit=limit))
        return shown(projects.get(repo).check_change(request, base=base, limit=limit), compact)

    def resolve_evidence(
        refs: Annotated[
            list[str], Field(description="Each is path::symbol, path:10-24, a dotted name or a bare name.")
        ],
        numbered: bool = False,
        characters: Annotated[int | None, Field(description="Room, up to 60000. The default holds 200 lines.")] = None,
        compact: Compact = True,
        repo: Repo = None,
    ) -> Answer:
        """Get the current source of symbols or cited evidence. Pass `numbered` for lines that you can cite. An
        ambiguous or missing ref comes back with `candidates` to try."""
        return shown(projects.get(repo).resolve_evidence(refs, numbered=numbered, characters=characters), compact)

    def trace_symbol(
        ref: Annotated[
            str, Field(description="A symbol, function.parameter, --flag, env var, config key, column or string tag.")
        ],
        relation: Literal["uses", "flow", "callers", "callees", "readers", "writers", "overrides"] | None = None,
        limit: int | None = None,
        offset: Offset = 0,
        compact: Compact = True,
        repo: Repo = None,
    ) -> Answer:
        """Every place that uses one thing, with its line of code. `flow` follows a setting from where it is set to
        what acts on it, through every change of name. `mentions` are all other lines with the name, so it never finds
        less than rg -w. `inferred` links go by names. Default: callers of a function, uses of anything else."""
        return shown(projects.get(repo).trace_symbol(ref, relation, limit=limit, offset=offset), compact)

    for first in (explain_behaviour, find_change_sites):
        server.offer(first, read_only=True)
        server.always_loaded.add(first.__name__)
    for tool in (get_overview, get_unit_l3, check_change, resolve_evidence, trace_symbol):
        server.offer(tool, read_only=True)

    def overview() -> str:
        """The system, one request traced through it, and its behaviour units."""
        return json.dumps(get_overview(compact=False), ensure_ascii=False)

    def unit(id: str) -> str:
        """One behaviour unit's claims and evidence."""
        return json.dumps(get_unit_l3(id, compact=False), ensure_ascii=False)

    server.publish("handbook://overview", overview, mime_type="application/json")
    server.publish("handbook://units/{id}", unit, mime_type="application/json")
