"""Runs the writing: organise each stage, write each unit, then trace a request through them.

Every finished step is a file in the repository, so a run that stops anywhere goes on from there.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from ethogram_core import EthogramError
from ethogram_core.config import ModelConfig
from ethogram_core.providers import Model, ProviderError, UnusableReply, Usage, cost_of, estimate_tokens, price_of
from ethogram_handbook.authoring import briefs
from ethogram_handbook.authoring.by_model import edits, prompts
from ethogram_handbook.authoring.by_model.journal import Journal
from ethogram_handbook.authoring.by_model.prompts import PageDraft, Plan
from ethogram_handbook.claims.stored.folder import OVERVIEW
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.present import source
from ethogram_handbook.present.budget import Answer
from ethogram_handbook.present.naming import find_stage
from ethogram_handbook.session import Session

_TYPICAL_REPLY = 2500
_TYPICAL_REWRITE = 600


@dataclass(frozen=True)
class Scope:
    stages: Sequence[str] = ()
    stale_only: bool = False
    brief_size: int = 48_000
    repairs: int = 1
    max_tokens: int = prompts.LONGEST_REPLY

    def stages_in(self, snapshot: Snapshot) -> list[Stage]:
        every = snapshot.stages
        return [] if self.stale_only else [find_stage(every, name) for name in self.stages] or every

    def pages_in(self, snapshot: Snapshot) -> list[str]:
        fresh = briefs.unwritten(snapshot, *self.stages_in(snapshot))
        has_code = any(stage.paths for stage in snapshot.stages)
        fresh += [OVERVIEW] if has_code and not self.stale_only and briefs.is_unwritten(snapshot, OVERVIEW) else []
        unreadable = {unit_id for unit_id, path in snapshot.written.paths.items() if path in snapshot.written.broken}
        return [unit_id for unit_id in dict.fromkeys([*briefs.outdated(snapshot), *fresh]) if unit_id not in unreadable]


@dataclass
class Outcome:
    written: list[str] = field(default_factory=list)
    accepted: int = 0
    rejected: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    stopped: str = ""


def estimate(snapshot: Snapshot, scope: Scope, proposer: ModelConfig, reviewer: ModelConfig) -> Answer:
    """The calls and cost to expect, with no credit for prompt caching, if a third of the pages need a repair."""
    stages = [stage for stage in scope.stages_in(snapshot) if edits.needs_organising(snapshot, stage)]
    plans = [prompts.organise(edits.stage_brief(snapshot, stage, scope.brief_size)) for stage in stages]
    pages = [edits.brief_for(snapshot, unit_id, scope.brief_size) for unit_id in scope.pages_in(snapshot)]
    drafting = reviewing = Usage()
    for request in plans:
        drafting += Usage(estimate_tokens(request.system + request.messages[0].prefix), _TYPICAL_REPLY)
    for brief in pages:
        read = estimate_tokens(prompts.SYSTEM + prompts.propose(brief).messages[0].prefix)
        reply, repair = _TYPICAL_REWRITE if "rewrite" in brief else _TYPICAL_REPLY, min(1, scope.repairs) / 3
        drafting += Usage(read, reply)
        reviewing += Usage(round(read * (1 + repair)) + 2 * reply, round(reply * (1 + repair / 3)))
    total = drafting + reviewing
    return {
        "stages_to_organise": len(stages),
        "pages": len(pages),
        "calls": len(plans) + 2 * len(pages) + math.ceil(min(1, scope.repairs) * len(pages) / 3),
        "input_tokens": total.input,
        "output_tokens": total.output,
        "cost_usd": round(cost_of(drafting, price_of(proposer)) + cost_of(reviewing, price_of(reviewer)), 4),
    }


class Pipeline:
    def __init__(
        self, session: Session, scope: Scope, proposer: Model, reviewer: Model, on_progress: Callable[[int, int], None]
    ) -> None:
        self._session, self._scope, self._proposer, self._reviewer = session, scope, proposer, reviewer
        self._journal = Journal("write", session.root, scope.max_tokens, lambda: masker_of(session.index.graph))
        self._slots = asyncio.Semaphore(proposer.config.concurrency)  # so that units finish one by one, not all last
        self._on_progress, self._done, self._total = on_progress, 0, 0
        self.outcome = Outcome()

    async def run(self) -> Outcome:
        with self._session.open() as snapshot:
            stages = [stage for stage in self._scope.stages_in(snapshot) if edits.needs_organising(snapshot, stage)]
        await self._each({f"organising {stage.id}".strip(): self._organiser(stage) for stage in stages})
        with self._session.open() as snapshot:
            pages = self._scope.pages_in(snapshot)
        await self._each({unit_id: self._writer(unit_id) for unit_id in pages if unit_id != OVERVIEW})
        await self._each({unit_id: self._writer(unit_id) for unit_id in pages if unit_id == OVERVIEW})
        if not self.outcome.stopped:  # what failed is asked afresh next time, since the same reply would fail again
            self._journal.close()
        return self.outcome

    async def _each(self, jobs: dict[str, Callable[[], Awaitable[None]]]) -> None:
        async def attempt(name: str) -> None:
            async with self._slots:
                try:
                    if not self.outcome.stopped:
                        await jobs[name]()
                except EthogramError as error:
                    is_about_this_page = isinstance(error, ProviderError) and error.status in (400, 413, 422)
                    if isinstance(error, UnusableReply) or is_about_this_page:
                        self.outcome.failed[name] = str(error)
                    else:  # calls in flight are let finish, so that what they cost is kept
                        self.outcome.stopped = self.outcome.stopped or str(error)
            self._done += 1
            self._on_progress(self._done, self._total)

        self._total += len(jobs)
        self._on_progress(self._done, self._total)
        await asyncio.gather(*map(attempt, jobs))

    def _organiser(self, stage: Stage) -> Callable[[], Awaitable[None]]:
        async def organise() -> None:
            with self._session.open() as snapshot:
                request = prompts.organise(edits.stage_brief(snapshot, stage, self._scope.brief_size))
            plan = await self._journal.parse(self._proposer, request, Plan)
            with self._session.editing() as snapshot:
                edits.apply_plan(snapshot, self._session.store, stage, plan)

        return organise

    def _writer(self, unit_id: str) -> Callable[[], Awaitable[None]]:
        async def write() -> None:
            with self._session.open() as snapshot:
                brief = edits.brief_for(snapshot, unit_id, self._scope.brief_size)
            if not brief:
                return  # the units written meanwhile have taken all its functions
            draft = await self._journal.parse(self._proposer, prompts.propose(brief), PageDraft)
            with self._session.open() as snapshot:
                request = prompts.review(brief, draft, _further_source(snapshot, brief, draft))
            page = await self._repaired(unit_id, brief, await self._journal.parse(self._reviewer, request, PageDraft))
            with self._session.editing() as snapshot:
                result = edits.save_page(snapshot, self._session.store, unit_id, page)
            self.outcome.accepted += result["accepted"]
            self.outcome.rejected += len(page.claims) - result["accepted"]
            if result["saved"]:
                self.outcome.written.append(unit_id)
            else:
                self.outcome.failed[unit_id] = "No claim passed the gate."

        return write

    async def _repaired(self, unit_id: str, brief: Answer, page: PageDraft) -> PageDraft:
        claims = list(page.claims)
        for round_ in range(self._scope.repairs):
            with self._session.open() as snapshot:
                reasons = edits.rejections(snapshot, unit_id, claims)
            if not reasons:
                break
            request = prompts.repair(brief, [claims[at].model_dump() | {"reason": why} for at, why in reasons.items()])
            try:
                mended = await self._journal.parse(self._reviewer, request, PageDraft, str(round_))
            except UnusableReply:
                break  # the claims that passed are still worth saving
            for at, claim in zip(reasons, mended.claims, strict=False):
                claims[at] = claim  # in place, because the order of a path or a trace matters
        return page.model_copy(update={"claims": claims})


def _further_source(snapshot: Snapshot, brief: Answer, draft: PageDraft) -> Answer:
    """The code that a draft cites and the brief does not show, without which the reviewer could not challenge it."""
    refs = dict.fromkeys(ref for claim in draft.claims for ref in claim.evidence)
    shown = brief.get("source", {})
    unseen = [ref for ref in refs if not any(match.node in shown for match in look_up(snapshot.graph, ref).matches)]
    return dict(source.evidence(snapshot.graph, unseen[:30], 20_000, with_numbers=True)) if unseen else {}
