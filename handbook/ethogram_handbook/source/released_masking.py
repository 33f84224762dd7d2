"""The text that unit files of format 2 hashed, with what that release took for secrets replaced.

It serves only to recognise their pins, so it must never change.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

MASK = "(masked)"

_CONFIG_FILE = (
    r"\.(?:ya?ml|json[c5]?|toml|ini|cfg|cnf|conf|config|properties|xml|plist|tfvars|tf|hcl|service|env)"
    r"(?:\.(?:example|sample|template|tmpl|tpl|dist|j2|jinja2?|in|bak|local|orig))*$"
    r"|^\.env|^\.\w*rc$|^(?:docker|container)file|^(?:config|credentials|secrets|kubeconfig)$"
)
_CONFIG_IN_CODE = (
    r"(?:^|[/_.])(?:settings|config|conf|secrets|credentials)(?:/\w+|\.\w+)?\.(?:py|[cm]?[jt]s|rb|php|sh)$"
)

_ALWAYS = r"pass(?:word|wd|phrase)s?|secrets?|credentials?|apikeys?"
_KEY_OF = "api|access|secret|private|signing|encryption|master|license|auth|client|app|account|service|ssh|subscription"
_HOLDS_SECRETS = (
    rf"(?:{_ALWAYS}|(?:{_KEY_OF})_?keys?|(?:api|access|auth|bearer|refresh)_?tokens)(?:_(?:\d+|hash|data|value|b64))?$"
)
_IS_SECRET = (
    r"token$|(?:^|_)(?:pass|pwd|pw|pat|auth|authorization|bearer|cookie|dsn|salt|creds|connection_string"
    r"|key_base|key_id|webhook(?:_url)?)$|(?:^|_)(?:secret|password|api_key|token)_(?:prod|production|dev|test|staging)$"
)
_NOT_SECRET = r"(?:^|_)(?:max|min|per|num|bos|eos|pad|unk|sep|cls|mask|stop|start|end|next|first|last)_token$"
_DESCRIBES = frozenset({"type", "description", "title", "required", "$ref", "format", "env", "file", "path", "name"})

_STRING = r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:[^"\\]|\\[\s\S])*+"|'(?:[^']|'')*+\''''
_KEY = r"""(?<![\w.$-])([\w.$-]{2,80}+)\\?["']?\]?[ \t]*(?:=>|:=|[:=])[ \t]*"""
_REFERENCE = (
    r"(?i:true|false|yes|no|on|off|null|none|~|read|write|inherit)|[~^<>=]+ ?\d[\w.]*|\d+\.\d+\.\d+"
    r"|(?:Bearer )?(?:\$[A-Z_][A-Z\d_]*|\$\{(?:env:)?\w+(?::?-)?\}|\$?\{\{[^{}]*\}\}|%\w+%|<[\w -]+>)"
    r"|[01]|[a-z_]+(?:\.[a-z_]+)+:\w+|(?:env:|os\.environ/)\w+|[A-Z]+(?:_[A-Z]+)*_(?:KEY|TOKEN|SECRET|PASSWORD)"
)
_IN_CONFIG = (
    r"""\bBearer ([\w.~+/=-]{8,})""",
    r"""--[\w-]{0,40}(?:password|token|secret|api-key)["']?(?:,\s*|\s+-\s+| )["']?([^\s"',\]-][^\s"',\]]*)""",
    r"""<[\w.-]{0,40}(?i:password|passphrase|secret|token|api[_-]?key)>([^<]+)</""",
    r"""(?m)^(?:ENV|ARG) \w*(?:PASSWORD|SECRET|TOKEN|API_KEY) +["']?([^\s"']+)""",
)
_COUNT = r"\d{1,5}(?:\.\d+)?(?:e-?\d+)?(?![^\s,}])"
_NAMED_VALUE = r"""\b(?:name|key)["']?\s*[:=]\s*["']?([\w.-]+)["']?,?\s*["']?value["']?\s*[:=][ \t]*"""
# Each is sought only in a text that has its mark, which costs far less than the pattern.
_ANYWHERE = {
    "://": r"""://[^\s/:@"']{0,100}:([^\s/@"'{}$%<>]{1,200})@""",
    "PRIVATE KEY": r"-----BEGIN [A-Z ]*PRIVATE KEY-----((?:[A-Za-z\d+/=\s]|\\n){40,}+)-----END",
    "sk-": r"sk-(?<![\w-]sk-)(?=[\w-]{0,60}\d)([\w-]{32,})",
    "ghp_": r"ghp_(\w{30,})",
    "github_pat_": r"github_pat_(\w{30,})",
    "AKIA": r"AKIA([A-Z\d]{16})\b",
    "AIza": r"AIza([\w-]{35})",
    "xox": r"xox[abpr]-([\w-]{20,})",
}


class _Span(NamedTuple):
    start: int
    end: int


def masked_as_in_format_2(path: str, text: str) -> str:
    """The text with each secret value replaced. Every line keeps its number, and masking twice changes nothing."""
    spans = [
        _Span(*m.span(1)) for mark, pattern in _ANYWHERE.items() if mark in text for m in re.finditer(pattern, text)
    ]
    lowered = path.lower()
    if re.search(_CONFIG_FILE, lowered.rpartition("/")[2]):
        spans += _in_config(text, is_json=".json" in lowered)
    elif re.search(_CONFIG_IN_CODE, lowered):
        spans += _in_code(text)
    needs_quotes = lowered.endswith((".json", ".jsonc", ".toml"))
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans, key=lambda span: (span.start, -span.end)):
        value = text[max(start, done) : end]
        if value.strip() and not re.fullmatch(_REFERENCE, value.strip()):
            is_number = needs_quotes and value.isdigit() and text[end : end + 1] not in "\"'@&"
            hidden = f'"{MASK}"' if is_number else re.sub(r"\S(?:[^\r\n]*\S)?", MASK, value)
            pieces += (text[done:start], hidden)
            done = end
    return "".join([*pieces, text[done:]])


@lru_cache(maxsize=4096)
def _words(key: str) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|[.-]", "_", key).lower().strip("_")


@lru_cache(maxsize=4096)
def _holds_secrets(key: str) -> bool:
    """Whether all that is nested under this key is secret too."""
    return re.search(_HOLDS_SECRETS, _words(key)) is not None


@lru_cache(maxsize=4096)
def _is_secret_key(key: str) -> bool:
    if _holds_secrets(key) or (key.isupper() and key.endswith("_KEY")):
        return True
    return re.search(_IS_SECRET, _words(key)) is not None and re.search(_NOT_SECRET, _words(key)) is None


def _in_code(text: str) -> Iterator[_Span]:
    """Settings kept in code: only a string that is assigned whole, as `KEY = "..."`, and that is no plain name."""
    pattern = (
        r"""(?m)^[ \t]*(?:export |const )*["']?(\w+)["']?(?:: str)? ?[:=] ?(["'])([^\s"']+)\2[,;]?(?: +[#/].*)?\r?$"""
    )
    for found in re.finditer(pattern, text):
        is_name = found[1].lower().endswith("_key") and re.fullmatch(r"[a-z_.]+|[A-Z_]+", found[3])
        if _is_secret_key(found[1]) and not is_name:
            yield _Span(*found.span(3))


def _in_config(text: str, *, is_json: bool) -> Iterator[_Span]:
    for pattern in _IN_CONFIG:
        yield from (_Span(*found.span(1)) for found in re.finditer(pattern, text))
    for table in re.finditer(r"(?m)^\[+([\w.\"-]+)\]+[ \t\r]*\n((?:(?!\[).*\n?)*+)", text):
        if any(map(_holds_secrets, table[1].split("."))):
            yield from _block_values(text, _Span(*table.span(2)))
    for pattern in (_KEY, _NAMED_VALUE):
        done = 0
        for found in re.finditer(pattern, text):
            if found.start() < done or not _is_secret_key(found[1]):
                continue
            is_count = found[1].lower().endswith("token") and _end_of(_COUNT, text, found.end()) > found.end()
            if not is_count:
                spans = list(_value(text, found, is_json=is_json))
                done = max((span.end for span in spans), default=done)
                yield from spans


def _value(text: str, key: re.Match[str], *, is_json: bool) -> Iterator[_Span]:
    """What a secret key is given: a string, a bracketed or indented collection, or bare text."""
    at = _end_of(r"\s*" if is_json else r"(?:(?:&\w+|!+\w+)[ \t]+)*", text, key.end())
    lead = text[max(0, key.start() - 200) : key.start()].rpartition("\n")[2]
    starts_line = re.fullmatch(r"""[ \t]*(?:- +|[#;] *|export )?["']?""", lead) is not None
    line_end = _end_of(r"[^\r\n]*", text, at) if starts_line else at
    is_inside_string = lead.endswith(("'", '"')) and lead[-1] not in key[0]
    if (end := _end_of(_STRING, text, at)) > at:
        yield _inside_quotes(text, at, end)
    elif text.startswith(("[", "{"), at) and not text.startswith("{{", at):
        if _holds_secrets(key[1]):
            yield from _bracketed_values(text, at, len(text))
    elif not starts_line or is_json or is_inside_string:
        yield _Span(at, _end_of(r"""\$?\{\{[^{}]*\}\}|\$\{[^{}]*\}|(?:\\")?[^\s"',;&}\]\\]*""", text, at))
    else:
        indent = len(lead.rstrip("\"'"))
        rest = text[at:line_end].strip()
        opens_block = not rest or rest.startswith("#")
        deeper = rf"[ \t]{{{indent + 1},}}" + (rf"|[ \t]{{{indent}}}- " if opens_block else "")
        below = _Span(line_end, _end_of(rf"(?:(?:[ \t]*\r?\n)+(?:{deeper})[^\r\n]*)*+", text, line_end))
        if opens_block:
            is_mapping = re.compile(r"\s*(?:#|(?:- +)?\S+:\s)").match(text, *below)
            if _holds_secrets(key[1]) or not is_mapping:
                yield from _block_values(text, below)
        elif re.fullmatch(r"[|>][\d+-]*(?: +#.*)?", rest):
            yield below
        else:
            yield _Span(at, at + len(re.split(r"[ \t]#", rest)[0]))
            yield below


def _end_of(pattern: str, text: str, at: int) -> int:
    found = re.compile(pattern).match(text, at)
    return found.end() if found else at


def _inside_quotes(text: str, start: int, end: int) -> _Span:
    width = 3 if text.startswith(('"""', "'''"), start) and end - start >= 6 else 1
    return _Span(start + width, end - width)


def _bracketed_values(text: str, start: int, end: int) -> Iterator[_Span]:
    depth, key = 0, ""
    tokens = re.compile(rf"""({_STRING}|[^\s"'\[\]{{}},:=]+)(\s*[:=](?![=,\]}}]))?|[\[\]{{}}]""")
    for token in tokens.finditer(text, start, end):
        if token[1] is None:
            depth += 1 if token[0] in "[{" else -1
            if depth == 0:
                end = token.end()
                break
        elif token[2]:
            key = token[1].strip("\"'")
        elif key not in _DESCRIBES:
            yield _inside_quotes(text, *token.span(1)) if token[1][0] in "\"'" else _Span(*token.span(1))
    yield _Span(end, end)  # masks nothing, and tells the caller how far the collection reaches


def _block_values(text: str, block: _Span) -> Iterator[_Span]:
    line = r"""(?m)^[ \t]*+(?:- +)?(?:["']?([\w.$-]++)["']?[ \t]*(?::(?!\S)|=(?![=\r\n]))[ \t]*)?([^\r\n]*)"""
    for found in re.compile(line).finditer(text, *block):
        value = found[2].rstrip(" \t,")
        if found[1] in _DESCRIBES or re.fullmatch(r"""[|>][\d+-]*|[\[\]{}]*|#.*|\"\"\"|'''""", value):
            continue
        start, end = found.start(2), found.start(2) + len(value)
        if value[0] in "[{" and not value.startswith("{{"):
            yield from _bracketed_values(text, start, end)
        elif value[0] in "\"'" and (closed := _end_of(_STRING, text, start)) > start:
            yield _inside_quotes(text, start, closed)
        else:
            yield _Span(start, end)
