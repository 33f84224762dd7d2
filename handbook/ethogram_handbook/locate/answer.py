"""From chances for files to an answer: the tiers, and the prompts, claims, tests and docs that go with them."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from ethogram_handbook.languages.registry import language_of
from ethogram_handbook.locate.clues import Clue, clue
from ethogram_handbook.locate.findings import NOT_FOLLOWED, Finding, Located, Tally
from ethogram_handbook.locate.guided import Guesses
from ethogram_handbook.locate.joining import Joined, why, worth_of
from ethogram_handbook.locate.order import Top, best
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.locate.related import loaders_of
from ethogram_handbook.locate.search import terms_of
from ethogram_handbook.locate.together import bearing_on, other_sides
from ethogram_handbook.locate.weights import likely_count
from ethogram_handbook.model.ids import place
from ethogram_handbook.model.words import listing, stems
from ethogram_handbook.source.paths import role_of, stem_of, subject_of

_DEFAULT_FILES = 10
_MOST_TESTS = 5
_MOST_DOCS = 4
_MOST_PROMPTS = 2
_NAMED_BY_PATH = 0.4
_SPEAKS_OF_IT = 0.45
_LEAST_KNOWN = 0.5
_SURE = {"twin": 0.12, "in_family": 0.9, "in_flow": 1.1}
_MOST_MADE_LIKELY = 6
_WORTH_SHOWING = 0.25
_POSSIBLE = 0.02
_OF_ANOTHER_SIDE = 0.5


def locate(ranking: Ranking, limit: int | None = None, guesses: Guesses | None = None) -> Located:
    known, notes = _known_share(ranking), [guesses.note] if guesses else []
    guesses = guesses if guesses and guesses.hit else None
    if not known and not ranking.clues and not guesses:
        notes.append("Nothing in the project matches this request. Try the code's own words, or a symbol.")
        return Located(note=" ".join(filter(None, notes)))
    chances = guesses.chances() if guesses else ranking.second_pass()
    likely = _likely(ranking, chances) | (guesses.sure(chances) if guesses else set())
    if not guesses and not _is_understood(ranking, known, next(iter(chances), "")):
        likely = set()
        notes.append("Most of the request's words are not in the project, so nothing is likely.")
    joined = [one for one in ranking.joiner.joined if one.weight > _WORTH_SHOWING or one.signal == "twin"]
    found = _by_path([*(guesses.clues() if guesses else ()), *_lines_of(joined, 0.3 if guesses else 1.0)])
    text = ranking.search.files("text")
    for prompt in _prompts(ranking, text, likely):
        if guesses and not prompt.likely:
            continue
        chances[prompt.path] = max(prompt.chance, chances.get(prompt.path, 0.0))
        likely |= {prompt.path} if prompt.likely else set()
    claims, sides = other_sides(ranking, likely, found)
    for side in sides:
        likely.add(side.site.path)
        found[side.site.path].append(side)
        chances[side.site.path] = max(_OF_ANOTHER_SIDE, chances.get(side.site.path, 0.0))
    order = sorted(best(chances), key=lambda path: path not in likely)
    count = limit or max(len(likely), guesses.worth_listing(order, chances) if guesses else _DEFAULT_FILES)
    files = [Finding(path, chances[path], path in likely, found.get(path, ())) for path in order[:count]]
    return Located(
        Top(files, len(files) + sum(chances[path] > _POSSIBLE or path in likely for path in order[count:])),
        _tests(ranking, likely or order[:1], guesses),
        _docs(ranking, text if likely else {}, guesses, {one.path for one in files}),
        [*claims, *(one for one in bearing_on(ranking, likely) if one not in claims)],
        guesses.tallies(chances) if guesses else [*map(_tally, sorted(joined, key=lambda one: -one.weight))],
        " ".join(filter(None, notes)),
    )


def _by_path(clues: Iterable[Clue]) -> dict[str, list[Clue]]:
    found = defaultdict(list)
    for one in clues:
        found[one.site.path].append(one)
    return found


def _likely(ranking: Ranking, chances: Mapping[str, float]) -> set[str]:
    """When the request is plainly about one thing, all of that thing is part of the change."""
    leading = set(list(chances)[: likely_count(list(chances.values()))])
    likely = set(leading)
    for joined in ranking.joiner.joined:
        # A list with only some of a family's members need not take a new one, nor a computed value change.
        sites = [one for one in joined.footprint.sites if joined.footprint.kind != "family" or one.distance < 2]
        paths = {site.path for site in sites if role_of(site.path) == "product" and not site.derived}
        is_plain = joined.weight > _SURE.get(joined.signal, math.inf) and not paths.isdisjoint(leading)
        likely |= paths if is_plain and len(paths) <= _MOST_MADE_LIKELY else set()
    return likely


def _known_share(ranking: Ranking) -> float:
    """How much of the request's first line is in the project's vocabulary."""
    request, postings = ranking.request, ranking.graph.postings
    words = [term for term in request.words if term in request.title_terms] or list(request.words)
    return sum(bool(postings[term]) or term in ranking.prose.holders for term in words) / len(words) if words else 0.0


def _is_understood(ranking: Ranking, known: float, first: str) -> bool:
    """A user's own words are mostly not the code's, so it is enough that they name a thing or meet in one symbol."""
    clues = (one for found in ranking.clues.values() for one in found)
    if known >= _LEAST_KNOWN or any(one.signal in ("defines_name", "traceback", "message") for one in clues):
        return True
    if not first:
        return False
    file, words = ranking.graph.files[first], ranking.request.words
    index = next(iter(ranking.shares(first)), 0)
    names = [stems(joined.footprint.name) for joined in ranking.joiner.joined if joined.weight > _SURE["in_family"]]
    is_named = any(name and all(term in words for term in name) for name in names)
    return is_named or len(words.keys() & {*ranking.search.found_in(file, index), *terms_of(first)}) > 1


def _lines_of(joined: list[Joined], trust: float) -> Iterator[Clue]:
    for one in joined:
        weight = 1.0 if one.signal == "twin" else trust * min(1.0, one.weight)
        yield from (Clue(one.signal, weight * worth_of(s), s, why(one.footprint, s)) for s in one.footprint.sites)


def _tally(joined: Joined) -> Tally:
    footprint, lines = joined.footprint, defaultdict(set)
    for site in footprint.sites:
        lines[site.path].add(site.line)
    return Tally(footprint.name, footprint.kind, lines, NOT_FOLLOWED * joined.is_cut)


def _prompts(ranking: Ranking, scores: Mapping[str, float], likely: Collection[str]) -> list[Finding]:
    """Prompt and config files that speak of the request. One that code loads and that matches well is likely."""
    search, found = ranking.search, []
    shares = {path: score / search.total for path, score in scores.items() if role_of(path) == "product"}
    for one in (one for clues in ranking.clues.values() for one in clues if one.signal == "loaded"):
        path = one.site.path  # its name may say it all
        shares[path] = shares.get(path, 0.0) + search.in_name(path) / search.total
    for path in best(shares, 6, above=0.15):
        loaders, share = loaders_of(ranking.corpus, path), shares[path]
        if loaders or (share >= 0.35 and not _is_plain_text(path)):
            is_named = not set(loaders).isdisjoint(likely) and search.fit(path) > _NAMED_BY_PATH
            # A long document has every word somewhere, so one of its sections has to speak of the request.
            in_one_place = max(search.symbols(ranking.graph.files[path]).values(), default=0.0) / search.total
            is_about_it = min(share, in_one_place) > _SPEAKS_OF_IT
            found.append(Finding(path, share / 4, bool(likely and loaders) and (is_about_it or is_named)))
            spot = (path, next(iter(ranking.shares(path)), 0))
            ranking.clues[path] += (clue("loaded", spot, 1.0, "declares", f"loaded by {one}") for one in loaders[:1])
    return found[:_MOST_PROMPTS]


def _is_plain_text(path: str) -> bool:
    return language_of(path).is_prose or language_of(path).name == "plain"


def _tests(ranking: Ranking, paths: Collection[str], guesses: Guesses | None) -> Top[tuple[str, str]]:
    """Those that have a guessed name, or else that import one of the files or are named after one."""
    graph, scores, tests = ranking.graph, ranking.tests, ranking.corpus.norms["tests"]
    if guesses and (having := {path: value for path, value in guesses.evidence.items() if path in tests}):
        return Top(
            [(path, f"has {listing(guesses.names_in(path), 2)}") for path in best(having, _MOST_TESTS)], len(having)
        )
    subjects = {stem_of(path): path for path in sorted(paths)}
    reasons = {test: f"named after {subjects[subject_of(test)]}" for test in tests if subject_of(test) in subjects}
    found = {test: 0.5 + scores.get(test, 0.0) for test in reasons}
    for test in best(scores, 8, above=0.4):
        if used := sorted({place(edge.target).path for edge in graph.links(test).of(0)}.intersection(paths)):
            found[test], reasons[test] = found.get(test, scores[test]), f"uses {listing(used, 2)}"
    return Top([(test, reasons[test]) for test in best(found, _MOST_TESTS)], len(found))


def _docs(ranking: Ranking, scores: Mapping[str, float], guesses: Guesses | None, listed: set[str]) -> Top[str]:
    speaking = {path: score for path, score in scores.items() if score > 0.4 * ranking.search.total}
    found = guesses.evidence if guesses else speaking
    is_doc = (path for path in found if language_of(path).is_prose and role_of(path) != "test")
    return Top.of({path: found[path] for path in is_doc if path not in listed}, _MOST_DOCS)
