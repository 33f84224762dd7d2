"""The gate's tests of a claim against its evidence. Each returns what is wrong, or nothing."""

import difflib
import keyword
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.tokens.stream import CLOSE, tokens_of
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.ids import kind_of, label, place
from ethogram_handbook.model.uses import UseKind
from ethogram_handbook.model.words import listing

_FACT = re.compile(r"\s*(writes|reads|calls|raises)\s+`?(\S+?)(?:\(\))?`?\s*", re.IGNORECASE)
_EDGE_KINDS = {"writes": ("writes", "defines"), "reads": ("reads",), "calls": ("calls", "constructs", "decorated")}
_BACKTICKED = re.compile(r"`+([^`]+)`+")
_NAME = re.compile(r"(?<![\w-])--?[^\W\d][\w-]*|\w+(?:\.\w+)*")
_PROGRAM = re.compile(r"[A-Z_]+=\S+|[./~]*[a-z][a-z\d./-]*")
_ARGUMENT = re.compile(r"--?\w|[\w./~<$]\S|[\w.]")
_CODE = re.compile(r"[(){}\[\]]|^[-+*/%:!<>=]?=+$|[,:]$")
_KEYWORDS = frozenset(keyword.kwlist) | {"const", "defer", "fn", "func", "function", "let", "new", "throw", "var"}


def edges_in(graph: Graph, span: Span) -> Iterator[Edge]:
    links, symbols = graph.links(span.path), graph.files[span.path].facts.symbols
    for owner, edges in links.by_owner.items():
        if symbols[owner].start <= span.end and span.start <= symbols[owner].end:
            yield from (edge for edge in edges if span.start <= edge.line <= span.end)


def _known(graph: Graph, verb: str, span: Span) -> Iterator[str]:
    """Every full name under which the evidence does this, starting with the one to suggest."""
    facts = graph.files[span.path].facts
    if verb == "raises":
        yield from _raised(graph.files[span.path], span)
        return
    for edge in edges_in(graph, span):
        if edge.kind in _EDGE_KINDS[verb]:
            yield label(edge.target)
            path, name = place(edge.target)
            yield f"={path.rpartition('.')[0].replace('/', '.')}.{name}" if path else f"={edge.target}"
            yield f"={edge.target}"
            spelled = use.names if (use := graph.use_of(edge)) else []
            if (short := name.rpartition(".")[2]) in spelled:
                yield "=" + ".".join(spelled[: spelled.index(short) + 1])
            if kind_of(edge.target) == "flag":
                yield "=" + ".".join(spelled)
    if verb == "calls":  # calls that leave the project have no edge
        for use in facts.uses:
            if span.start <= use.line <= span.end and use.kind in (UseKind.CALL, UseKind.DECORATE):
                yield "=" + ".".join(use.names)


def _raised(file: File, span: Span) -> Iterator[str]:
    """A `raise` that names no error raises what the nearest handler around it has caught."""
    notes = [note for note in file.facts.notes if span.start <= note.end <= span.end and note.action == "raise"]
    yield from (note.detail for note in notes if note.detail)
    owner = file.facts.symbols[file.facts.owner_of(span.start, span.end)]
    has_handler = any(b.kind == "handler" and b.start <= span.end and span.start <= b.end for b in file.facts.branches)
    tokens = tokens_of(file, owner.name) if has_handler else []
    bare = [word.first_line for word, after in pairwise(tokens) if (word.text, after.text) == ("raise", CLOSE)]
    for line in (*bare, *(note.end for note in notes if not note.detail)):
        if span.start <= line <= span.end:
            handlers = [branch for branch in file.facts.conditions_at(line) if branch.kind == "handler"]
            yield from _NAME.findall(handlers[-1].test) if handlers else ()


def false_fact(graph: Graph, facts: Sequence[str], evidence: Sequence[Span]) -> str:
    for fact in facts:
        found = _FACT.fullmatch(fact)
        if not found:
            return f"{fact[:100]!r} is not a fact. Write one of: writes X, reads X, calls F, raises E"
        verb, name = found[1].lower(), found[2]
        known = [full for span in evidence for full in _known(graph, verb, span)]
        if not any(f".{full.removeprefix('=')}".endswith(f".{name}") for full in known):
            true = list(dict.fromkeys(full for full in known if full[0] != "="))
            nearest = difflib.get_close_matches(name, true, 6, 0)
            return f"the evidence does not show {fact!r}. It {verb} {listing(nearest, 6) or 'nothing that is tracked'}"
    return ""


def invented_name(graph: Graph, text: str, evidence: Sequence[Span]) -> str:
    quotes = [quote for quote in _BACKTICKED.findall(text) if not _is_command(quote)]
    if not quotes:
        return ""
    source = "\n".join(graph.files[span.path].source(span.start, span.end) for span in evidence)
    places = (f"{span.path} {span.path.rpartition('.')[0].replace('/', '.')}.{span.symbol}" for span in evidence)
    visible = unicodedata.normalize("NFKC", "\n".join([source, *places]))
    linked = ""
    for name in dict.fromkeys(name for quote in quotes for name in _NAME.findall(unicodedata.normalize("NFKC", quote))):
        if _occurs(name, visible):
            continue
        # The evidence may spell it otherwise: `Store.close` as `self.store.close`, or `--dry-run` as `args.dry_run`.
        linked = linked or "\n".join(label(edge.target) for span in evidence for edge in edges_in(graph, span))
        if not _occurs(name, linked) and not _occurs(name, re.sub(r"\s*\.\s*", ".", visible)):
            nearest = difflib.get_close_matches(name, set(_NAME.findall(f"{visible}\n{linked}")), 3)
            advice = f"Did you mean {listing(nearest)}? Or cite" if nearest else "Cite"
            return f"`{name}` does not occur in the evidence. {advice} the code that has it, or drop the backticks"
    return ""


def _is_command(quote: str) -> bool:
    """Whether it reads as a line for a shell, such as `git push --force`, which is an example and names no code."""
    program, *arguments = re.sub(r"""(["']).*?\1""", "x", quote).removeprefix("$ ").split() or [""]
    if not arguments or not _PROGRAM.fullmatch(program) or program in _KEYWORDS or arguments[0] in _KEYWORDS:
        return False
    return not any(_CODE.search(argument) for argument in arguments) and _ARGUMENT.match(arguments[0]) is not None


def _occurs(name: str, text: str) -> bool:
    """As a whole name. The `n` of an escape such as `\\n` does not join the word after it."""
    at = text.find(name)
    while at >= 0:
        before, after = text[at - 1 : at] if at else "", text[at + len(name) : at + len(name) + 1]
        joined = "_-" if name[0] == "-" else "_"
        starts = not (before and (before.isalnum() or before in joined)) or text[at - 2 : at - 1] == "\\"
        if starts and not (after and (after.isalnum() or after in joined)):
            return True
        at = text.find(name, at + 1)
    return False
