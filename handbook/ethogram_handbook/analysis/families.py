"""Every enumeration of one set, with the members that each lacks, and the implementations of one interface."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.index.hierarchy import ancestors, descendants
from ethogram_handbook.model.facts import CONSTRUCTORS, Enumeration, Member
from ethogram_handbook.model.ids import label, node, place
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import listing, parts, whole
from ethogram_handbook.source.paths import folder_of, may_reach, role_of

_MOST_FILES = 80
_COMMON_MEMBER = 150
_MOST_PARALLEL = 25
_MOST_SEEDS = 8
_KINDS = {"enum": "an enum", "union": "a union", "list": "a list", "keys": "a table", "cases": "a choice"}


class Listed(NamedTuple):
    path: str
    enumeration: Enumeration


class Relative(NamedTuple):
    """Another enumeration of the same set."""

    listed: Listed
    has: tuple[str, ...]
    lacks: tuple[str, ...]
    others: int  # how many members it has that are not of the set


def _spellings(member: Member) -> set[str]:
    return {whole(text) for text in (member.name, member.value) if text and parts(text)}


def _core(names: Collection[str]) -> dict[str, str]:
    """Each name without the words that all of them begin or end with: `dark` for `ThemeDark` beside `ThemeLight`."""
    split = {name: parts(name) for name in names}
    for end in (0, -1):
        while all(len(words) > 1 for words in split.values()) and len({words[end] for words in split.values()}) == 1:
            for words in split.values():
                del words[end]
    return {name: whole("".join(words)) for name, words in split.items() if words}


def _members(enumeration: Enumeration) -> dict[str, set[str]]:
    """The spellings by which each member is known."""
    found = {member.name: _spellings(member) for member in enumeration.members if _spellings(member)}
    if len(found) > 1:
        for name, core in _core(found).items():
            found[name].add(core)
    return found


def relatives_of(reader: Reader, seed: Listed) -> list[Relative]:
    """The fullest come first. One counts when most of it is of the set, or when it has most of the set."""
    members = _members(seed.enumeration)
    found = []
    for path in _holders(reader, seed.path, members):
        for enumeration in reader.graph.files[path].facts.enumerations:
            if (path, enumeration) == seed:
                continue
            theirs = _members(enumeration)
            spellings = set().union(*theirs.values())
            has = tuple(name for name, known in members.items() if not known.isdisjoint(spellings))
            others = len(theirs) - len(has)
            is_subset = others <= len(has) // 3 and (len(has) > 2 or 2 * len(has) >= len(members))
            is_superset = len(has) >= max(0.6 * len(members), 3) and others <= 3 * len(has)
            if len(has) > 1 and (is_subset or is_superset):
                lacks = tuple(name for name in members if name not in has)
                found.append(Relative(Listed(path, enumeration), has, lacks, max(0, others)))
    return sorted(found, key=lambda one: (len(one.lacks), one.others, one.listed.path, one.listed.enumeration.start))


def _holders(reader: Reader, home: str, members: Mapping[str, set[str]]) -> list[str]:
    """The files that hold the most of the members."""
    postings, counts = reader.graph.postings, Counter[str]()
    having = [set().union(*(postings[term] for term in known)) for known in members.values()]
    what = listing([f"`{name}`" for name in members], 2)
    if not reader.allows(min(map(len, having), default=0), _COMMON_MEMBER, f"files have each of {what}"):
        return []
    for paths in having:
        counts.update(paths)
    wanted = [path for path, count in counts.items() if count > 1 and (role_of(path) != "test" or path == home)]
    reader.allows(sum(counts[path] >= len(members) - 1 for path in wanted), _MOST_FILES, f"files have {what}")
    return sorted(wanted, key=lambda path: (-counts[path], path))[:_MOST_FILES]


def enumerations_with(reader: Reader, name: str) -> list[Listed]:
    """Those that have a member of this name, the most formal first."""
    term, order = whole(name), list(_KINDS)
    paths = sorted(path for path in reader.graph.mentioning(name) if role_of(path) != "test")[:_MOST_FILES]
    found = [
        Listed(path, enumeration)
        for path in paths
        for enumeration in reader.graph.files[path].facts.enumerations
        if any(term in _spellings(member) for member in enumeration.members)
    ]
    return sorted(found, key=lambda one: (role_of(one.path) != "product", order.index(one.enumeration.kind)))


def footprint_of_family(reader: Reader, seed: Listed) -> Footprint:
    own = seed.enumeration
    names = [member.name for member in own.members]
    sites = [Site(seed.path, own.owner, own.start, "declares", note=f"{_KINDS[own.kind]} of {listing(names, 6)}")]
    for relative in relatives_of(reader, seed):
        path, enumeration = relative.listed
        state = f"lacks {listing(relative.lacks)}" if relative.lacks else f"has all {len(relative.has)}"
        if len(relative.lacks) > len(relative.has):
            state = f"has only {listing(relative.has)}"
        note = f"{_KINDS[enumeration.kind]} that {state}"
        distance = 1 + bool(relative.lacks) + (len(relative.lacks) > len(relative.has))
        sites.append(Site(path, enumeration.owner, enumeration.start, "lists", note=note, distance=distance))
    return Footprint(own.name or listing(names, 3), "family", sites)


def tables_without(reader: Reader, key: str) -> Footprint:
    """The tables that are built like those with this key, and lack it. No search for the key finds them."""
    term, sites = whole(key), dict[tuple[str, int], Site]()
    having = [one for one in enumerations_with(reader, key) if one.enumeration.kind == "keys"]
    for seed in having[:_MOST_SEEDS]:
        for (path, table), has, lacks, _ in relatives_of(reader, seed):
            is_alike = table.kind == "keys" and len(has) >= max(3, 2 * len(lacks))
            if is_alike and term in map(whole, lacks):
                note = f"a table that lacks {key}"
                sites[path, table.start] = Site(path, table.owner, table.start, "lists", note=note, distance=1)
    return Footprint(key, "family", list(sites.values()))


def parallels_of(reader: Reader, target: str) -> Iterator[Site]:
    """What stands beside a function or a class: the same interface's other implementations, and namesakes nearby."""
    graph, (path, name) = reader.graph, place(target)
    symbol = graph.symbol(target)
    if symbol is None or symbol.short in CONSTRUCTORS or symbol.kind not in ("function", "class"):
        return
    if symbol.kind == "class":
        links = graph.links(path).of(graph.files[path].facts.named[name])
        above = [edge.target for edge in links if edge.kind == "inherits"]
        below = [other for top in (target, *above) for other in descendants(graph, top, "inherits", reader.hierarchy)]
    else:
        above = ancestors(graph, target)
        below = descendants(graph, (above or [target])[-1], "overrides", reader.hierarchy)
    notes = dict.fromkeys(below, f"implements `{label((above or [target])[-1])}`")
    notes |= dict.fromkeys(above, f"is what `{name}` implements")
    if symbol.kind == "function" and not symbol.short.startswith("__"):
        for namesake in graph.definitions(symbol.short):
            is_near = len(parts(symbol.short)) > 1 or folder_of(namesake.path) == folder_of(path)
            if namesake.kind == "function" and namesake.path != path and is_near:
                notes.setdefault(node(namesake.path, namesake.name), f"another `{symbol.short}`")
    related = [other for other in notes if other != target and may_reach(path, place(other).path)]
    for other in related if len(related) <= _MOST_PARALLEL else ():
        facts = graph.files[place(other).path].facts
        if (index := facts.named.get(place(other).name)) is not None:
            is_certain = other in above or other in below
            yield Site(place(other).path, index, facts.symbols[index].start, "implements", is_certain, notes[other], 1)
