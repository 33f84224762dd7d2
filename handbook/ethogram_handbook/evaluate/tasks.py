"""Change requests with known answers, and how to make them from a repository's history."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from ethogram_core import EthogramError
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.source.git import commit_of, git
from ethogram_handbook.source.paths import role_of
from ethogram_handbook.source.text import as_text

M = TypeVar("M", bound=BaseModel)
LARGEST_FILE = 200_000_000
_CHORE = re.compile(
    r"\W*(?:revert|merge|bump|release|chore|docs?|style|lint|format|ci|tests?|wip|typo|build|v?\d+\.\d)\b|.*\b(?:ruff|mypy|typos?)\b",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"^\w+(?:\([^)]*\))?!?: +|\s*\(#\d+\)")
_TRAILER = re.compile(r"^(?:[\w-]+-(?:by|id|revid):|\* ).*", re.IGNORECASE | re.MULTILINE)
_MOST_LINES = 400


class Task(BaseModel):
    """`request` is what was asked, `base` the commit before the change, and `files` what the real change edited."""

    id: str
    repo: str = ""
    base: str | None = None
    commit: str | None = None
    request: str = Field(min_length=1)
    files: list[str] = Field(min_length=1)
    symbols: list[str] = []
    names: list[str] = []
    """What a caller might guess from the request alone."""

    @field_validator("files")
    @classmethod
    def _portable(cls, files: list[str]) -> list[str]:
        return [portable(path) for path in files]


def is_product_code(path: str) -> bool:
    return is_code(path) and role_of(path) == "product"


def portable(path: str) -> str:
    return path.strip().replace("\\", "/").removeprefix("./")


def read_lines(path: Path, shape: type[M], fields: str) -> list[M]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise EthogramError(f"{path} is over {LARGEST_FILE // 1_000_000} MB. Split it.")
        lines = as_text(path.read_bytes()).rstrip("\x1a").split("\n")
    except OSError as error:
        raise EthogramError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            rows += [shape.model_validate_json(line.lstrip("\ufeff"))] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            problem = " ".join([*map(str, first["loc"]), first["msg"]])
            raise EthogramError(
                f"{path}, line {number}: {problem}. Each line is a JSON object with {fields}."
            ) from error
    return rows


def read_tasks(path: Path) -> list[Task]:
    tasks = read_lines(path, Task, "id, request and files")
    if not tasks:
        raise EthogramError(f"{path} holds no tasks. `ethogram eval mine` makes a task file.")
    if (repeated := Counter(task.id for task in tasks).most_common(1)[0])[1] > 1:
        raise EthogramError(f"{path} has {repeated[1]} tasks with the id {repeated[0]!r}. Give each its own.")
    return tasks


def mine(root: Path, name: str, *, fewest_files: int, most_files: int, depth: int = 5000) -> Iterator[Task]:
    """Focused commits with a telling message, newest first. File names are taken out of each request."""
    if commit_of(root, "HEAD") is None:
        raise EthogramError(f"{root} has no git commits to learn from. Point --repo at a clone with history.")
    options = (
        "--no-merges",
        "--no-renames",
        "--relative",
        "--raw",
        "-z",
        "--format=%x01%H %P%n%B",
        "--diff-filter=AMD",
    )
    # Counting lines needs every old file, which a partial clone lacks. Its commits are then taken at any size.
    output = git(root, "log", f"-n{depth}", *options, "--numstat", "HEAD", "--")
    output = output or git(root, "log", f"-n{depth}", *options, "HEAD", "--")
    seen = set()
    for record in (output or b"").decode(errors="replace").split("\x01")[1:]:
        message, *fields = record.split("\0")
        header, _, message = message.partition("\n")
        statuses = {path: field[-1] for field, path in pairwise(fields) if field.strip()[:1] == ":"}
        counts = (field.split("\t") for field in fields if field.count("\t") == 2)
        lines = sum(int(a) + int(d) for a, d, path in counts if is_product_code(path) and a.isdigit())
        files = sorted(path for path in statuses if is_product_code(path))
        if not fewest_files <= len(files) <= most_files or lines > _MOST_LINES or " " not in header.strip():
            continue
        request = _request(message, files)
        if all(statuses[path] == "M" for path in files) and len(request.split()) > 4 and not _CHORE.match(message):
            commit, base = header.split()
            if request not in seen:
                seen.add(request)
                id_ = f"{name.rpartition('/')[2]}-{commit[:10]}"
                yield Task(id=id_, repo=name, base=base, commit=commit, request=request, files=files)


def _request(message: str, files: list[str]) -> str:
    subject, *paragraphs = re.split(r"\n\s*\n", _TRAILER.sub("", message).strip())
    text = "\n\n".join([_PREFIX.sub("", subject), *paragraphs[:1]])[:1000]
    names = "|".join(re.escape(path.rpartition("/")[2]) for path in files)
    return re.sub(rf"`?[\w./-]*(?:{names})`?", "", text).strip()
