"""From chances for files to an answer: tiers, the sites inside each file, and the tests, prompts and docs."""

import math
from collections.abc import Collection, Mapping

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.registry import language_of
from ethogram_handbook.locate.clues import Clue, Role, best
from ethogram_handbook.locate.findings import Finding, Line, Located, Site
from ethogram_handbook.locate.joining import Joined
from ethogram_handbook.locate.lines import distinct, told_of, worth_of
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.locate.search import terms_of
from ethogram_handbook.locate.things import fit_of
from ethogram_handbook.locate.weights import likely_count
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import place
from ethogram_handbook.model.sites import Site as FootprintSite
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.words import listing, stems
from ethogram_handbook.source.paths import role_of, stem_of, subject_of

DEFAULT_FILES = 10
_MOST_SITES = 8
_NAMED_BY_PATH = 0.4
_LEAST_KNOWN = 0.5
_SURE = {"twin": 0.12, "in_family": 0.9, "in_flow": 1.1}
_MOST_MADE_LIKELY = 6
_WORTH_SHOWING = 0.25
_FAINT = 0.15
_NEGLIGIBLE = 0.02
_PASSED_ON = 0.3
_SPREAD = 0.7


def locate(ranking: Ranking, limit: int) -> Located:
    known = known_share(ranking)
    if not known and not ranking.clues:
        return Located(note="Nothing in the project matches this request. Try the code's own words, or a symbol.")
    chances = ranking.second_pass()
    likely = set(list(chances)[: likely_count(list(chances.values()))])
    likely |= {path for joined in ranking.joiner.joined for path in _made_likely(joined, likely)}
    note = ""
    if not _is_understood(ranking, known, next(iter(chances), "")):
        likely, note = set(), "Most of the request's words are not in the project, so nothing is likely."
    order = sorted(chances, key=lambda path: path not in likely)[:limit]
    joined = sorted(
        (one for one in ranking.joiner.joined if one.weight > _WORTH_SHOWING or one.signal == "twin"),
        key=lambda one: -one.weight,
    )
    footprints = [one.footprint for one in joined]
    files = [
        Finding(path, chances[path], path in likely, sites_in(ranking, path, chances[path]), _lines_of(path, joined))
        for path in order
    ]
    text = ranking.search.files("text")
    for finding in _prompts(ranking, text, likely):
        files.insert(sum(f.likely for f in files) + (0 if finding.likely else 3), finding)
    prose = {
        path: score
        for path, score in text.items()
        if language_of(path).name == "prose" and score > 0.4 * ranking.search.total
    }
    return Located(
        files[:limit], tests_for(ranking, likely or order[:1]), best(prose, 3) if likely else [], note, footprints
    )


def _made_likely(joined: Joined, likely: set[str]) -> set[str]:
    """When the request is plainly about one thing, all of that thing is part of the change."""
    paths = {
        site.path for site in joined.footprint.sites if role_of(site.path) == "product" and _is_whole(joined, site)
    }
    is_plain = joined.weight > _SURE.get(joined.signal, math.inf) and not paths.isdisjoint(likely)
    return paths if is_plain and len(paths) <= _MOST_MADE_LIKELY else set()


def _is_whole(joined: Joined, site: FootprintSite) -> bool:
    """A list with only some of a family's members need not take a new one."""
    return joined.footprint.kind != "family" or site.distance < 2


def _is_understood(ranking: Ranking, known: float, first: str) -> bool:
    """A user's own words are mostly not the code's, so it is enough that they name a thing or meet in one symbol."""
    clues = (clue for found in ranking.clues.values() for clue in found)
    if known >= _LEAST_KNOWN or any(clue.signal in ("defines_name", "traceback", "message") for clue in clues):
        return True
    if not first:
        return False
    file, words = ranking.graph.files[first], ranking.request.words
    index = next(iter(ranking.shares(first)), 0)
    names = [stems(joined.footprint.name) for joined in ranking.joiner.joined if joined.weight > _SURE["in_family"]]
    is_named = any(name and all(term in words for term in name) for name in names)
    return is_named or len(words.keys() & {*ranking.search.found_in(file, index), *terms_of(first)}) > 1


def _lines_of(path: str, joined: list[Joined]) -> list[Line]:
    found = (
        Line(site.line, min(1.0, one.weight) * worth_of(site), told_of(site))
        for one in joined
        for site in one.footprint.sites
        if site.path == path
    )
    return distinct(found)


def known_share(ranking: Ranking) -> float:
    """How much of the request's first line is in the project's vocabulary."""
    request = ranking.request
    words = [term for term in request.words if term in request.title_terms] or list(request.words)
    written = ranking.prose.holders
    return sum(bool(ranking.graph.postings[term]) or term in written for term in words) / len(words) if words else 0.0


def sites_in(ranking: Ranking, path: str, chance: float) -> list[Site]:
    file, (shares, callers) = ranking.graph.files[path], _with_helpers(ranking, path)
    clues: dict[int, list[Clue]] = {}
    strongest = max((clue.strength for clue in ranking.clues.get(path, ())), default=0.0)
    for clue in sorted(ranking.clues.get(path, ()), key=lambda clue: (clue.signal != "twin", -clue.strength)):
        if clue.strength >= _FAINT * strongest:
            clues.setdefault(clue.symbol, []).append(clue)
        if clue.signal == "twin":
            shares = {clue.symbol: 1.0} | shares | {clue.symbol: max(shares.values())}
    sites: list[Site] = []
    for index, share in list(shares.items())[:_MOST_SITES]:
        if sites and share < _NEGLIGIBLE * max(shares.values()):
            break
        words = _words_in(ranking, file, index)
        reasons = list(dict.fromkeys(clue.why for clue in clues.get(index, ())))[: 1 if words else 2]
        reasons += [f"has {listing(words[:4])}"] if words else []
        if index in callers and not reasons:
            reasons.append(f"called through `{file.facts.symbols[callers[index]].name}`")
        if reasons:
            role = _main_role(clues.get(index, []))
            line = clues[index][0].line if index in clues else 0
            sites.append(Site(index, chance * share, _role(file, index, role), "; ".join(reasons), line, words))
    return sites or [Site(0, chance / 10, "wiring", _why_the_file(ranking, path))]


def _with_helpers(ranking: Ranking, path: str) -> tuple[dict[int, float], dict[int, int]]:
    """Each symbol's share, and its caller where that raised it. A report names what was called, not what is wrong."""
    shares, callers = ranking.shares(path), dict[int, int]()
    if not ranking.request.is_report:
        return shares, callers
    facts, links = ranking.graph.files[path].facts, ranking.graph.links(path)
    shares = {index: share**_SPREAD for index, share in shares.items()}
    for index, share in list(shares.items())[:3]:
        targets = (place(edge.target) for edge in links.of(index) if edge.kind == "calls")
        names = [name for home, name in targets if home == path]
        names += (f"{facts.symbols[index].name}.{name}" for name in ("__new__", *CONSTRUCTORS))
        helpers = {facts.named[name] for name in names if name in facts.named} - {index}
        for helper in helpers:
            shares[helper] = shares.get(helper, 0.0) + _PASSED_ON * share / len(helpers) ** 0.5
            callers.setdefault(helper, index)
    total = sum(shares.values())
    if (exports := facts.named.get("__all__")) in shares:  # it holds every name, and never the fault
        shares[exports] *= _NEGLIGIBLE
    return {index: shares[index] / total for index in sorted(shares, key=lambda at: (-shares[at], at))}, callers


def _main_role(clues: list[Clue]) -> Role:
    """That of the strongest clue, unless the symbol goes on to keep or use what it is handed."""
    acting = [clue.role for clue in clues if clue.signal == "in_flow" and clue.role in ("reader", "writer")]
    return next(iter([*acting, *(clue.role for clue in clues)]), "definition")


def _words_in(ranking: Ranking, file: File, index: int) -> list[str]:
    words = ranking.request.words
    return [f'"{words[term]}"' for term in ranking.search.found_in(file, index) if term in words]


def _role(file: File, index: int, role: Role) -> Role:
    symbol = file.facts.symbols[index]
    if symbol.kind == "variable" and "prompt" in f"{file.path} {symbol.name}".lower():
        return "prompt"
    return "flag" if index in _flag_definers(file) else role


def _flag_definers(file: File) -> set[int]:
    uses = file.facts.uses if file.summary.flags else ()
    defining = (use for use in uses if use.kind is UseKind.DEFINE)
    return {use.owner for use in defining if isinstance(use.subject, Named) and use.subject.kind == "flag"}


def _why_the_file(ranking: Ranking, path: str) -> str:
    history = ranking.history
    if age := next((age + 1 for age in ranking.similar if path in history.files[age]), 0):
        return f'changed in {history.commits[age - 1].id[:8]}, "{history.commits[age - 1].subject}"'
    for leader in ranking.followed:
        if count := history.companions(leader).get(path, (0, 0))[1]:
            return f"changed together with {leader} in {count} commit{'s' * (count > 1)}"
    for leader in ranking.followed:
        if path in ranking.graph.links(leader).files_used or leader in ranking.graph.links(path).files_used:
            return f"shares code with {leader}"
    return "changed recently" if path in history.ages else "lies near the better matches"


def _prompts(ranking: Ranking, scores: Mapping[str, float], likely: Collection[str]) -> list[Finding]:
    """Prompt and config files that speak of the request. One that code loads and that matches well is likely."""
    graph, found = ranking.graph, []
    usable = {path: score for path, score in scores.items() if role_of(path) == "product"}
    for clue in (clue for clues in ranking.clues.values() for clue in clues if clue.signal == "loaded"):
        usable[clue.path] = usable.get(clue.path, 0.0) + ranking.search.in_name(clue.path)  # its name may say it all
    for path in best(usable, 6):
        file, share = graph.files[path], usable[path] / ranking.search.total
        if share < 0.15:
            continue
        name, readers = path.rpartition("/")[2], ranking.corpus.code.keys() & graph.mentioning(stem_of(path))
        naming = [reader for reader in sorted(readers)[:40] if name in graph.files[reader].text]
        loaders = [reader for reader in naming[:20] if graph.links(reader).to(f"{path}::")]
        is_named = (
            bool(loaders) and not set(loaders).isdisjoint(likely) and fit_of(ranking.search, path) > _NAMED_BY_PATH
        )
        if not loaders and (share < 0.35 or language_of(path).name in ("prose", "plain")):
            continue
        symbols = ranking.search.symbols(file) or {0: 0.0}
        index = max(symbols, key=lambda index: (symbols[index], -index))
        words = _words_in(ranking, file, index)
        why = "; ".join(
            [*([f"loaded by {loaders[0]}"] if loaders else []), *([f"has {listing(words[:4])}"] if words else [])]
        )
        is_config = language_of(path).name in ("toml", "ini", "json", "yaml") and "prompt" not in path.lower()
        site = Site(index, share / 4, "definition" if is_config else "prompt", why, words=words)
        if why:
            found.append(
                Finding(path, share / 2, bool(likely) and bool(loaders) and (share > 0.45 or is_named), [site])
            )
    return found[:2][::-1]


def tests_for(ranking: Ranking, paths: Collection[str]) -> list[tuple[str, str]]:
    graph, scores = ranking.graph, ranking.tests
    subjects = {stem_of(path): path for path in sorted(paths)}
    named = [test for test in ranking.corpus.norms["tests"] if subject_of(test) in subjects]
    found: dict[str, float] = {}
    reasons = {}
    for test in dict.fromkeys([*best(scores, 8), *sorted(named)[:8]]):
        used = sorted(graph.links(test).files_used.keys() & set(paths))
        if used or (test in named and not graph.links(test).edges):
            found[test] = scores.get(test, 0.0) + 0.5 * (test in named)
            reasons[test] = f"uses {listing(used, 2)}" if used else f"named after {subjects[subject_of(test)]}"
    return [(test, reasons[test]) for test in best(found, 5) if found[test] > 0.4]
