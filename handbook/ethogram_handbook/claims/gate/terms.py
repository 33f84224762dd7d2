"""The terms of a claim's text: its words, its quoted names and strings, and its numbers with their units."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ethogram_handbook.analysis.constants import Scalar
from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.units import UNITS, Unit
from ethogram_handbook.model.words import stems

_NUMBER = r"-?(?:0[xo][\da-f]+|\d{1,3}(?:,\d{3})+(?!\d)|\d[\d_]{0,30}(?:\.\d{1,20})?(?:e-?\d{1,2})?)"
_PLACE = r"(?:[\w./-]{1,200}\.[a-z]{1,8}(?:::[\w.]{1,200})?:|lines?\ )\d+(?:-\d+)?"  # its numbers are no values
_TERM = re.compile(
    rf"""`+(?P<code>[^`]+)`+ | ["“](?P<string>[^"“”]*)["”] | (?<!\w)['\u2018](?P<single>[^'\u2019]+)['\u2019](?!\w)
    | (?<![\w.-])(?P<number>{_NUMBER})(?P<suffix>%|[a-z]{{1,3}})?(?![\w]|\.\d)
    | (?P<word>{_PLACE} | \w+(?:[-.'\u2019]\w+)*) | (?P<mark>[,;:()=—]|[.!?](?=\s|$))""",
    re.VERBOSE | re.IGNORECASE,
)
_NAME = re.compile(r"[$@]?[^\W\d]\w*(?:(?:\.|::)[^\W\d]\w*)*!?(?:\(\))?")
_IDENTIFIER = re.compile(r"\w*(?:[^\W_]_\w|[a-z][A-Z])[\w.]*")


@dataclass(frozen=True)
class Term:
    kind: Literal["word", "mark", "code", "string", "number", "truth"]
    text: str  # as it is written, without its quotes. A word is in lower case
    value: Scalar = None
    unit: Unit | None = None
    is_quoted: bool = False
    at: int = 0  # in its sentence
    is_capitalised: bool = False

    @property
    def word(self) -> str:
        return self.text if self.kind in ("word", "mark") else ""

    @cached_property
    def name(self) -> str:
        """The dotted name that it is, if any."""
        is_name = self.kind == "code" and _NAME.fullmatch(self.text)
        return self.text.removesuffix("()").rstrip("!").lstrip("$@").replace("::", ".") if is_name else ""

    @property
    def number(self) -> float | None:
        return self.value if self.kind == "number" and isinstance(self.value, int | float) else None

    @property
    def is_value(self) -> bool:
        return self.kind in ("code", "string", "number", "truth")

    def __str__(self) -> str:
        return {"code": "`{}`", "string": '"{}"'}.get(self.kind, "{}").format(self.text)


Terms = Sequence[Term]


def is_negation(term: Term) -> bool:
    """The "nor" of "neither … nor" denies nothing a second time."""
    return (term.word in english.NEGATIONS and term.word != "nor") or term.word.endswith(("n't", "n\u2019t"))


def said(terms: Iterable[Term]) -> str:
    return re.sub(r" (?=[,:)])|(?<=\() ", "", " ".join(map(str, terms)))


def words_of(terms: Iterable[Term]) -> set[str]:
    return {word for term in terms if term.kind != "number" for word in stems(term.text)}


def is_shortening(one: str, other: str) -> bool:
    """Code shortens words, so `env` stands for "environment"."""
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 2 and long.startswith(short))


def topic_of(terms: Iterable[Term]) -> set[str]:
    """Their words and their values."""
    return {word for term in terms for word in (*stems(term.text), *[repr(term.value)] * term.is_value)}


def terms_in(text: str) -> list[Term]:
    return list(_with_units(list(map(_term, _TERM.finditer(text.replace("\u2212", "-"))))))


def literal(text: str) -> Term:
    """A value as a fact states it. A bare word is a name or a string, as one in backticks is."""
    terms = terms_in(text)
    return terms[0] if len(terms) == 1 and terms[0].is_value else _quoted(text.strip("` "))


def _term(found: re.Match[str]) -> Term:
    kind, text = found.lastgroup or "", found[0]
    if found["number"]:
        return _number(text, found["number"], found["suffix"] or "")
    if kind == "code":
        return _quoted(found["code"].strip())
    if kind in ("string", "single"):
        return Term("string", found[kind], found[kind], is_quoted=True)
    if text.lower() in english.TRUTHS and (text.lower() != "none" or text == "None") and found.start():
        return Term("truth", text, english.TRUTHS[text.lower()])
    if _IDENTIFIER.fullmatch(text) and text.lower() not in UNITS:
        return Term("code", text, text)
    return Term("mark" if kind == "mark" else "word", text.lower(), is_capitalised=text[:1].isupper())


def _quoted(code: str) -> Term:
    if found := re.fullmatch(rf"({_NUMBER})\s?(%|[a-z]{{1,7}})?", code, re.IGNORECASE):
        term = _number(code, found[1], found[2] or "")
    elif found := re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", code):
        term = Term("string", found[2], found[2])
    elif code.lower() in english.TRUTHS:
        term = Term("truth", code, english.TRUTHS[code.lower()])
    else:
        term = Term("code", code, code)
    return replace(term, is_quoted=True) if term.is_value else Term("code", code, code, is_quoted=True)


def _number(text: str, digits: str, suffix: str) -> Term:
    digits, suffix = re.sub("[,_]", "", digits).lower(), suffix.lower()
    if suffix and suffix not in UNITS and suffix not in english.MULTIPLIERS:
        return Term("word", text.lower())
    try:
        value = int(digits, 0) if "x" in digits or "o" in digits else float(digits)
    except ValueError:
        return Term("word", text.lower())
    return Term("number", text, value * english.MULTIPLIERS.get(suffix, 1), UNITS.get(suffix))


def _with_units(terms: list[Term]) -> Iterator[Term]:
    """Joins a number, in digits or in words, with what scales it: "two hundred", "an hour", "5-minute"."""
    terms = [piece for term in terms for piece in _unhyphenated(term)]
    at = 0
    while at < len(terms):
        term, at = terms[at], at + 1
        following = terms[at].word if at < len(terms) else ""
        if term.word == "empty" and following in english.EMPTIES and at > 2 and terms[at - 3].word in english.RETURNING:
            term, at = _quoted(english.EMPTIES[following]), at + 1
        is_scaled = following in UNITS or following in english.MULTIPLIERS
        if term.word in ("a", "an", "one"):
            is_count = (is_scaled and following not in ("second", "s", "k")) or (term.word, following) == (
                "one",
                "second",
            )
            term = Term("number", term.text, 1) if is_count else term
        elif term.word in english.NUMBERS:
            term = Term("number", term.text, english.NUMBERS[term.word])
        while term.kind == "number" and term.unit is None and at < len(terms) and isinstance(term.value, int | float):
            word = terms[at].word
            if word not in UNITS and word not in english.MULTIPLIERS:
                break
            value = term.value * english.MULTIPLIERS.get(word, 1)
            term, at = replace(term, text=f"{term.text} {word}", value=value, unit=UNITS.get(word)), at + 1
        yield term


def _unhyphenated(term: Term) -> list[Term]:
    first, _, rest = term.word.partition("-")
    return [Term("word", first), Term("word", rest)] if first in english.NUMBERS and rest in UNITS else [term]
