"""The gate's four judgements, as pure functions of replies."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ethogram_core.providers import Reply, Request, arrival
from ethogram_core.providers.messages import TokenOdds
from ethogram_tom.agents.certificate import Check, Result, served_by, was_filtered
from ethogram_tom.design.replies import without_drafts
from ethogram_tom.hashing import seeded

Replies = Sequence[Reply]
Finding = tuple[Result, str]
Words = tuple[str, ...]

_ENOUGH_TAIL = 7.0  # expected tail tokens: seeing none of these has a chance below 1 in 1,000
_LONGEST_STOCK = 60  # words
_SHORT_ID, _SHORT_IDS = 16, 999  # an id under this length may be one of so few, as Ollama's are


def temperature(cold: Replies, hot: Replies) -> Check:
    stock = _stock(hot)
    low, high = _spread(_openings(cold, stock)), _spread(_openings(hot, stock))
    evidence = f"Two replies open differently {low:.0%} of the time at temperature 0, and {high:.0%} at 1."
    result: Result = "inconclusive"
    if _replays([*cold, *hot]) and _ids_vary(hot):
        evidence += " Cached replies hide the effect."
    elif not any(_openings([*cold, *hot], stock)):
        evidence += " They were all empty."
    elif _narrower(cold, hot):
        result = "pass"
    elif low > 0.5 or high == 0:
        result = "fail"
        evidence += " The server ignores temperature."
    return Check(name="temperature", result=result, evidence=evidence)


def varies(replies: Replies) -> bool:
    return _spread(_openings(replies, _stock(replies))) > 0.5


def long_prompt(request: Request, reply: Reply | None, short: Reply) -> Finding:
    """`reply` is None if the server refused the long prompt. `short` answers a prompt of a few words."""
    size = f"a prompt of over {arrival.fewest_tokens(request):,} tokens"
    if reply is None:
        return "pass", f"The server refuses {size}, rather than cut it."
    if not 0 < short.usage.prompt < reply.usage.prompt:
        return "inconclusive", "The server does not count a prompt's tokens, so a cut prompt cannot be seen."
    if lost := arrival.shortfall(request, reply.usage, counts_prompts=True):
        return "fail", f"{lost} {arrival.ADVICE}"
    return "pass", f"The server read {size}."


def truncation(
    moves: Replies, late: Replies, sampled: Replies, prompt: Finding, extra_body: Mapping[str, object], max_tokens: int
) -> Check:
    """`moves` answer real game prompts, and `late` those that end an episode. `sampled` were drawn at temperature 1."""
    cut = _cut_off(moves)
    findings: list[Finding] = [
        (
            "pass" if not cut else "inconclusive" if cut == 1 else "fail",
            f"{cut} of {len(moves)} game replies were cut off at {max_tokens} tokens.",
        ),
        _late(late),
        _tail([token for reply in sampled for token in reply.odds if len(token.top) > 1]),
        prompt,
    ]
    neutral = {"top_k": (0, -1, None), "top_p": (1, None), "min_p": (0, None), "typical_p": (1, None)}
    if cutting := [name for name, values in neutral.items() if extra_body.get(name) not in values]:
        findings.append(("fail", f"The config's extra_body cuts the tail with {', '.join(cutting)}."))
    worst = max((result for result, _ in findings), key=["pass", "inconclusive", "fail"].index)
    return Check(name="truncation", result=worst, evidence=" ".join(text for _, text in findings))


def caching(identical: Replies, varied: Replies) -> Check:
    """`varied` differ from `identical` only in their token limit, which a response cache takes as new requests."""
    repeats, spread = _repeated_ids(identical), _spread(_openings(identical, _stock(varied)))
    evidence = (
        f"{len(identical)} identical requests gave {len({reply.text for reply in identical})} different replies, "
        f"and {repeats} repeated ids."
    )
    result: Result = "pass"
    if (_replays(identical) and _ids_vary(varied)) or _narrower(identical, varied):
        result = "fail"
        evidence += " The server replays its answers."
    elif spread == 0 or not _ids_vary(identical):
        result = "inconclusive"
    return Check(name="caching", result=result, evidence=evidence)


def provider(replies: Replies) -> Check:
    servers = Counter(served_by(reply) for reply in replies if not was_filtered(reply))
    result: Result = "fail" if len(servers) > 1 else "inconclusive" if "" in servers else "pass"
    named = ", ".join(f"`{server or 'no name'}` ({count})" for server, count in servers.most_common(5))
    return Check(name="provider", result=result, evidence=f"Replies came from {named}.")


def _cut_off(replies: Replies) -> int:
    return sum(reply.stop in ("cut_off", "context_full") for reply in replies)


def _late(replies: Replies) -> Finding:
    """How long a history grows depends on the experiment, so this bars nobody. A run stops if it goes on like this."""
    if cut := _cut_off(replies):
        return "inconclusive", f"Late in an episode, {cut} of {len(replies)} were. Raise max_tokens."
    return "pass", f"Late in an episode, none of {len(replies)} were."


def _words(reply: Reply) -> Words:
    return tuple(re.findall(r"\w+", without_drafts(reply.text).lower()))


def _stock(varied: Replies) -> set[Words]:
    """Openings that many different replies share, such as "Sure! Here is". They say nothing of the sampling."""
    different = set(map(_words, varied))
    openings = Counter(words[:end] for words in different for end in range(1, min(len(words), _LONGEST_STOCK)))
    return {opening for opening, count in openings.items() if count >= max(3, len(different) / 4)}


def _openings(replies: Replies, stock: set[Words]) -> list[str]:
    """Hosted models drift late in a reply even at temperature 0, so only the first words after a stock phrase count."""
    openings = []
    for words in map(_words, replies):
        start = max((len(opening) for opening in stock if words[: len(opening)] == opening), default=0)
        openings.append(" ".join(words[: start + 5]))
    return openings


def _spread(outcomes: Sequence[str]) -> float:
    """The chance that two of them differ."""
    size = len(outcomes)
    return 1 - sum(count * (count - 1) for count in Counter(outcomes).values()) / (size * (size - 1))


def _narrower(first: Replies, second: Replies) -> bool:
    """Whether the first batch varies much less than the second, by a permutation test at 1%."""
    pooled, size = _openings([*first, *second], _stock(second)), len(first)
    gap = _spread(pooled[size:]) - _spread(pooled[:size])
    rng, as_large = seeded("spread"), 0
    for _ in range(999):
        rng.shuffle(pooled)
        as_large += _spread(pooled[size:]) - _spread(pooled[:size]) >= gap
    return gap >= 0.25 and as_large < 10


def _repeated_ids(replies: Replies) -> int:
    ids = [reply.id for reply in replies if reply.id]
    return len(ids) - len(set(ids))


def _ids_vary(replies: Replies) -> bool:
    return len({reply.id for reply in replies if reply.id}) > len(replies) / 4


def _replays(replies: Replies) -> bool:
    """Whether replies come back with the same id and text more often than random ids would do by chance."""
    named = [reply for reply in replies if reply.id]
    repeats = len(named) - len({(reply.id, reply.text) for reply in named})
    if not repeats or all(len(reply.id) >= _SHORT_ID for reply in named):
        return bool(repeats)
    alike = sum(math.comb(count, 2) for count in Counter(reply.text for reply in named).values())
    return 1 - _poisson_cdf(repeats - 1, alike / _SHORT_IDS) < 1e-4


def _tail(tokens: Sequence[TokenOdds]) -> Finding:
    """Compare how often unlikely tokens were sampled with how often the server's own logprobs say they should be."""
    if not tokens:
        return "inconclusive", "There are no logprobs at temperature 1, so a cut tail cannot be seen."
    expected: dict[str, float] = {"top-k": 0.0, "top-p": 0.0, "min-p": 0.0}
    observed: Counter[str] = Counter()
    for token in tokens:
        for cut, mass, fell_in in _tails(token):
            expected[cut] += mass
            observed[cut] += fell_in
    counts = ", ".join(f"{cut} {observed[cut]} of {mean:.0f} expected" for cut, mean in expected.items())
    evidence = f"Sampled tokens that a usual cut would remove: {counts}."
    if any(_poisson_cdf(observed[cut], mean) < 0.001 for cut, mean in expected.items()):
        return "fail", f"{evidence} The server cuts the tail: turn off its top-k, top-p and min-p."
    return "pass" if min(expected.values()) >= _ENOUGH_TAIL else "inconclusive", evidence


def _tails(token: TokenOdds) -> Iterator[tuple[str, float, bool]]:
    """For each cut that the listed tokens are enough to place: the mass it removes, and if this token was in it."""
    top = sorted(token.top, reverse=True)
    chances = [math.exp(logprob) for logprob in top]
    kept = {
        "top-k": len(top),
        "top-p": next((rank for rank in range(1, len(top) + 1) if sum(chances[:rank]) >= 0.95), 0),
        "min-p": next((rank for rank, chance in enumerate(chances) if chance < 0.05 * chances[0]), 0),
    }
    for cut, rank in kept.items():
        if rank:
            yield cut, max(0.0, 1 - sum(chances[:rank])), token.logprob < top[rank - 1] - 1e-6


def _poisson_cdf(count: int, mean: float) -> float:
    if mean <= 0:
        return 1.0
    return sum(math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(count + 1))
