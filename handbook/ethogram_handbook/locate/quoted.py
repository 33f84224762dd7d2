"""Clues from what a request quotes: names, flags, files, traceback frames and messages."""

from collections.abc import Iterator

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import along_import
from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.locate.clues import Clue, clue
from ethogram_handbook.locate.request import Request
from ethogram_handbook.locate.search import Corpus
from ethogram_handbook.model.words import TOKEN, clip, parts, whole
from ethogram_handbook.source.paths import role_of
from ethogram_handbook.source.search import words_in_a_row

_COMMON = 25


def quoted_clues(corpus: Corpus, request: Request) -> Iterator[Clue]:
    graph = corpus.graph
    names: dict[str, tuple[float, str]] = {}
    for name, weight in request.names.items():
        pieces = name.split(".")
        for at, piece in enumerate(pieces):
            share = weight * (1.0 if at == len(pieces) - 1 else 0.6)
            names[piece] = max(names.get(piece, (0.0, "")), (share, pieces[at - 1] if at else ""))
        if len(pieces) > 1:
            yield from _module(graph, name, weight)
    for name, (weight, owner) in names.items():
        yield from _named(corpus, name, owner, weight)
    for written in request.paths:
        found = _files(graph, written)
        yield from (clue("path_named", (path, 0), 1 / len(found), "declares", "the request names it") for path in found)
    frames = [(path, function) for written, function in request.frames for path in _files(graph, written)[:1]]
    for depth, (path, function) in enumerate(reversed(frames)):
        for index, symbol in enumerate(graph.files[path].facts.symbols):
            if symbol.short == function:
                yield clue("traceback", (path, index), 0.8**depth, "declares", "in the traceback")
    for phrase in request.phrases:
        yield from _message(corpus, phrase)


def _files(graph: Graph, written: str) -> list[str]:
    """The files whose paths end most like this one, which may be from another machine."""
    pieces = written.split("/")
    for count in range(min(len(pieces), 5), min(len(pieces), 2) - 1, -1):
        if found := Lookup(graph).files_meant_by("/".join(pieces[-count:])):
            return found
    return []


def _module(graph: Graph, dotted: str, weight: float) -> Iterator[Clue]:
    inner = list(along_import(graph, dotted))[1:]
    last = next((found.path for found in reversed(inner) if found.path), None)
    if last and not last.endswith("__init__.py"):
        yield clue("path_named", (last, 0), min(1.0, weight), "declares", f"the request names `{dotted}`")


def _named(corpus: Corpus, name: str, owner: str, weight: float) -> Iterator[Clue]:
    graph = corpus.graph
    paths = sorted(corpus.code.keys() & graph.mentioning(name))
    definitions = [one for one in graph.definitions(name) if one.path in corpus.code and role_of(one.path) == "product"]
    qualified = [one for one in definitions if owner and one.name.rpartition(".")[0].endswith(owner)]
    definitions = qualified or definitions
    spread = len({one.path for one in definitions})
    for path, index, _, kind in definitions if spread <= _COMMON else ():
        strength = weight * (1.0 if len(parts(name)) > 1 or qualified or kind == "class" else 0.6) / spread**0.7
        yield clue("defines_name", (path, index), strength, "declares", f"defines `{name}`")
    if len(paths) > _COMMON or (len(parts(name)) < 2 and name[0] != "-"):
        return
    for path in paths:
        for index in graph.files[path].terms.by_symbol(whole(name)):
            yield clue("uses_name", (path, index), weight / len(paths) ** 0.4, "mentions", f"has `{name}`")


def _message(corpus: Corpus, phrase: str) -> Iterator[Clue]:
    """The code that prints a message. The values that were filled into it are missing there, so seek runs of words."""
    graph, words = corpus.graph, TOKEN.findall(phrase)[:30]
    width = min(4, len(words))
    hits: dict[tuple[str, int], list[str]] = {}
    for at in range(len(words) - width + 1 if width > 2 else 0):
        run = words[at : at + width]
        paths = set(corpus.code)
        for word in run:
            paths.intersection_update(graph.postings[whole(word)])
        for path in sorted(paths)[:40]:
            file = graph.files[path]
            if hit := next(words_in_a_row(file.text, run), None):
                hits.setdefault((path, file.facts.owner_of(hit.line, hit.line)), []).append(" ".join(run))
    for (path, index), runs in hits.items():
        strength = min(1.0, len(runs) / min(3, len(words) - width + 1)) / len(hits) ** 0.7
        yield clue("message", (path, index), strength, "declares", f'has the text "{clip(runs[0], 60)}"')
