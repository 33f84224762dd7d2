"""Checks that each name in backticks is in the cited code, or is what users call it."""

import difflib
import keyword
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from ethogram_handbook.analysis.constants import Constants
from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.scene import Scene, edges_in
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.ids import label
from ethogram_handbook.model.words import listing, terms, whole

_MOST_HOLDERS = 50  # files in which a name is sought as a string
_HTTP_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_BACKTICKED = re.compile(r"`+([^`]+)`+")
_NAME = re.compile(r"(?<![\w-])--?[^\W\d][\w-]*|\w+(?:\.\w+)*")
_PLACEHOLDER = re.compile(r"(?<!\w)<[\w -]+>|\$\{?[a-z]+\}?(?!\w)")  # as in `/undo <count>`
_PROGRAM = re.compile(r"[A-Z_]+=\S+|[./~]*[a-z][a-z\d./-]*")
_ARGUMENT = re.compile(r"--?\w|[\w./~<$]\S|[\w.]")
_CODE = re.compile(r"[(){}\[\]]|^[-+*/%:!<>=]?=+$|[,:]$")
_KEYWORDS = frozenset(keyword.kwlist) | {"const", "defer", "fn", "func", "function", "let", "new", "throw", "var"}


def missing_name(graph: Graph, text: str, evidence: Sequence[Span], proved: Collection[str] = ()) -> str:
    """What is wrong with the first name that is nowhere to be seen. Quotes that are `proved` need no other place."""
    quotes = (quote for quote in _BACKTICKED.findall(text) if not _is_command(quote) and quote.strip() not in proved)
    sight = _Sight(graph, evidence)
    for quote in dict.fromkeys(unicodedata.normalize("NFKC", quote) for quote in quotes):
        for name in _NAME.findall(_PLACEHOLDER.sub("", quote)):
            if not (sight.has(name) or sight.is_users_word(name) or sight.is_users_text(quote)):
                nearest = difflib.get_close_matches(name, set(_NAME.findall(f"{sight.cited}\n{sight.linked}")), 3)
                advice = f"Did you mean {listing(nearest)}? Or cite" if nearest else "Cite"
                return f"`{name}` does not occur in the evidence. {advice} the code that has it, or drop the backticks"
    return ""


class _Sight:
    """The texts in which a name is sought. Each is put together only if those before it lack the name."""

    def __init__(self, graph: Graph, evidence: Sequence[Span]) -> None:
        self._graph, self._evidence = graph, evidence

    def has(self, name: str) -> bool:
        if name.lower() in english.TRUTHS or name in _HTTP_METHODS or _occurs(name, self.cited):
            return True
        # The evidence may spell it otherwise: `Store.close` as `self.store.close`, or `--dry-run` as `args.dry_run`.
        return _occurs(name, self.around) or _occurs(name, self.linked) or _occurs(name, self._definitions)

    def is_users_word(self, name: str) -> bool:
        """A flag, a tool or a key of a config file, which code spells in its own way."""
        *sections, last = name.lstrip("-").split(".")
        is_plain = name.islower() or (name.isalpha() and name.isupper())
        if not is_plain or last.endswith("_") or last.startswith("_"):
            return False
        in_files = (any(whole(one) in self._terms_of(span.path) for span in self._evidence) for one in sections)
        return whole(last) in self._terms and all(in_files)

    def is_users_text(self, quote: str) -> bool:
        """A file of the project, or a command, a route or a name that the project has as a string."""
        text = quote.strip().removeprefix("./")
        if ("." in text or "/" in text) and any(f"/{text.strip('/')}/" in f"/{path}/" for path in self._graph.files):
            return True
        bare, own = text.lstrip("/"), [span.path for span in self._evidence]
        paths = [*own, *islice(self._graph.mentioning(bare), _MOST_HOLDERS)] if _NAME.search(bare) else own
        wanted = [f"{mark}{slash}{bare}{mark}" for mark in "\"'" for slash in ("", "/")]
        return any(one in self._graph.files[path].text for path in paths for one in wanted)

    @cached_property
    def cited(self) -> str:
        places = (f"{s.path} {s.path.rpartition('.')[0].replace('/', '.')}.{s.symbol}" for s in self._evidence)
        return unicodedata.normalize("NFKC", "\n".join([*map(self._source, self._evidence), *places]))

    @cached_property
    def around(self) -> str:
        """The functions that the cited lines are in, with chains that run over lines put on one."""
        texts = [self.cited]
        for span in self._evidence:
            file, name = self._graph.files[span.path], span.symbol
            while name:
                if (symbol := file.symbol(name)) and symbol.kind != "class":
                    texts.append(self._source(replace(span, start=symbol.start, end=symbol.end)))
                name = name.rpartition(".")[0]
        return ".".join(map(str.strip, unicodedata.normalize("NFKC", "\n".join(texts)).split("."))) + "\n".join(texts)

    @cached_property
    def linked(self) -> str:
        return "\n".join(label(edge.target) for span in self._evidence for edge in edges_in(self._graph, span))

    @cached_property
    def _definitions(self) -> str:
        """The constants and defaults that the cited lines use."""
        scene = Scene(self._graph, self._evidence, Constants(self._graph, defaults=True))
        used = (found for step in scene.steps for found in scene.constants.used_by(step.path, [step.operation]))
        return "\n".join(self._graph.files[one.path].source(one.line, one.operation.end) for one in dict.fromkeys(used))

    @cached_property
    def _terms(self) -> set[str]:
        return set(terms(self.around))

    def _terms_of(self, path: str) -> set[str]:
        return {*terms(path), *terms(self._graph.files[path].text)}

    def _source(self, span: Span) -> str:
        return self._graph.files[span.path].source(span.start, span.end)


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
