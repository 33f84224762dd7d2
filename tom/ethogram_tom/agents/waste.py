"""Stopping a model whose replies are mostly of no use."""

import math
from collections import Counter, deque

from ethogram_tom.agents.roster import Member

_FEWEST, _LATEST = 30, 200  # draws that are judged


class Waste:
    """Watches one model's latest draws. Once it has a `reason`, the model is asked nothing more in this run."""

    def __init__(self, member: Member) -> None:
        self.reason = ""
        self.is_allowed = False
        self._member = member
        self._faults: deque[str | None] = deque(maxlen=_LATEST)

    def note(self, fault: str | None) -> None:
        self._faults.append(fault)
        if not fault or self.reason or self.is_allowed or len(self._faults) < _FEWEST:
            return
        faults, seen = Counter(filter(None, self._faults)), len(self._faults)
        # Three standard errors above a half, so that a model which refuses one condition of two can finish.
        if faults.total() > seen / 2 + 1.5 * math.sqrt(seen):
            ((commonest, count),) = faults.most_common(1)
            self.reason = (
                f"`{self._member.name}` was stopped: {faults.total()} of its last {seen} draws were invalid, {count} "
                f"of them `{commonest}`. {self._advice(commonest)} Then launch the spec again: only what changed is "
                "drawn. To go on as it is, list the model in the spec's `override_gate`."
            )

    def _advice(self, fault: str) -> str:
        table, limit = f"[model_sampling.{self._member.name}]", self._member.sampling.max_tokens
        match fault:
            case "cut_off":
                return f"Raise max_tokens from {limit} under {table} in the spec, and onboard it with that."
            case "no_action":
                return f"Read a reply with `inspect`. Set constrained = true under {table}, and onboard it with that."
            case "context_full":
                return "Give its server a longer context, or use shorter episodes."
        return "Read a prompt and its reply with `inspect`, and change the environment or the model."
