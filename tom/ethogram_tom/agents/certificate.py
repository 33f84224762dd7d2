"""What the gate found out about one model under one set of sampling settings."""

from typing import Literal

from pydantic import BaseModel

from ethogram_core.providers import Reply
from ethogram_tom.design.spec import Sampling

Result = Literal["pass", "fail", "inconclusive"]


class Check(BaseModel):
    name: Literal["temperature", "truncation", "caching", "provider"]
    result: Result
    evidence: str


class Metering(BaseModel):
    """How the model was billed for the lab's own prompts. Only the dry run uses it."""

    tokens_per_byte: float  # of a prompt; 0 if the server counts none
    forecast_tokens: float  # of a reply, thinking included
    say_length: int  # in characters, as later prompts will repeat them
    note_length: int
    cache_from: int | None = None  # the prefix length in tokens from which the prompt cache was hit
    bills_cache_writes: bool = False


class Certificate(BaseModel):
    key: str
    model: str
    endpoint: str
    sampling: Sampling
    served_by: str
    fixed_sampling: bool
    checks: list[Check]
    issued: str
    calls: int
    cost_usd: float
    mean_output_tokens: float
    counts_prompts: bool = False  # its count of a prompt's tokens was seen to rise with the prompt
    cut_off_late: bool = False  # some of its replies were cut off at the end of an episode
    metering: Metering | None = None

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.result == "fail"]

    @property
    def ruling(self) -> str:
        if self.failures:
            return f"barred: failed {', '.join(check.name for check in self.failures)}"
        return 'admitted when sampling.temperature is "default"' if self.fixed_sampling else "admitted"


def served_by(reply: Reply) -> str:
    return f"{reply.model} via {reply.provider}" if reply.provider else reply.model


def was_filtered(reply: Reply) -> bool:
    """Whether the provider refused the prompt before any model saw it."""
    return reply.stop == "refused" and not reply.model
