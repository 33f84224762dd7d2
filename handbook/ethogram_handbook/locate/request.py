"""Reads a change request: its words, and the names, files, messages and traceback frames that it quotes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from ethogram_core import EthogramError
from ethogram_handbook.model.words import FILLER, TOKEN, character_pairs, parts, stem, stems, terms, token_terms

LONGEST_REQUEST = 100_000
MOST_NAMES = 30
LONGEST_NAME = 200
_EXAMPLES = {
    "request": 'Describe the change, such as "make the retry delay configurable".',
    "question": 'Ask in plain words, such as "when is a failed call tried again?"',
}
_MOST = 60
_REPORT = 600
_GUESSED = 0.6
_TERSE = 12  # words on the first line

_FRAME = re.compile(
    r'File "([^"\n]+)", line \d+, in (\w+)|^(\S+\.py) in (\w+)\(|at (?:\S*\.)?(\w+) \((\S+?):\d', re.MULTILINE
)
_PATH = re.compile(r"(?<![\w./\\-])[\w./\\-]{1,200}\.(?:py|[cm]?[jt]sx?|go|rs|ya?ml|toml|json|md|j2|jinja2?|sql)\b")
_NAME = re.compile(r"(?<![\w-])--[^\W\d][\w-]+|(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_QUOTED = re.compile(
    r""""([^"\n]{12,300})"|(?<!\w)'([^'\n]{12,300})'(?!\w)|(?:Error|Exception|Warning): *(.{12,300})"""
)
_NOISE = re.compile(r"<!--.*?(?:-->|\Z)|https?://\S+|\b[0-9a-f]{12,}\b", re.DOTALL)
_OPTION = re.compile(
    r"(?<![\w-])--\w|\b(?:flags?|options?|switch|configurable|config\w*|settings?|cli|command.line|toggle|opt.(?:in|out))\b",
    re.IGNORECASE,
)
_ADDS = re.compile(
    r"\W*(?:feat\S*\s*)?(?:add|allow|support|introduce|implement|expose|create|enable|new|make)", re.IGNORECASE
)
_ABOUT_CHANGING = frozenset(
    stems(
        """add fix make support allow use update change improve remove ensure handle implement introduce instead new
        feat chore refactor bug issue correctly properly better able need want please like work expected currently"""
    )
)
"""Words that describe any change at all."""


@dataclass(frozen=True)
class Request:
    text: str
    terms: dict[str, float]
    """How much each search term counts."""
    words: dict[str, str]
    """The terms that are whole words of the request, each as it was written."""
    title_terms: frozenset[str]
    names: dict[str, float]
    """What looks like code, with how sure that is."""
    paths: list[str]
    frames: list[tuple[str, str]]
    """The file and function of each traceback frame, innermost last."""
    phrases: list[str]
    wants_option: bool
    adds: bool
    prose: float = 0.0
    """From 0 for a commit's subject to 1 for several sentences in a user's own words."""
    stressed: frozenset[str] = frozenset()
    """The terms of what it quotes or spells as a name."""
    guessed: frozenset[str] = frozenset()
    """The terms of the caller's guesses."""

    @property
    def is_report(self) -> bool:
        """A long text is a bug report, which tends to have one cause. A short one asks for a change."""
        return len(self.text) > _REPORT or "```" in self.text or bool(self.frames)

    @property
    def prose_change(self) -> float:
        """How far it asks for a change in a user's own words."""
        return 0.0 if self.is_report else self.prose


def parse_request(text: str, kind: Literal["request", "question"] = "request") -> Request:
    if len(text) > LONGEST_REQUEST:
        raise EthogramError(
            f"The {kind} has {len(text):,} characters and the limit is {LONGEST_REQUEST:,}. "
            "Keep the description and the end of the log."
        )
    if not text.strip():
        raise EthogramError(f"The {kind} is empty. {_EXAMPLES[kind]}")
    return read_request(text)


def checked_names(names: Sequence[str] | str | None) -> list[str]:
    given = [names] if isinstance(names, str) else list(names or ())
    if len(given) > MOST_NAMES or any(len(name) > LONGEST_NAME for name in given):
        raise EthogramError(f"Pass at most {MOST_NAMES} names, of up to {LONGEST_NAME} characters. Keep the likeliest.")
    cleaned = (name.encode(errors="replace").decode().strip().strip("`") for name in given)
    return list(dict.fromkeys(filter(None, cleaned)))


def read_request(text: str) -> Request:
    text = text.encode(errors="replace").decode().strip()
    cleaned = _NOISE.sub(" ", text)
    title, _, body = cleaned.partition("\n")
    counts: dict[str, float] = defaultdict(float)
    words: dict[str, str] = {}
    _count(title, 1.0, counts, words)
    title_terms = frozenset(counts)
    _count(body, 0.35, counts, words)
    weights = {
        term: 2 * count / (count + 1) * (0.3 if term in _ABOUT_CHANGING else 1) for term, count in counts.items()
    }
    names = _names(title, body)
    frames = [(a or c or f, b or d or e) for a, b, c, d, e, f in _FRAME.findall(text)]
    quoted = (next(filter(None, groups)) for groups in _QUOTED.findall(text))
    return Request(
        text,
        weights,
        {term: word for term, word in words.items() if term not in _ABOUT_CHANGING},
        title_terms,
        names,
        list(dict.fromkeys(path.replace("\\", "/") for path in _PATH.findall(_FRAME.sub(" ", text))))[:_MOST],
        [(path.replace("\\", "/"), function) for path, function in frames[-_MOST:]],
        list(dict.fromkeys(phrase.strip() for phrase in quoted if len(phrase.split()) > 2))[-10:],
        bool(_OPTION.search(title)),
        bool(_ADDS.match(title)),
        min(1.0, max(0.0, (len(title.split()) - _TERSE) / _TERSE)),
        frozenset(term for name in names for term in token_terms(name.replace(".", "_"))),
    )


def with_words_of(request: Request, guesses: Iterable[str]) -> Request:
    """The caller's guesses say the request again, in what may be the code's own words."""
    added = {term for guess in guesses for term in terms(guess) if term not in FILLER}
    weights = request.terms | {term: max(_GUESSED, request.terms.get(term, 0.0)) for term in sorted(added)}
    return replace(request, terms=weights, stressed=request.stressed | added, guessed=frozenset(added))


def _count(text: str, weight: float, counts: dict[str, float], words: dict[str, str]) -> None:
    tokens = TOKEN.findall(text)
    for token in tokens:
        if token.lower() not in FILLER and (len(token) > 1 or not token.isascii()):
            for term in token_terms(token):
                counts[term] += weight if term not in FILLER else 0.0
            for word in character_pairs(token) or parts(token[:80]):
                if word not in FILLER and len(word) > 1:
                    words.setdefault(stem(word), word)
    for first, second in pairwise(tokens):  # "retry delay" may be `retry_delay`
        if first.lower() not in FILLER and second.lower() not in FILLER:
            counts[stem("".join(parts(first[:80])[-1:] + parts(second[:80])[:1]))] += weight


def _names(title: str, body: str) -> dict[str, float]:
    names: dict[str, float] = defaultdict(float)
    for text, weight in ((title, 1.0), (body, 0.4)):
        in_code = {name for code in _CODE.findall(text) for name in _NAME.findall(code)}
        for found in _NAME.finditer(text):
            name, after = found[0], text[found.end() : found.end() + 1]
            shaped = name[0] == "-" or "." in name or "_" in name or len(parts(name[:80])) > 1
            capital = name[0].isupper() and text[max(0, found.start() - 2) : found.start()].strip() not in ("", ".")
            if 2 < len(name) < 120 and (shaped or after == "(" or name in in_code or capital):
                names[name] += weight * (1.0 if shaped else 0.6) * (0.3 if name in names else 1.0)
    return {name: min(1.5, names[name]) for name in sorted(names, key=lambda name: -names[name])[:_MOST]}
