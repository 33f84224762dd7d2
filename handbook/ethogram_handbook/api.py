"""The handbook's public face. The MCP tools and the command line call these methods and add nothing.

Each method imports what it needs, because importing everything takes a command longer than its answer does.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ethogram_core import EthogramError
from ethogram_handbook.answering import Answering
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.present import reports
from ethogram_handbook.present.result import Answer, Result, deliver

if TYPE_CHECKING:
    import networkx as nx

    from ethogram_handbook.analysis.links import Relation
    from ethogram_handbook.claims.units.snapshot import Snapshot
    from ethogram_handbook.index.graph import Graph

Writer = Literal["agent", "model"]
Drafts = Sequence[Mapping[str, Any]]
_MOST_RESULTS = 10_000


class Handbook(Answering):
    """The handbook of the project in one folder. Every answer reflects the working tree at the moment of the call.

    Answers are the JSON objects of the MCP tools with the same names, and each has the tool's plain view as `text`.
    It is safe to share between threads.

    Args:
        root: The project's folder.
        wait: How many seconds a call waits for indexing before it answers with `index_complete: false`.
            By default it waits until the index is ready.
        on_progress: Called with the files done and the files to do, while they are indexed.
        on_ready: Called when a call has waited its turn and is about to begin. Raise from it to drop the call.
    """

    def start_indexing(self) -> None:
        """Index in the background, so that the first answer comes sooner."""
        self._session.start()

    def get_overview(self, stage: str | None = None, *, offset: int = 0, topic: str | None = None) -> Result:
        """L1 and L2: an agent's parts, one request traced through the system, and its units.

        A large project has stages of units. A `topic` lists all the tools, prompts, settings, limits or state instead.
        """
        from ethogram_handbook.present import overview, topics

        _check_counts(offset=offset)
        if topic and stage:
            raise EthogramError("A topic covers the whole project. Give a topic or a stage, not both.")
        if topic:
            return self._answer({"items": []}, lambda snapshot: topics.listed(snapshot, topic, offset), topics.text)

        def build(snapshot: Snapshot) -> overview.Overview:
            return overview.overview(snapshot, stage, offset, self._skipped(snapshot))

        return self._answer({"trace": [], "units": [], "skipped": []}, build, overview.text)

    def get_unit_l3(self, unit: str, *, field: str | None = None, offset: int = 0) -> Result:
        """One unit's claims with their evidence, the settings that steer it, and what it shares with other code.

        `unit` is its id, its title, or a symbol that it holds.
        """
        from ethogram_handbook.claims.claim import FIELDS
        from ethogram_handbook.present.unit import text, unit_result

        _check_counts(offset=offset)
        empty: Answer = {name: [] for name in FIELDS}
        return self._answer(empty, lambda snapshot: unit_result(snapshot, unit, field, offset), text)

    def explain_behaviour(self, question: str, *, names: Sequence[str] | None = None) -> Result:
        """The claims that answer a question in plain words, and the passages of source that decide it.

        `names` are identifiers or fragments that may be involved.
        """
        from ethogram_handbook.locate.question import Question
        from ethogram_handbook.locate.request import checked_names, parse_request, with_words_of
        from ethogram_handbook.locate.weights import shipped
        from ethogram_handbook.present.explanation import Explanation, explained, text

        guesses = checked_names(names)
        parsed = with_words_of(parse_request(question, "question"), guesses)

        def explain(snapshot: Snapshot) -> Explanation:
            asked = Question(snapshot, self._session.log.history(), parsed, guesses, shipped())
            return explained(snapshot, asked, guesses)

        return self._answer({"units": [], "claims": [], "passages": []}, explain, text, complete=False)

    def find_change_sites(
        self,
        request: str,
        *,
        limit: int | None = None,
        names: Sequence[str] | None = None,
        like: str | None = None,
    ) -> Result:
        """The files and symbols that a change described in words has to touch, best first.

        `names` are identifiers or fragments that may be involved, and `like` is an existing field, member or option
        that a new one should follow. The footprint of each is included.
        """
        from ethogram_handbook.locate.answer import locate
        from ethogram_handbook.locate.guided import Guesses
        from ethogram_handbook.locate.ranking import Ranking
        from ethogram_handbook.locate.request import checked_names, parse_request, with_words_of
        from ethogram_handbook.locate.spellings import occurrences_outside
        from ethogram_handbook.locate.weights import shipped
        from ethogram_handbook.present import sites

        _check_counts(limit=limit)
        model = "".join(checked_names(like))
        guessed = list(dict.fromkeys(filter(None, [model, *checked_names(names)])))
        parsed = with_words_of(parse_request(request), guessed)

        def find(snapshot: Snapshot) -> sites.Sites:
            ranking, guesses = Ranking(snapshot, self._session.log.history(), parsed, shipped()), None
            if guessed:
                guesses = Guesses(ranking, guessed, model, occurrences_outside(snapshot.graph, self._tree, guessed))
            return sites.located(ranking, locate(ranking, limit, guesses), limit)

        return self._answer({"files": [], "tests": []}, find, sites.text, complete=False)

    def check_change(
        self, request: str | None = None, *, base: str | None = None, limit: int | None = None, staged: bool = False
    ) -> Result:
        """What the uncommitted change, or everything since `base`, has broken or missed, and does to behaviour.

        `base` may also be a range of commits, as `A..B` or `COMMIT^!`, which is read without being checked out.
        With `staged`, the files are taken from git's index and not from the working tree.
        """
        from ethogram_handbook.present.misses import Checked, missed, text
        from ethogram_handbook.review.checker import Checker

        _check_counts(limit=limit)

        def check(snapshot: Snapshot) -> Checked:
            with Checker(self._session.index, self._session.log, snapshot).report(
                request or "", base, staged=staged
            ) as report:
                return report.masker.hide(missed(report, limit))

        return self._answer(
            {"files": [], "behaviour": [], "tests": [], "total": 0, "unchecked": []}, check, text, complete=False
        )

    def dismiss(
        self, ids: Sequence[str], reason: str, *, request: str = "", base: str | None = None, staged: bool = False
    ) -> Result:
        """Rule out findings of `check_change` by id, in a file to commit, until a line that they cite changes."""
        from ethogram_handbook.review.checker import Checker
        from ethogram_handbook.review.dismissals import PATH

        def save(snapshot: Snapshot) -> Answer:
            checker = Checker(self._session.index, self._session.log, snapshot)
            saved = checker.dismiss(_listed(ids), reason, request, base, staged=staged)
            return {"dismissed": [one.id for one in saved], "saved": PATH}

        return self._answer({"dismissed": [], "saved": None}, save, editing=True, complete=False)

    def resolve_evidence(self, refs: Sequence[str], *, numbered: bool = False, characters: int | None = None) -> Result:
        """The current span and source of each ref. `numbered` puts each line's number before it, ready to cite.

        `characters` raises the room for the answer's text, which is otherwise under 10,000.
        """
        from ethogram_handbook.present import source

        refs, room = _listed(refs), source.checked_room(characters)
        return self._from_graph(
            {"results": []}, lambda graph: source.evidence(graph, refs, room, with_numbers=numbered), source.text
        )

    def trace_symbol(
        self,
        ref: str,
        relation: Relation | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
    ) -> Result:
        """The callers, callees, readers, writers, overrides or uses of something, or the flow of its value.

        With no relation, what can be called gives its callers, and anything else its uses. `mentions` are the other
        lines that have its name.
        """
        from ethogram_handbook.analysis.mentions import mentions_outside
        from ethogram_handbook.present import symbols

        _check_counts(limit=limit, offset=offset)

        def find(graph: Graph) -> symbols.Traced:
            rest = partial(mentions_outside, graph, self._tree)
            return symbols.links(graph, ref, relation, limit, offset, search_the_rest=rest)

        return self._from_graph({"links": [], "unresolved": 0, "total": 0}, find, symbols.text, complete=True)

    def get_writing_brief(
        self, unit: str | None = None, *, covers: Sequence[str] = (), review: bool = False, offset: int = 0
    ) -> Result:
        """What to write next, with the code that decides it. `unit` may also be "outline" or "overview".

        `covers` asks for the brief of any files, classes or functions. `review` gives the claims that the gate could
        not check, each over its code.
        """
        from ethogram_handbook.authoring.briefs.choosing import brief_for
        from ethogram_handbook.authoring.briefs.shapes import text

        _check_counts(offset=offset)
        refs = _listed(covers)
        return self._answer({"unit": None}, lambda now: brief_for(now, unit, refs, review=review, offset=offset), text)

    def submit_unit(
        self,
        id: str = "",
        title: str = "",
        summary: str = "",
        *,
        covers: Sequence[str] | None = None,
        stage: str | None = None,
        add: bool = False,
        remove: Sequence[str] = (),
        author: Writer = "agent",
        **fields: Drafts | None,
    ) -> Result:
        """Put a unit's claims through the gate, and save those that pass.

        Each of the seven fields is a list of `{"text", "evidence", "facts"}`. One that is given replaces the stored
        one, or with `add` is added to it. A claim with an `id` takes that claim's place, and `remove` takes claims out
        by id. `covers` names the functions, classes or files that the unit holds. Without an `id`, each claim is added
        to the unit that covers its code.
        """
        from ethogram_handbook.authoring.edits import submit_one

        given: Answer = {"id": id, "title": title, "summary": summary, "stage": stage, "add": add, **fields}
        given |= {"covers": covers and _listed(covers), "remove": _listed(remove)}
        return self._edit(lambda now: submit_one(now, self._session.store, masker_of(now.graph).hide(given), author))

    def submit_units(self, units: Sequence[Mapping[str, Any]], *, author: Writer = "agent") -> Result:
        """Several at once, each with the arguments of `submit_unit`. An outline is units that have no claims yet."""
        from ethogram_handbook.authoring.edits import submit_many

        return self._edit(lambda now: submit_many(now, self._session.store, masker_of(now.graph).hide(units), author))

    def submit_overview(
        self,
        summary: str = "",
        trace: Drafts | None = None,
        *,
        harness: Mapping[str, Drafts] | None = None,
        add: bool = False,
        remove: Sequence[str] = (),
        author: Writer = "agent",
    ) -> Result:
        """Put L1 through the gate and save it: what the system is, the steps of one request, and an agent's parts."""
        from ethogram_handbook.authoring.submitting import submit_overview

        def save(snapshot: Snapshot) -> Answer:
            said, steps, parts = masker_of(snapshot.graph).hide((summary, trace, harness))
            store, ids = self._session.store, _listed(remove)
            return submit_overview(snapshot, store, said, steps, author, harness=parts, add=add, remove=ids)

        return self._edit(save)

    def reorganise_units(
        self,
        action: Literal["rename", "merge", "split", "retire"],
        units: Sequence[str],
        *,
        id: str | None = None,
        title: str | None = None,
        members: Sequence[str] = (),
    ) -> Result:
        """Rename a unit, merge several, split `members` off into a new one, or retire written ones."""
        from ethogram_handbook.authoring.organising import reorganise

        return self._edit(
            lambda snapshot: reorganise(snapshot, self._session.store, action, units, (id, title), members)
        )

    def write(
        self,
        model: str,
        reviewer: str | None = None,
        *,
        stages: Sequence[str] = (),
        stale_only: bool = False,
        brief_size: int = 48_000,
        repairs: int = 1,
        max_tokens: int = 12_000,
        cap: float | None = None,
        dry_run: bool = False,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Result:
        """Have a model of the user's config write what is unwritten or outdated, as `ethogram write` does."""
        from ethogram_handbook.authoring.by_model import commission
        from ethogram_handbook.authoring.by_model.scope import Scope

        scope = Scope(tuple(stages), stale_only, brief_size, repairs, max_tokens)
        job = commission.Commission(self._session, scope, model, reviewer or model, cap)
        if dry_run:
            return deliver(job.estimate(), reports.estimate)
        return deliver(job.carry_out(on_progress), reports.writing)

    def verify(self, *, accept: bool | Sequence[str] = False) -> Result:
        """The tally of written claims, with those that are stale or withdrawn and any broken file.

        `accept` first pins claims that still pass the gate to the code as it is now: all of them, or the units and
        claims with these ids. `accepted` and `reviewed` then list what it took.
        """
        from ethogram_handbook.authoring import verifying
        from ethogram_handbook.present import verification
        from ethogram_handbook.review.difference import refuse_conflicts

        refuse_conflicts(self.root)
        only = [] if isinstance(accept, bool) else _listed(accept)
        taken: Answer = {}
        if accept:
            taken = self._answer({}, lambda held: verifying.accept(held, self._session.store, only), editing=True)
        return self._answer({}, lambda snapshot: taken | verifying.verification(snapshot), verification.text)

    def unit_ids(self, prefix: str = "") -> list[str]:
        """Ids to complete `prefix` with: those of written units, and of the first unwritten code that could match."""
        from ethogram_handbook.present.naming import ids_near

        return list(self._answer({"ids": []}, lambda snapshot: {"ids": ids_near(snapshot, prefix)})["ids"])

    def export(
        self,
        *files: str | os.PathLike[str],
        stages: Sequence[str] = (),
        overwrite: bool = False,
        budget: int | None = None,
    ) -> Result:
        """Write the whole handbook, or some of its stages, to each `.html` or `.md` file.

        A file that is not an earlier export is replaced only with `overwrite`. `budget` is the most characters
        of Markdown, which then holds the most important behaviour first.
        """
        from ethogram_handbook.present.export.files import write_files

        return self._answer(
            {"files": []}, lambda snapshot: write_files(snapshot, list(map(Path, files)), stages, overwrite, budget)
        )

    def graph(self) -> nx.MultiDiGraph[str]:
        """The whole program graph."""
        from ethogram_handbook.index.network import to_networkx

        def whole() -> nx.MultiDiGraph[str]:
            with self._session.index.current() as graph:
                return to_networkx(graph)

        return self._session.index.repairing(whole)

    def index(self, *, export_to: str | os.PathLike[str] | None = None) -> Result:
        """Build the whole graph and count what is in it. `export_to` also writes it as a new SQLite database."""
        from ethogram_handbook.index.network import to_networkx, to_sqlite

        def count(snapshot: Snapshot) -> Answer:
            files = snapshot.graph.files
            edges, unresolved = snapshot.graph.count_edges()
            if export_to is not None:
                to_sqlite(to_networkx(snapshot.graph), Path(export_to))
            return {
                "files": sum(not file.facts.skipped for file in files.values()),
                "symbols": sum(max(0, file.summary.symbols - 1) for file in files.values()),
                "edges": {"resolved": edges[True], "inferred": edges[False]},
                "unresolved": unresolved,
                "skipped": [{"path": path, "reason": reason} for path, reason in self._skipped(snapshot)],
                "cache": str(self._session.index.cache_path),
            }

        if self._wait is None:
            self._session.index.repairing(self._session.store_everything)
        return self._answer({}, count, reports.counts)


def _listed(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _check_counts(*, limit: int | None = None, offset: int = 0) -> None:
    if limit is not None and not 1 <= limit <= _MOST_RESULTS:
        raise EthogramError(f"limit is {limit}. Give a number from 1 to {_MOST_RESULTS:,}, or leave it out.")
    if offset < 0:
        raise EthogramError(f"offset is {offset}. Give 0 or more.")
