"""What is said to a model: the functions that build it, and the constants, config keys and files that hold it."""

from collections.abc import Iterator

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.parts import Site
from ethogram_handbook.claims.units.prose import told
from ethogram_handbook.claims.units.topics.items import Item, Project, sentences
from ethogram_handbook.claims.units.vocabulary import is_system_prompt, words_in
from ethogram_handbook.index.files import File
from ethogram_handbook.model.edges import INVOKING, Edge
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.uses import Named
from ethogram_handbook.model.words import clip
from ethogram_handbook.source.paths import role_of

_HOLDING = words.PROMPTS | frozenset(words_in("template reminder"))
_MARKS = " \"'|>-#\\\n"
_FEWEST_WORDS = 12
_LONGEST_OPENING = 90


def prompts(project: Project, builders: list[Site]) -> list[Item]:
    graph = project.graph
    named = [path for path in graph.files if role_of(path) == "product" and _is_kept_for_prompts(path)]
    ranked: list[tuple[float, Item]] = []
    for path in dict.fromkeys([*named, *project.about(_HOLDING)]):
        file = graph.files[path]
        found = _in_code(project, file) if file.language.is_code else _in_text(project, file)
        for item, users in found:
            rank = project.nearness(users) + is_system_prompt(item.name) - words.is_aside(node(path, item.symbol))
            ranked.append((rank, item))
    first = [Item(site.symbol, site.text, site.path, site.symbol, site.line) for site in builders]
    known = {(item.path, item.symbol) for item in first}
    ranked.sort(key=lambda pair: -pair[0])
    return [*first, *(item for _, item in ranked if (item.path, item.symbol) not in known)]


def _is_kept_for_prompts(path: str) -> bool:
    return not words.PROMPTS.isdisjoint(words_in(path))


def _opening(text: str) -> str:
    """How a text begins, if it is prose."""
    pieces = text.split()
    is_prose = sum(piece.isalpha() and piece.islower() for piece in pieces) >= max(_FEWEST_WORDS, len(pieces) / 2.5)
    opening = clip(text.replace("`", "").lstrip(_MARKS), _LONGEST_OPENING)
    return f'"{opening}"' if is_prose else ""


def _in_code(project: Project, file: File) -> Iterator[tuple[Item, list[Edge]]]:
    for symbol in file.facts.symbols if file.path in project.paths else ():
        said, id_ = words_in(symbol.short), node(file.path, symbol.name)
        if symbol.is_test or not said:
            continue
        if symbol.kind == "variable" and (_HOLDING.intersection(said) or _is_kept_for_prompts(file.path)):
            if opening := _opening(_from_first_quote(file, symbol)):
                users = project.users(id_, {"reads"})
                text = sentences(opening, project.told("Read", users))
                yield Item(symbol.name, text, file.path, symbol.name, symbol.start, id_), users
        elif symbol.kind == "function" and said[-1] in words.PROMPTS and _builds(file, symbol):
            users = project.users(id_, INVOKING)
            text = sentences(told(symbol, _LONGEST_OPENING), project.told("Called", users))
            yield Item(symbol.name, text, file.path, symbol.name, symbol.start), users


def _from_first_quote(file: File, symbol: Symbol) -> str:
    """Facts keep only short strings, so a long one is taken from its lines."""
    value = file.source(symbol.start, symbol.end).partition("=")[2]
    start = min((at for mark in "\"'`" if (at := value.find(mark)) >= 0), default=len(value))
    return value[start:] if start < 40 else ""


def _builds(file: File, function: Symbol) -> bool:
    """A function that asks the user has a prompt in its name too."""
    is_named_so = is_system_prompt(function.short) or _is_kept_for_prompts(file.path)
    is_built = words_in(function.short)[0] in words.BUILDING and bool(
        _opening(file.source(function.start, function.end))
    )
    return function.end - function.start > 3 and (is_named_so or is_built)


def _in_text(project: Project, file: File) -> Iterator[tuple[Item, list[Edge]]]:
    keys = [use for use in file.facts.uses if isinstance(use.subject, Named) and use.subject.within == "config"]
    users = project.users(node(file.path, ""), {"reads"})
    ends = [*(use.line - 1 for use in keys[1:]), len(file.lines)] if keys else []
    for use, end in zip(keys, ends, strict=True):
        name = use.subject.name if isinstance(use.subject, Named) else ""
        is_named_so = _HOLDING.intersection(words_in(name)) or _is_kept_for_prompts(file.path)
        if is_named_so and (opening := _opening(file.source(use.line, end).partition(name)[2].lstrip('":= '))):
            yield Item(name, opening, file.path, file.facts.symbols[use.owner].name, use.line), users
    is_prompt = _is_kept_for_prompts(file.path) and "readm" not in words_in(file.path)
    if is_prompt and not keys and (opening := _opening(file.text[:2000])):
        yield (
            Item(file.path.rpartition("/")[2], sentences(opening, project.told("Read", users)), file.path, "", 1),
            users,
        )
