"""Runs the writing: the outline, then each unit, then the overview. Each page is drafted, repaired and reviewed.

Every finished step is a file in the repository, so a run that stops anywhere goes on from there.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from ethogram_core import EthogramError
from ethogram_core.masking import Masker
from ethogram_core.providers import Model, ProviderError, UnusableReply
from ethogram_handbook.authoring.briefs.choosing import brief_for
from ethogram_handbook.authoring.briefs.outline import OUTLINE
from ethogram_handbook.authoring.briefs.shapes import Brief
from ethogram_handbook.authoring.by_model import prompts
from ethogram_handbook.authoring.by_model.drafts import Drafts
from ethogram_handbook.authoring.by_model.journal import Journal
from ethogram_handbook.authoring.by_model.prompts import Outline, PageDraft
from ethogram_handbook.authoring.by_model.scope import Scope
from ethogram_handbook.authoring.edits import MOST_UNITS, submit_many
from ethogram_handbook.authoring.refs import with_folders_opened
from ethogram_handbook.claims.stored.files import OVERVIEW
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.session import Session

_FAILURES_IN_A_ROW = 3


@dataclass
class Outcome:
    outlined: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    accepted: int = 0
    rejected: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    stopped: str = ""


class _Fruitless(EthogramError):
    """The model answered, but nothing of it can be saved."""


class Pipeline:
    def __init__(
        self, session: Session, scope: Scope, writer: Model, reviewer: Model, on_progress: Callable[[int, int], None]
    ) -> None:
        self._session, self._scope, self._writer, self._reviewer = session, scope, writer, reviewer
        self._journal = Journal("write", session.root, scope.max_tokens, self._masker)
        self._slots = asyncio.Semaphore(writer.config.concurrency)  # so that units finish one by one, not all last
        self._on_progress, self._done, self._total = on_progress, 0, 0
        self._failures_in_a_row, self._is_interrupted = 0, False
        self.outcome = Outcome()

    def _masker(self) -> Masker:
        with self._session.graph(complete=False) as graph:
            return masker_of(graph)

    async def run(self) -> Outcome:
        with self._session.open() as snapshot:
            outline = self._scope.to_outline(snapshot)
        if outline:
            await self._each({OUTLINE: partial(self._outline, outline)})
        if OUTLINE in self.outcome.failed:
            self.outcome.stopped = "There is no outline to write from. Try again, or name a stronger model."
        with self._session.open() as snapshot:
            pages = self._scope.pages(snapshot)
        await self._each({unit_id: partial(self._write, unit_id) for unit_id in pages if unit_id != OVERVIEW})
        await self._each({unit_id: partial(self._write, unit_id) for unit_id in pages if unit_id == OVERVIEW})
        with self._session.open() as snapshot:
            for unit_id in set(self.outcome.written).intersection(self._scope.pages(snapshot)):
                self.outcome.failed[unit_id] = "Some of its claims are still outdated. Run this again, or mend them."
        if not self._is_interrupted:  # what failed is asked afresh next time, since the same reply would fail again
            self._journal.close()
        return self.outcome

    async def _each(self, jobs: dict[str, Callable[[], Awaitable[None]]]) -> None:
        async def attempt(name: str) -> None:
            async with self._slots:
                try:
                    if not self.outcome.stopped:
                        await jobs[name]()
                        self._failures_in_a_row = 0
                except EthogramError as error:
                    self._note(name, error)
            self._done += 1
            self._on_progress(self._done, self._total)

        self._total += len(jobs)
        self._on_progress(self._done, self._total)
        await asyncio.gather(*map(attempt, jobs))

    def _note(self, name: str, error: EthogramError) -> None:
        """Calls in flight are let finish, so that what they cost is kept."""
        is_about_this_page = isinstance(error, ProviderError) and error.status in (400, 413, 422)
        if not (is_about_this_page or isinstance(error, UnusableReply | _Fruitless)):
            self.outcome.stopped, self._is_interrupted = self.outcome.stopped or str(error), True
            return
        self.outcome.failed[name] = str(error)
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _FAILURES_IN_A_ROW and not self.outcome.stopped:
            self.outcome.stopped = f"{_FAILURES_IN_A_ROW} pages in a row failed, so the rest were not tried."

    async def _outline(self, brief: Brief) -> None:
        outline = await self._journal.parse(self._writer, prompts.outline(brief), Outline)
        if 2 * len({frozenset(unit.covers) for unit in outline.units}) < len(
            outline.units
        ):  # each would cost a page, and say the same
            raise _Fruitless(f"Its {len(outline.units)} behaviours repeat each other: most cover the same code.")
        with self._session.editing() as snapshot:
            units = [
                unit.model_dump()
                for unit in outline.units[:MOST_UNITS]
                if unit.id.strip().lower() not in snapshot.written.paths
                and any(
                    len(look_up(snapshot.graph, ref).matches) == 1
                    for ref in with_folders_opened(snapshot.graph, unit.covers)
                )
            ]
            results = submit_many(snapshot, self._session.store, units, "model")["units"] if units else []
        self.outcome.outlined = [result["id"] for result in results if result["saved"]]
        if not self.outcome.outlined:
            raise _Fruitless(
                f"None of its {len(outline.units)} behaviours has a usable id and covers code that exists."
            )

    async def _write(self, unit_id: str) -> None:
        with self._session.open() as snapshot:
            brief = brief_for(snapshot, unit_id, budget=self._scope.brief_size)
        drafts = Drafts.of(brief, unit_id, await self._journal.parse(self._writer, prompts.draft(brief), PageDraft))
        await self._repair(brief, drafts)
        await self._review(drafts)
        with self._session.editing() as snapshot:
            reasons = [reason for _, reason in drafts.rejected(snapshot)]
            result = drafts.save(snapshot, self._session.store)
            first_reason = masker_of(snapshot.graph).hide(f" The first: {reasons[0]}" if reasons else "")
        self.outcome.accepted += result["accepted"]
        self.outcome.rejected += len(drafts.claims) - result["accepted"]
        if not result["saved"]:
            raise _Fruitless(f"None of its {len(drafts.claims)} claims passed the gate.{first_reason}")
        self.outcome.written.append(unit_id)

    async def _repair(self, brief: Brief, drafts: Drafts) -> None:
        with suppress(UnusableReply):  # the claims that passed are still worth saving
            for round_ in range(self._scope.repairs):
                with self._session.open() as snapshot:
                    rejected = drafts.rejected(snapshot)
                if rejected:
                    mended = await self._journal.parse(
                        self._writer, prompts.repair(brief, rejected), PageDraft, str(round_)
                    )
                    drafts.amend(mended, {claim.id for claim, _ in rejected})

    async def _review(self, drafts: Drafts) -> None:
        with self._session.open() as snapshot:
            briefs = drafts.to_review(snapshot, self._scope.brief_size)
        for brief in briefs:
            corrections = await self._journal.parse(self._reviewer, prompts.review(brief), PageDraft)
            drafts.amend(corrections, {claim["id"] for claim in brief["claims"]})
