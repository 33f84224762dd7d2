"""Finds the secrets in a text, by their shape and by the name that they are given to.

The plainer the name, the more a value has to look like a secret: `password` marks nearly anything, `token` marks
what is no word or number, and `key` only what looks random. What merely refers to a secret, such as `${API_KEY}`,
is none. Patterns compile on first use, because every command imports this.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Secret(NamedTuple):
    start: int
    end: int
    """It lies within one line. A value of several lines is one secret for each."""
    name: str = ""
    """What it is given to, unless its shape alone shows it."""


class _Sign(IntEnum):
    """How strongly a name says that its value is secret."""

    NONE = 0
    FAINT = 1
    FAIR = 2
    PLAIN = 3


_STEMS = r"pass|pw|secret|token|key|cred|auth|bearer|cookie|salt|dsn|_pat\b|webhook"
_KEY_OF = "api|access|secret|private|signing|encryption|master|license|auth|client|app|account|service|subscription"
_SIGNS = (
    (_Sign.PLAIN, r"(?:pass(?:word|wd|phrase)|secret|(?:api|secret|private)_?key|_pass|_pwd?|^pwd)s?(?:_\d+)?$"),
    (_Sign.FAIR, rf"(?:token|(?:{_KEY_OF})_?key|(?:^|_)(?:cred(?:ential)?|auth|authorization|bearer|pass|pw|pat))s?$"),
    (_Sign.FAINT, r"password|secret|token|credential|(?:^|_)(?:keys?|auth|cookie|salt|dsn|webhook)(?:_|$)"),
)
_STAND_IN = r"pass|pwd|secret|token|key|cred|test|fake|dummy|mock|example|sample|your|change|placeholder|here|xxx"
_REFERENCE = (
    r"(?i:true|false|yes|no|on|off|null|none|nil|undefined|read|write|inherit|required|optional|string|str|empty)"
    r"|boolean|number"
    r"|\$[A-Z_][A-Z\d_]*|\$[a-z_]+|%\w+%?|<.*>|\[[\w ]*\]"
    r"|.*(?:\$?\{[\w .:\[\]()'\"|-]*\}|\$\(|\{\{|%\(\w+\)s|\.\.\.|…).*"
    r"|[~^<>=v]* ?\d+(?:\.[\dx*]+)+\S*|[\d.]+e-?\d+|(?:env:|os\.environ/)\w+|[A-Z][A-Z\d]*(?:_[A-Z][A-Z\d]*)+"
    r"|[a-z_]+(?:\.[a-z_]+|\.[A-Z\d_]+)+(?::\w+)?"
    r"|(?:~|\.{0,2})(?:/[\w.-]+)+/?|[\w./-]+\.[a-z]{2,4}|\(masked\)|\W*|(.)\1*"
)
_URL = r"[a-z][\w+.-]*://"

_QUOTED = (
    r'"""(?P<a>[\s\S]{0,20000}?)"""|\'\'\'(?P<b>[\s\S]{0,20000}?)\'\'\'|\\"(?P<c>[^"\n]*?)\\"'
    r"""|"(?P<d>(?:[^"\\\n]|\\.)*+)"|'(?P<e>(?:[^'\\\n]|\\.|'')*+)'|`(?P<f>[^`\n]*+)`"""
)
_TYPE = r"(?::[ \t]*[\w&'.\[\]<>| ]{1,40}?|[ \t]+string)"
_GIVEN = rf"""\\?["']?\]?(?:{_TYPE}?[ \t]*(?::=|=>|\?=|=(?!=))|[ \t]*:(?!:))[ \t]*"""
_BESIDE = r"""\\?["']?[\])]?[ \t]*(?:[=!]==?|\|\||\?\?|or\b)\s*|\\?["'],\s*(?:default=)?|\("""
_WRAPPED = r"(?:\s*(?:[\w.:]{1,30})?\(\s*(?:default=)?|\s*\[\]byte\(|\s+)?[bru]?(?=\\?[\"'`])"
_NAME_THEN_VALUE = r"""["']?,?\s*["']?value["']?\s*[:=][ \t]*"""
_BARE_WORD = r"""\$\{[^{}\n]*\}|[^\s"'`,;&<>{}\[\]\\]*"""

# Each is sought only in a text that has its mark, which costs far less than the pattern.
_SHAPES = {
    "://": r"""://[^\s/:@"']{0,100}:([^\s/@"'{}$<>]{1,200})@""",
    "PRIVATE KEY": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:[\w+/=\s\"',:]|\\+n|-(?!-)){40,}+)",
    "Bearer ": r"Bearer ([\w.~+/=-]{8,})",
    "Basic ": r"Basic ((?=[a-zA-Z]*+[\d+=]|\w*[a-z][A-Z]\w*[a-z][A-Z])[A-Za-z\d+/]{12,}=*)",
    "eyJ": r"(eyJ(?<![\w-]eyJ)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})",
    "sk-": r"sk-(?<![\w-]sk-)(?=[\w-]{0,60}\d)([\w-]{20,})",
    "k_live_": r"k_live_(\w{16,})",
    "gh": r"gh(?<!\wgh)[pousr]_([A-Za-z\d]{30,})",
    "github_pat_": r"github_pat_(\w{30,})",
    "glpat-": r"glpat-([\w-]{20,})",
    "hf_": r"hf_(?<!\whf_)([A-Za-z\d]{30,})",
    "gsk_": r"gsk_([A-Za-z\d]{30,})",
    "npm_": r"npm_([A-Za-z\d]{36})",
    "pypi-AgE": r"pypi-(AgE[\w-]{50,})",
    "SG.": r"SG\.([\w-]{22}\.[\w-]{43})",
    "AKIA": r"AKIA([A-Z\d]{16})\b",
    "AIza": r"AIza([\w-]{35})",
    "xox": r"xox[abpr]-([\w-]{20,})",
    "hooks.slack.com": r"hooks\.slack\.com/services/([\w/]{20,})",
    "/api/webhooks/": r"/api/webhooks/\d+/([\w-]{30,})",
    "Authorization: ": r"Authorization: [Tt]oken ([\w.~+/=!-]{8,})",
    "PASSWORD '": r"PASSWORD '([^'\n]+)'",
    "IDENTIFIED BY '": r"IDENTIFIED BY '([^'\n]+)'",
    "mysql": r"""mysql\w* [^\n]{0,200}?(?<= )-p["']?([^\s"']+)""",
    ".login(": r"""\.login\([^,()\n]{1,100}, *["']([^"'\n]+)["']""",
    "curl ": r"""curl [^\n]{0,300}?(?:-u|--user) ["']?[\w.@-]+:([^\s"']+)""",
}


def find_secrets(text: str, *, is_code: bool = False) -> list[Secret]:
    """The secrets in a text, in order and without overlaps. In code, a word outside quotes is a name, not a value."""
    found = sorted([*_by_name(text, is_code), *shaped_like_secrets(text)], key=lambda one: (one.start, -one.end))
    apart: list[Secret] = []
    for secret in found:
        if apart and secret.start < apart[-1].end:
            apart[-1] = apart[-1]._replace(end=max(secret.end, apart[-1].end))
        else:
            apart.append(secret)
    return apart


def shaped_like_secrets(text: str) -> Iterator[Secret]:
    """Those that need no name: private keys, passwords in addresses, and keys with a vendor's prefix."""
    for mark, pattern in _SHAPES.items():
        for found in re.finditer(pattern, text) if mark in text else ():
            if mark == "PRIVATE KEY":
                runs = re.compile(r"(?<!\\)[A-Za-z\d+/=]{4,}").finditer(text, *found.span(1))
                yield from (Secret(*run.span()) for run in runs if not is_wording(run[0]))
            elif _is_secret(found[1], _Sign.PLAIN if mark in ("://", "curl ") else _Sign.FAIR):
                yield Secret(*found.span(1))


def is_wording(value: str) -> bool:
    """Whether it is made of plain words or is a number, so that it could also stand in a text by chance."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", value)
    is_pronounceable = all(len(word) < 24 and not re.search(r"(?i)[^aeiouy]{6}", word) for word in words)
    has_long_words = len(words) < 4 or sum(map(len, words)) >= 3 * len(words)
    is_plain = re.fullmatch(r"[\d.]+|(?:[^\W\d]|[ .,:;/'?()-])+!?", value) is not None
    return is_plain and is_pronounceable and has_long_words


@lru_cache(maxsize=8192)
def _sign_of(name: str) -> _Sign:
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])|[.-]", "_", name).lower().strip("_")
    return next((sign for sign, pattern in _SIGNS if re.search(pattern, words)), _Sign.NONE)


def _is_secret(value: str, sign: _Sign) -> bool:
    if len(value) < 4 or re.fullmatch(_REFERENCE, value[:500]) or re.match(_URL, value):
        return False
    if value.isdigit():
        return sign is _Sign.PLAIN or (sign is _Sign.FAIR and len(value) >= 12)
    if " " in value:
        is_phrase = re.fullmatch(r"[a-z\d]+(?: [a-z\d]+){2,7}", value) and not re.search(_STAND_IN, value)
        return sign is _Sign.PLAIN and bool(is_phrase)
    if is_wording(value):
        is_label = value.istitle() or not value.isascii() or re.search(_STAND_IN, value.lower())
        return sign is _Sign.PLAIN and not is_label
    if sign is _Sign.PLAIN:
        return True
    is_pattern = re.search(r"\\[a-zA-Z]|\[.*\]|\(.*\)", value)
    is_one_word = len(value) >= 6 and re.fullmatch(r"[\w!@*+=.-]+", value) is not None
    return not is_pattern and ((sign is _Sign.FAIR and is_one_word) or _looks_random(value))


def _looks_random(value: str) -> bool:
    """Whether digits, capitals and small letters take turns more often than they do in any name."""
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    return len(value) >= 16 and len(runs) >= 6 and sum(map(len, runs)) < 3.2 * len(runs) and value.count("_") < 3


def _by_name(text: str, is_code: bool) -> Iterator[Secret]:
    lowered = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    leads_on = r"""[\w-]{0,60}+(?=\\?["']?[\])]?[ \t]*(?:[:=!?|,>]|or\b|string|\(\\?["']|\n[ \t]+value)|[ \]])"""
    collection_end = 0
    for stem in re.finditer(f"(?:{_STEMS}){leads_on}", lowered):
        before = text[max(0, stem.start() - 80) : stem.start()]
        start = stem.start() - len(before) + len(before.rstrip(_NAME_CHARACTERS))
        name = text[start : stem.end()]
        is_variable = not is_code and name.isupper() and name.endswith("_KEY")
        if sign := max(_sign_of(name), _Sign.FAIR if is_variable else _Sign.NONE):
            given = _Given(text, start, stem.end(), sign, is_code)
            yield from given.values()
            if sign > _Sign.FAINT and start >= collection_end:
                members, collection_end = given.members()
                yield from members


_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"


class _Given:
    """What follows one name that may mark a secret."""

    def __init__(self, text: str, start: int, end: int, sign: _Sign, is_code: bool) -> None:
        self._text, self._name, self._end, self._sign, self._is_code = text, text[start:end], end, sign, is_code
        self._lead = text[max(0, start - 200) : start].rpartition("\n")[2]
        self._starts_line = re.fullmatch(r"""[ \t]*(?:- +|[#;] *|export )?["']?[\w.]*""", self._lead) is not None

    def values(self) -> Iterator[Secret]:
        """Its own value, in any of the ways that one is written."""
        modest = min(self._sign, _Sign.FAIR)
        if self._lead.endswith(('? "', "? '")) and self._after(r"""["'] :"""):  # the colon is the choice's
            return
        if self._lead.endswith("${") and (default := self._after(r":?[-=]([^{}\n]*)\}")):
            yield from self._judged(*default.span(1), self._sign)
        elif self._lead.endswith("<") and (element := self._after(r">([^<]{1,5000})</")):
            yield from self._judged(*element.span(1), self._sign)
        elif given := self._after(_GIVEN) or self._after(_NAME_THEN_VALUE):
            yield from self._assigned(given)
        elif self._name.startswith("--") or re.fullmatch(r"(?:ENV|ARG) ", self._lead):
            if (gap := self._after(r"""["']?(?:,\s*|\s+-\s+| +)(?!-)""")) is not None:
                yield from self._value_at(gap.end(), modest, may_be_bare=gap[0].isspace() or not self._is_code)
        elif beside := self._after(_BESIDE):
            yield from self._value_at(beside.end(), modest, may_be_bare=False)

    def members(self) -> tuple[list[Secret], int]:
        """The values in the list, block or table that it names, and where that ends."""
        given = self._after(_GIVEN)
        if given and (opening := self._match(r"[\[{(](?!\{|masked\))", given.end())):
            start, end = opening.end(), self._closing(opening.start())
        elif self._is_code:
            return [], 0
        elif re.fullmatch(r"\[+[\w.]*", self._lead) and (table := self._after(r"\]+\s*\n((?:(?!\[).*\n?)*+)")):
            start, end = table.span(1)
        elif given and self._starts_line:
            indent = len(self._lead) - len(self._lead.lstrip(" \t-"))
            block = self._match(rf".*((?:\n\s*?^(?:[ \t]{{{indent + 1},}}|[ \t]{{{indent}}}- ).*)*+)", given.end())
            start, end = block.span(1) if block else (0, 0)
        else:
            return [], 0
        return list(self._members_between(start, end)), end

    def _members_between(self, start: int, end: int) -> Iterator[Secret]:
        """A value with a name of its own, such as `min_length` under `password`, has to look like a secret."""
        scalars = re.compile(rf"""(?:{_QUOTED}|(?P<bare>[^\s"'\[\]{{}},:=#]++(?:[:=]++[^\s"'\[\]{{}},]*+)??))""")
        is_flat = not self._is_code and not re.compile(r"[:=]\s|#").search(self._text, start, end)
        for scalar in scalars.finditer(self._text, start, end):
            is_name = self._match(r"[ \t]*(?::|=(?![=\s]*$))", scalar.end())
            if not is_name and not (self._is_code and scalar["bare"]):
                yield from self._judged(*scalar.span(scalar.lastgroup or 0), self._sign if is_flat else _Sign.FAIR)

    def _assigned(self, given: re.Match[str]) -> Iterator[Secret]:
        at = given.end()
        if not self._is_code and (tags := self._match(r"(?:(?:&\w+|!+\w+)[ \t]+)+", at)):
            at = tags.end()
        is_variable = given[0] == "=" and (self._name.isupper() or self._lead.endswith(("?", "&", ";", "-")))
        is_comment = self._lead.lstrip().startswith(("# ", "// "))
        is_in_a_string = given[0][0] in "=:" and any(self._lead.count(mark) % 2 for mark in "\"'")
        if self._starts_line and not self._is_code and (rest := self._match(r"""([^\s"'\[{(|>#].*?),?( #.*)?$""", at)):
            yield from self._judged(*rest.span(1), self._sign, is_bare=True)
        elif self._is_code:
            yield from self._value_at(at, self._sign, may_be_bare=is_variable or is_comment or is_in_a_string)
        else:
            yield from self._value_at(at, self._sign, may_be_bare=True)

    def _value_at(self, at: int, sign: _Sign, *, may_be_bare: bool) -> Iterator[Secret]:
        wrapper = self._match(_WRAPPED, at)
        if wrapper and (quoted := self._match(_QUOTED, wrapper.end())):
            is_argument = "(" in wrapper[0]
            yield from self._judged(*quoted.span(quoted.lastgroup or 0), min(sign, _Sign.FAIR) if is_argument else sign)
        elif may_be_bare and (word := self._match(_BARE_WORD, at)):
            is_sure = (self._text[at - 1] == "=" or word[0].isdigit()) and not self._is_code
            yield from self._judged(*word.span(), sign if is_sure else min(sign, _Sign.FAIR), is_bare=True)

    def _judged(self, start: int, end: int, sign: _Sign, *, is_bare: bool = False) -> Iterator[Secret]:
        for line in re.compile(r"(?:(?:Bearer|Basic|[Tt]oken) )?(\S(?:.*\S)?)").finditer(self._text, start, end):
            is_expression = is_bare and re.match(r"[A-Za-z_][\w.]*[(\[]|[a-z_]+\.[a-z_]|[a-z_]+[,;)]+$", line[1])
            if not is_expression and _is_secret(line[1], sign):
                yield Secret(*line.span(1), self._name)

    def _closing(self, opening: int) -> int:
        depth = 0
        for token in re.compile(rf"{_QUOTED}|[\[\]{{}}()]").finditer(self._text, opening):
            depth += (token[0] in "[{(") - (token[0] in "]})")
            if depth == 0:
                return token.start()
        return len(self._text)

    def _after(self, pattern: str) -> re.Match[str] | None:
        return self._match(pattern, self._end)

    def _match(self, pattern: str, at: int) -> re.Match[str] | None:
        return re.compile(pattern, re.MULTILINE).match(self._text, at)
