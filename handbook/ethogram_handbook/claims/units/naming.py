"""Names a group of functions in the project's own words: its topic, and what it does."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from ethogram_handbook.claims.units.affinity import PLAIN_WORDS
from ethogram_handbook.claims.units.members import Member
from ethogram_handbook.claims.units.titles import Phrase, titled
from ethogram_handbook.model.words import FILLER, parts, stem
from ethogram_handbook.source.paths import stem_of

_DRIVERS = frozenset({"main", "run"})


@dataclass(frozen=True)
class Name:
    slug: str
    title: str
    leader: Member


def name_groups(groups: Sequence[Sequence[Member]]) -> list[Name]:
    """A different name for each group, whose members are given with the most important first."""
    spellings: dict[Phrase, Counter[Phrase]] = defaultdict(Counter)
    counts: list[dict[Phrase, float]] = []
    overall: dict[Phrase, float] = defaultdict(float)
    for group in groups:
        counts.append(defaultdict(float))
        for rank, member in enumerate(group):
            prominence = member.bulk * (1 + 3 / (1 + rank))
            for key, (spelling, weight) in _phrases(member.path, member.name).items():
                spellings[key][spelling] += 1
                counts[-1][key] += weight * prominence
                overall[key] += weight * prominence
    # A good topic covers much of its group, its leading functions above all, and little of any other group.
    led = [{key for member in group[:2] for key in _phrases(member.path, member.name)} for group in groups]
    offers = [
        (
            -(count**0.8) * (count / overall[key]) ** 0.5 * (1.35 if key[1:] else 1) * (1.5 if key in led[at] else 1),
            key,
            at,
        )
        for at, group_counts in enumerate(counts)
        for key, count in group_counts.items()
    ]
    topics: dict[int, Phrase] = {}
    taken: set[Phrase] = set()
    for _, key, at in sorted(offers):
        if at not in topics and key not in taken:
            topics[at] = key
            taken.add(key)
    names: list[Name] = []
    for at, group in enumerate(groups):
        words = spellings[topics[at]].most_common(1)[0][0] if at in topics else tuple(parts(group[0].name))
        slug = re.sub(r"[\W_]+", "-", "-".join(words)) or "unit"
        while any(slug == name.slug for name in names):
            slug += "-more"
        names.append(Name(slug, *titled(_completed(words, group), group, {name.title for name in names})))
    return names


@lru_cache(maxsize=1 << 15)
def _phrases(path: str, name: str) -> dict[Phrase, tuple[Phrase, float]]:
    owner, _, short = name.rpartition(".")
    found: dict[Phrase, tuple[Phrase, float]] = {}
    for text, weight in ((stem_of(path), 0.5), (owner.rpartition(".")[2], 0.6), (short, 1.0)):
        words = parts(text)
        for phrase in (*zip(words), *pairwise(words)):
            key = tuple(map(stem, phrase))
            if all(len(w) > 1 and w not in FILLER and s not in PLAIN_WORDS for w, s in zip(phrase, key, strict=True)):
                found[key] = (phrase, weight + found.get(key, ((), 0.0))[1] / 2)
    if short in _DRIVERS:
        spelling = (*parts(owner.rpartition(".")[2])[-1:], short)
        found[tuple(map(stem, spelling))] = (spelling, 1.2)
    return found


def _completed(topic: Phrase, group: Sequence[Member]) -> Phrase:
    """Two words from the front of a name are given their noun: "local python" is "local python executor"."""
    names = (tuple(parts(name)) for member in group for name in member.name.split("."))
    endings = {words[at + 2 :] for words in names for at, pair in enumerate(pairwise(words)) if pair == topic}
    ending = min(endings, key=lambda words: (len(words), words), default=())
    return (*topic, *ending) if len(ending) <= 2 and all(other[: len(ending)] == ending for other in endings) else topic
