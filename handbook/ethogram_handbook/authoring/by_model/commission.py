"""Puts the models that a user names to work on the handbook, under one spending cap."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict

from ethogram_core import load_config
from ethogram_core.providers import Budget, Model
from ethogram_handbook.authoring.by_model.pipeline import Outcome, Pipeline
from ethogram_handbook.authoring.by_model.scope import Scope, estimate
from ethogram_handbook.present.result import Answer
from ethogram_handbook.session import Session


class Commission:
    def __init__(self, session: Session, scope: Scope, proposer: str, reviewer: str, cap: float | None) -> None:
        config = load_config()
        self._session, self._scope, self._proposer, self._reviewer = session, scope, proposer, reviewer
        self._settings = {name: config.model(name) for name in (proposer, reviewer)}
        self._budget = Budget(config.cap(cap))

    def estimate(self) -> Answer:
        with self._session.open() as snapshot:
            expected = estimate(snapshot, self._scope, self._settings[self._proposer], self._settings[self._reviewer])
        return expected | {"cap_usd": self._budget.cap}

    def carry_out(self, on_progress: Callable[[int, int], None]) -> Answer:
        models = {name: Model(name, settings, self._budget) for name, settings in self._settings.items()}

        async def run() -> Outcome:
            async with models[self._proposer] as proposer, models[self._reviewer] as reviewer:
                return await Pipeline(self._session, self._scope, proposer, reviewer, on_progress).run()

        return asdict(asyncio.run(run())) | {
            "calls": sum(model.calls for model in models.values()),
            "tokens": sum(model.usage.total for model in models.values()),
            "cost_usd": round(self._budget.spent, 6),
        }
