"""Takes known secrets out of whatever is about to leave the process.

It goes by value, so a secret is also found apart from its line, escaped, or cut short.
"""

import dataclasses
import json
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from enum import Enum
from functools import lru_cache, partial
from typing import Any, TypeVar, cast

from ethogram_core.secrets import Secret, find_secrets, is_wording, shaped_like_secrets

T = TypeVar("T")
Known = tuple[str, str, str]
"""A secret's value, the name that it is given to, and its line as far as the value, unless the value is long."""

MASK = "(masked)"
_GRAM, _STRIDE = 6, 3
_SHORTEST_PART = _GRAM + _STRIDE - 1
_UNMISTAKABLE_PART = 24
_LONGEST_LINE = 200
_WITHOUT_TEXT = (int, float, Enum)
_SHORT, _LONG = 6, 16


def masked(text: str, *, is_code: bool = False) -> str:
    """One whole text without the secrets that it shows itself. Every line keeps its number."""
    return Masker(known_in(text, is_code=is_code)).text(text)


def known_in(text: str, *, is_code: bool = False) -> list[Known]:
    """What a `Masker` has to know to keep this text's secrets."""
    return list(dict.fromkeys(_known(text, secret) for secret in find_secrets(text, is_code=is_code)))


def _known(text: str, secret: Secret) -> Known:
    value = text[secret.start : secret.end]
    if len(value) >= _LONG:
        return value, secret.name, ""
    before = text[max(0, secret.start - _LONGEST_LINE) : secret.start].rpartition("\n")[2]
    return value, secret.name, (before + value).strip()


class Masker:
    """A distinctive value is masked anywhere. One such as `postgres` is masked only beside its name, or in its line.

    So is a short one that is `common`: the project uses it openly, as it does a model's name. One of the project's
    `names` is masked there too, and wherever it stands in quotes.
    """

    def __init__(self, known: Iterable[Known] = (), common: Container[str] = (), names: Container[str] = ()) -> None:
        self._names = names
        self._grams: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._short: set[str] = set()
        self._ordinary: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._hidden_key = lru_cache(1024, typed=True)(partial(self._hidden, beside=""))  # the same few, over and over
        forms = set()
        for value, name, line in known:
            if value in common or value in names or (line and (len(value) < _SHORT or is_wording(value))):
                self._ordinary[value].add((name.lstrip("-"), line))
            else:
                forms |= {value, json.dumps(value)[1:-1], repr(value)[1:-1], re.sub(r"\\(.)", r"\1", value)}
        for form in forms:
            if len(form) < _SHORTEST_PART:
                self._short.add(form)
            for at in range(len(form) - _GRAM + 1):
                self._grams[form[at : at + _GRAM]].append((form, at))

    def hide(self, value: T, beside: str = "") -> T:
        """The same value with every string in it masked, through lists, tuples, dicts and dataclasses."""
        return cast(T, self._hidden(value, beside))

    def text(self, text: str, beside: str = "") -> str:
        """`beside` is what will be shown with it, such as the name whose value it is."""
        spans = [*self._distinctive_in(text), *self._ordinary_in(text, beside)]
        spans += (secret[:2] for secret in shaped_like_secrets(text)) if len(text) >= _SHORTEST_PART else ()
        pieces, done = list[str](), 0
        for start, end in sorted(spans):
            if start >= done:
                pieces += (text[done:start], MASK)
            done = max(done, end)
        return "".join([*pieces, text[done:]]) if pieces else text

    def _hidden(self, value: Any, beside: str) -> Any:
        if value is None or isinstance(value, _WITHOUT_TEXT):
            return value
        if isinstance(value, str):
            return self.text(value, beside)
        if isinstance(value, dict):
            beside = self._labels(value.values())
            return {self._hidden_key(key): self._hidden(item, f"{beside} {key}") for key, item in value.items()}
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return type(value)(*self._hidden(list(value), self._labels(value)))
        if isinstance(value, list | tuple | set | frozenset):
            return type(value)(self._hidden(item, beside) for item in value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
            hidden = self._hidden(fields, beside)
            return value if hidden == fields else dataclasses.replace(value, **hidden)
        return value

    def _labels(self, siblings: Iterable[object]) -> str:
        """The one-word strings of a record, one of which may name the others."""
        return " ".join(one for one in siblings if isinstance(one, str) and " " not in one) if self._ordinary else ""

    def _distinctive_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Any shared run of `_SHORTEST_PART` characters holds one of the grams that are looked up."""
        for value in self._short:
            if value in text:
                yield from (found.span() for found in re.finditer(re.escape(value), text))
        done = 0
        for at in range(0, len(text) - _GRAM + 1, _STRIDE) if self._grams else ():
            if at + _GRAM > done:
                for value, offset in self._grams.get(text[at : at + _GRAM], ()):
                    if span := _part_of(value, offset, text, at):
                        done = max(done, span[1])
                        yield span

    def _ordinary_in(self, text: str, beside: str) -> Iterator[tuple[int, int]]:
        for value, places in self._ordinary.items():
            for found in re.finditer(rf"(?<![\w/.-]){re.escape(value)}(?![\w/-])", text) if value in text else ():
                before = text[max(0, found.start() - _LONGEST_LINE) : found.start()].rpartition("\n")[2]
                is_alone = text.strip("\"'` ") == value
                is_quoted = before.endswith(("'", '"')) and text.startswith(before[-1], found.end())
                if (is_quoted and value in self._names) or any(
                    (line and (before + value).endswith(line))
                    or (name and (_names(before, name) or (is_alone and name in beside)))
                    for name, line in places
                ):
                    yield found.span()


def _names(before: str, name: str) -> bool:
    """Whether the words that lead up to a value give it to this name: `name = `, "name is ", or "name: a -> "."""
    return (
        re.search(rf"{re.escape(name)}\b[^,;]{{0,40}}(?:[=:>→\"'`]|\bis|\bto|\bwas|\bnow|\bfrom) ?$", before)
        is not None
    )


def _part_of(value: str, offset: int, text: str, at: int) -> tuple[int, int] | None:
    """The run that the text shares with a secret, if it is all of it or what a cut has left of it."""
    start, end, shift = at, at + _GRAM, offset - at
    while start > 0 and start + shift > 0 and text[start - 1] == value[start + shift - 1]:
        start -= 1
    while end < len(text) and end + shift < len(value) and text[end] == value[end + shift]:
        end += 1
    is_first, is_last = start + shift == 0, end + shift == len(value)
    if is_first and is_last:
        return start, end
    is_cut = (is_first or text[start - 1 : start] in ("", "…")) and (is_last or text[end : end + 1] in ("", "…"))
    is_marked = "…" in text[max(0, start - 1) : end + 1]
    is_telling = is_marked or not is_wording(text[start:end])
    return (start, end) if is_telling and (is_cut or end - start >= _UNMISTAKABLE_PART) else None
