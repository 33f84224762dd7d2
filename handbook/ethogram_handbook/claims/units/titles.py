"""Says what a unit does in one phrase, taken from the documentation or the name of one of its leading functions."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ethogram_handbook.claims.units.members import Member
from ethogram_handbook.claims.units.prose import plain
from ethogram_handbook.model.words import FILLER, parts, stem, stems

Phrase = tuple[str, ...]

_ACRONYMS = {
    word.lower(): word
    for word in (
        *("API", "CLI", "URL", "URLs", "HTTP", "JSON", "YAML", "SQL", "LLM", "MCP", "IO", "ID", "UI", "GUI", "HTML"),
        *("XML", "AI", "CSV", "DB", "DOM", "CSS", "TLS", "SSL", "CSRF", "LSP", "SDK", "TUI", "RAG", "AST", "PR"),
        "OAuth",
    )
}
_VAGUE = "get set return make create new init initialize add call do handle process check use try ensure"
_TELLING = """accept allow analyze append apply approve ask assemble authenticate authorize block build cache calculate
    cancel capture choose classify clean clear clone close collect combine commit compact compare compile complete
    compose compress compute configure confirm connect construct convert copy count decode define delete deliver
    describe detect determine disable discover dispatch display download draw drop edit emit enable encode enforce
    estimate evaluate execute expand export extract fetch filter find finish fix flush format forward gather generate
    import index inject insert inspect install invoke launch lint list listen load locate log look manage map mark
    match measure merge migrate monitor move normalize notify open parse patch perform persist pick plan poll prepare
    print publish pull push query rank read receive record recover redact refresh register reload remove rename render
    replace replay report request reset resolve restore resume retrieve retry review rewrite route run sanitize save
    scan schedule score scrape search select send serialize serve setup show sign sort spawn split start stop store
    stream strip submit subscribe summarize switch sync take test toggle track transcribe transform translate trim
    truncate undo update upload validate verify view wait walk watch wrap write yield"""
_VERBS = frozenset(f"{_VAGUE} {_TELLING}".split())
_VAGUE_VERBS = frozenset(_VAGUE.split())
_OPENING = re.compile(r"^(?:this (?:function|method) |helper (?:function |method )?to )", re.IGNORECASE)
_CLAUSE = re.compile(
    r"[,;:(]| - | — |\. | (?:if|when|using|based|so|that|which|while|unless|before|after|by|via|as|until|where) "
    r"|(?<!the)(?<! a) given "
    r"| (?:for|from|with|in) (?:the|a) (?:given|specified|provided|current) | and (?:return|yield)"
)
_PADDING = re.compile(r"(?<=the )(?:given|specified|provided) ")
_SILENT = frozenset({"cmd", "do", "async", "impl", "internal", "maybe", "raw", "inner", "real"})
_LEADERS = 6
_LONG_MAIN = 7
_SELF_SUFFICIENT, _MOST_WORDS = 5, 8
_BROAD = 10  # so many functions are about more than their leader's sentence says


class Titled(NamedTuple):
    title: str
    leader: Member  # the function that it is taken from


class _Offer(NamedTuple):
    worth: float
    words: Phrase
    member: Member


def titled(topic: Phrase, group: Sequence[Member], taken: set[str]) -> Titled:
    """The topic is put in front of a short phrase that does not have it. `group` has the most important first."""
    about = set(map(stem, topic))
    functions = [member for member in group if member.is_function]
    offers = [
        offer._replace(worth=offer.worth * 0.7**rank * (1.5 if about & set(map(stem, offer.words)) else 1.0))
        for rank, member in enumerate(functions[:_LEADERS] if 4 * len(functions) >= len(group) else ())
        for offer in _offers(member)
    ]
    for offer in sorted(offers, key=lambda offer: -offer.worth):
        phrase = _spoken(offer.words)
        is_about = bool(about & set(stems(phrase))) or (len(offer.words) >= _SELF_SUFFICIENT and len(group) < _BROAD)
        title = _capital(phrase if is_about else f"{_spoken(topic)}: {phrase}")
        if title not in taken and " " in title:
            return Titled(title, offer.member)
    return Titled(_capital(_spoken(topic)), group[0])


def _offers(member: Member) -> Iterator[_Offer]:
    owner, _, short = member.name.rpartition(".")
    if documented := _documented(member.doc, short):
        yield _Offer(_worth(documented) * 1.3, documented, member)
    named = tuple(word for word in parts(short) if word not in _SILENT)
    if short == "main" and member.bulk >= _LONG_MAIN:
        yield _Offer(1.0, ("start", "the", "program"), member)
    elif named and named[0] in _VERBS and not short.startswith("__"):
        # `Analytics.enable` enables analytics, but `Linter.lint` does not lint a linter.
        thing = parts(owner.rpartition(".")[2])
        is_agent = not thing or thing[-1].endswith(("er", "or", "config", "hook", "commands")) or named[0] in thing
        words = named if len(named) > 1 or is_agent else (*named, *thing)
        yield _Offer(_worth(words) * (1.0 if len(named) > 1 else 0.6), words, member)


def _worth(words: Phrase) -> float:
    return 0.45 if words[0] in _VAGUE_VERBS else 1.0


def _documented(doc: str, name: str) -> Phrase:
    """The first clause of a sentence that starts with a verb, as a command."""
    text = _OPENING.sub("", plain(doc).removeprefix(f"{name} "))
    words = _PADDING.sub("", _CLAUSE.split(text, maxsplit=1)[0]).split()
    if not 3 <= len(words) <= _MOST_WORDS or words[-1].lower() in FILLER or "…" in words[-1]:
        return ()
    if not (verb := _as_command(words[0].lower())):
        return ()
    is_told = verb != words[0].lower()  # as in "Reads and writes"
    return verb, *((_as_command(b) or b) if is_told and a == "and" else b for a, b in pairwise(words))


def _as_command(word: str) -> str:
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y")
    return next((form for form in forms if form in _VERBS), "")


def _spoken(words: Phrase) -> str:
    return " ".join(_ACRONYMS.get(word, word) for word in words)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
