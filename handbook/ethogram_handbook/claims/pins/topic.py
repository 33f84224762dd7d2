"""What a claim's own words say that it rests on, beyond the plain code that it cites.

Stored hashes depend on these rules, so they use no stemmer and no word list that another module could change.
"""

import re
from collections.abc import Iterable

from ethogram_handbook.languages.tokens.stream import Aside, Kind, Token
from ethogram_handbook.languages.tokens.syntax import short_words

_SPEAKS = re.compile(
    r"\b(?:log(?:s|ged|ging|ger)?\b|warn|print|tell|told|say|said|report|message|show|notif|announc|explain|hint"
    r"|suggest|advi[sc]|silent|quiet|nam(?:es|ing)\b)|[\"“]|(?<!\w)'\w"
)
_DOCUMENTS = re.compile(r"\b(?:docstring|document|describ|descript|help)")
_SWEEPING = re.compile(r"\b(?:always|unconditional\w*|regardless|whatever|every time|in every case)\b")
_CLOSED = re.compile(r"\b(?:only|exactly|just|alone|all|no|not|none|never|nothing|neither|without)\b|n't\b")
_DENIAL = re.compile(r"\b(?:no|never|nothing|neither|do(?:es)?(?: not|n't))\b(?=((?:[^\w.;:,]+\w+){1,4}))")
_SHARE = 0.25
_COMMON = frozenset(
    "the and for not are was has its that this with from when then than self none true fals erro exce".split()  # noqa: SIM905
)


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = short_words(text)
    return set(zip(words, words[1:], words[2:], strict=False))


class Topic:
    def __init__(self, text: str) -> None:
        self._text = text.lower()
        self._words = {word for word in short_words(text) if (len(word) > 2 or word.isdigit()) and word not in _COMMON}
        self._phrases = _phrases(text)
        self._speaks = bool(_SPEAKS.search(self._text))
        self._decided: dict[Aside, bool] = {}

    @property
    def is_sweeping(self) -> bool:
        """Whether it says that something happens come what may."""
        return bool(_SWEEPING.search(self._text))

    @property
    def is_closed(self) -> bool:
        """Whether anything that is added could make it false."""
        return self.is_sweeping or bool(_CLOSED.search(self._text))

    @property
    def denied(self) -> "Topic":
        """What it says is absent, as in "there is no counter". Code that it does not cite may add that."""
        return Topic(" ".join(_DENIAL.findall(self._text)))

    def touches(self, code: str) -> bool:
        return not self._words.isdisjoint(short_words(code))

    def is_about(self, code: str) -> bool:
        """Whether it has a fair share of a test's words. One in common with a long test is chance."""
        words = {word for word in short_words(code) if len(word) > 2} - _COMMON
        return self.is_sweeping or _SHARE * len(words) <= len(words & self._words) > 0

    def rests_on_wording(self, line: str) -> bool:
        """Whether it speaks of what a line says, or quotes it. Three words in common may be "if it is"."""
        shared = self._phrases & _phrases(line)
        is_quoted = any(len(self._words.intersection(phrase)) > 1 for phrase in shared)
        return is_quoted or (self._speaks and self.touches(line))

    def keep(self, tokens: Iterable[Token]) -> list[Token]:
        return [token for token in tokens if token.aside is None or self._rests_on(token.aside)]

    def _rests_on(self, aside: Aside) -> bool:
        if aside not in self._decided:
            self._decided[aside] = self._decide(aside)
        return self._decided[aside]

    def _decide(self, aside: Aside) -> bool:
        if aside.within and not self._rests_on(aside.within):
            return False
        is_quoted = not self._phrases.isdisjoint(_phrases(aside.text))
        match aside.kind:
            case Kind.LOG:
                return self._speaks or is_quoted
            case Kind.MESSAGE:
                return is_quoted or (self._speaks and self.touches(aside.text))
            case Kind.DOCSTRING:
                return bool(_DOCUMENTS.search(self._text))
            case Kind.ANNOTATION:
                return self.touches(aside.text) or "type" in self._words
