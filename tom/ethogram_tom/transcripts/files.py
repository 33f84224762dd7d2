"""Finding logs under the path that the user named, and telling their formats apart."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ethogram_core import EthogramError, decode
from ethogram_tom.extras import MissingExtra, require
from ethogram_tom.transcripts.conversation import Transcript, Unreadable
from ethogram_tom.transcripts.messages import read_conversation, read_conversations

MAX_ENTRIES = 100_000
_SUFFIXES = (".eval", ".jsonl", ".ndjson", ".json")
_OPENING = 1 << 16  # bytes from which a format is told
_SESSION = re.compile(r'^\s*\{(?!\s*"messages").*?"(?:parentUuid|leafUuid|messageId)"\s*:', re.M)
_SESSION_START = re.compile(r'\s*\{\s*"type"\s*:.{0,200}"sessionId"\s*:')
_INSPECT = re.compile(r'\s*\{\s*"version"\s*:.{0,200}"eval"\s*:', re.S)


def log_files(path: Path) -> dict[str, Path]:
    """By their names under the path."""
    if not path.is_dir():
        if not path.is_file():
            raise EthogramError(f"There is nothing at {path}. Set `path` to a log, or to a folder of them.")
        return {path.name: path.resolve()}
    root = path.resolve()
    entries = list(islice(root.rglob("*"), MAX_ENTRIES + 1))
    if len(entries) > MAX_ENTRIES:
        raise EthogramError(f"{path} holds over {MAX_ENTRIES:,} files. Give the folder of the logs themselves.")
    files = sorted(each for each in entries if each.suffix.lower() in _SUFFIXES and each.is_file())
    files = [file for file in files if not file.match("subagents/*.meta.json")]  # Claude Code's notes on a subagent
    if not files:
        raise EthogramError(f"There is no {', '.join(_SUFFIXES)} file under {path}. Give a log, or a folder of them.")
    return {file.relative_to(root).as_posix(): file for file in files}


def read_file(file: Path) -> Iterator[Transcript | Unreadable]:
    """What was read before any damage is kept."""
    if file.is_symlink():
        yield Unreadable("", "it is a link, and only the files under `path` are read")
        return
    try:
        yield from _read(file)
    except MissingExtra:
        raise
    except Exception as error:  # noqa: BLE001 - other projects' readers fail on a damaged file in many ways
        said = " ".join(str(error).replace(str(file), file.name).split())[:150]
        yield Unreadable("", f"it is damaged, or in an unknown format ({type(error).__name__}: {said})")


def _read(file: Path) -> Iterator[Transcript | Unreadable]:
    with file.open("rb") as raw:
        start = raw.read(_OPENING)
    encoding = "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    opening, suffix = start.decode(encoding, errors="replace"), file.suffix.lower()
    if suffix == ".eval" or _INSPECT.match(opening):
        require("logs", "inspect_ai")
        from ethogram_tom.transcripts.inspect_logs import read_log

        yield from read_log(file)
    elif suffix == ".json":
        yield read_conversation(decode(file.read_bytes()), "")
    elif _SESSION_START.match(opening) or _SESSION.search(opening):
        require("logs")
        from ethogram_tom.transcripts.claude_code import read_session

        yield from read_session(file)
    else:
        with file.open(encoding=encoding, errors="replace") as lines:
            yield from read_conversations(lines)
