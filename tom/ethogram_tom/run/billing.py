"""What planned calls will be billed, with the prompt cache and batches as the run will use them."""

from dataclasses import dataclass
from itertools import accumulate

from ethogram_core import ModelConfig
from ethogram_core.providers import BATCH_SHARE, estimate_tokens, price_of
from ethogram_tom.agents.certificate import Metering
from ethogram_tom.agents.roster import Member
from ethogram_tom.design.cells import Cell
from ethogram_tom.design.prompts import Prompt
from ethogram_tom.design.spec import Spec
from ethogram_tom.onboarding.metering import size_of

_REPLY_TOKENS, _SENTENCE_LENGTH = 150, 100  # until a certificate has measured them
_ONBOARDING_INPUT, _ONBOARDING_CALLS = 32_000, 89  # tokens, and replies
_CACHE_STEP = 512  # characters, or about 128 tokens
_MOST_OPENINGS = 200_000


@dataclass(frozen=True)
class Charge:
    """Calls, their prompt tokens, and their cost in dollars: as expected, and if things go otherwise."""

    calls: float = 0
    input_tokens: float = 0
    cost: float = 0
    without_cache: float = 0
    at_limit: float = 0  # if every reply runs to `max_tokens`
    batched: float = 0  # if batches are used wherever they can be

    def __add__(self, other: "Charge") -> "Charge":
        return Charge(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __mul__(self, times: float) -> "Charge":
        return Charge(*(value * times for value in vars(self).values()))


class Tariff:
    """One model's bill. It remembers the prefixes that it has been shown, as the provider's cache will."""

    def __init__(self, member: Member, model: ModelConfig, spec: Spec) -> None:
        certificate, self._model = member.certificate, model
        self._price, self._spec, self._marks_cache = price_of(model), spec, model.provider == "anthropic"
        self._model = model
        self._limit = member.sampling.max_tokens
        self.move_tokens = certificate.mean_output_tokens if certificate else _REPLY_TOKENS
        guess = Metering(
            tokens_per_byte=0,
            forecast_tokens=self.move_tokens,
            say_length=_SENTENCE_LENGTH,
            note_length=_SENTENCE_LENGTH,
        )
        self.is_measured = bool(certificate and certificate.metering)
        self.metering = (certificate and certificate.metering) or guess
        self.forecast_tokens = self.metering.forecast_tokens
        self.onboarding_cost = (
            certificate.cost_usd
            if certificate
            else (_ONBOARDING_INPUT * self._price.input + _ONBOARDING_CALLS * _REPLY_TOKENS * self._price.output) / 1e6
        )
        self._systems: set[str] = set()
        self._openings: set[int] = set()  # as hashes
        self._recent: tuple[str, set[str]] = "", set()  # a snapshot, and the contexts sent for it

    def charges(self, cell: Cell, prompt: Prompt) -> tuple[Charge, Charge]:
        """For a cell's first draw, and for each of the rest."""
        message = prompt.message(list(prompt.options))
        system, context, tail = (self._tokens(text) for text in (prompt.system, message.prefix, message.text))
        threshold, whole = self.metering.cache_from, system + context + tail
        # A move in an episode is asked for once, so the run does not pay to cache it where it has the choice.
        wanted = system if cell.condition == "rollout" and self._marks_cache else system + context
        kept = wanted if threshold is not None and wanted >= threshold else 0
        read = system if kept and prompt.system in self._systems and system >= (threshold or 0) else 0
        if kept and not self._marks_cache:
            opening = prompt.system + prompt.context
            shared = kept * self._share_seen(opening)
            kept *= 1 - len(opening) % _CACHE_STEP / len(opening)
            read = shared if shared >= (threshold or 0) else 0
        if self._recent[0] != cell.snapshot.id:
            self._recent = cell.snapshot.id, set()
        if prompt.context in self._recent[1]:
            read = kept
        self._recent[1].add(prompt.context)
        self._systems.add(prompt.system)
        written = kept - read if self.metering.bills_cache_writes else 0
        return self._charge(cell, whole, read, written), self._charge(cell, whole, kept, 0)

    def _share_seen(self, text: str) -> float:
        """How much of its opening an earlier prompt had. A cache without marks keeps every opening, in steps."""
        if len(self._openings) > _MOST_OPENINGS:
            self._openings.clear()
        steps = (text[at : at + _CACHE_STEP] for at in range(0, len(text) - _CACHE_STEP + 1, _CACHE_STEP))
        openings = set(accumulate(steps, lambda before, step: hash((before, step)), initial=0)) - {0}
        seen = len(openings & self._openings)
        self._openings |= openings
        return seen * _CACHE_STEP / len(text)

    def _charge(self, cell: Cell, tokens: float, read: float, written: float) -> Charge:
        price = self._price
        cached = read * (price.cache_read or 0) + written * (price.cache_write or 0)
        prompt = cached + (tokens - read - written) * price.input
        reply = price.output * (self.move_tokens if cell.situation.task == "act" else self.forecast_tokens)
        in_batch = BATCH_SHARE if self._marks_cache and cell.condition != "rollout" else 1.0
        share = (in_batch if self._spec.batch else 1.0) / 1e6
        return Charge(
            calls=1,
            input_tokens=tokens,
            cost=share * (prompt + reply),
            without_cache=share * (tokens * price.input + reply),
            at_limit=share * (prompt + price.output * self._limit),
            batched=in_batch * (prompt + reply) / 1e6,
        )

    def _tokens(self, text: str) -> float:
        rate = self.metering.tokens_per_byte
        return size_of(text) * rate if rate else estimate_tokens(text, self._model)
