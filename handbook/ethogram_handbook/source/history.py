"""What the commits reachable from HEAD say: which words went with which files, and which files change together."""

import marshal
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ethogram_handbook.model.words import FILLER, clip, terms
from ethogram_handbook.source.git import commit_of, git, git_text, head_of
from ethogram_handbook.source.tree import ByteCache

DEPTH = 3000
_SWEEPING = 30  # a commit with more code files than this says nothing about any one of them
_ENOUGH = 25
_HALF_LIFE = 300


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    terms: tuple[str, ...]
    files: tuple[str, ...]
    moves: tuple[tuple[str, str], ...]


class History:
    def __init__(self, commits: list[Commit]) -> None:
        """Commits come newest first, and a commit's age is its place in that list."""
        self.commits = commits
        self.files: list[tuple[str, ...]] = []
        self.ages: dict[str, list[int]] = defaultdict(list)
        self._by_term: dict[str, list[int]] = defaultdict(list)
        moved: dict[str, str] = {}
        for age, commit in enumerate(commits):
            files = [moved.get(path, path) for path in commit.files] if len(commit.files) <= _SWEEPING else []
            self.files.append(tuple(files))
            moved.update((old, moved.get(new, new)) for old, new in commit.moves)
            for path in files:
                self.ages[path].append(age)
            for term in commit.terms if files else ():
                self._by_term[term].append(age)
        self.is_useful = sum(map(bool, self.files)) >= _ENOUGH

    def similar(self, weights: Mapping[str, float]) -> dict[int, float]:
        """How like each commit's message is to these terms, for the most alike, by age."""
        scores: dict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            if ages := self._by_term.get(term):
                gain = weight * math.log(1 + len(self.commits) / len(ages))
                for age in ages:
                    scores[age] += gain
        for age in scores:
            scores[age] /= (6 + len(self.commits[age].terms)) ** 0.3
        return {age: scores[age] for age in sorted(scores, key=lambda age: (-scores[age], age))[:30]}

    def files_described_by(self, term: str) -> tuple[float, dict[str, float]]:
        """How rare a term is in messages, and how often it was said of each file. Recent commits count for more."""
        ages = self._by_term.get(term, [])
        counts: dict[str, float] = defaultdict(float)
        for age in ages[:300]:
            weight = (0.3 + 0.7 * 0.5 ** (age / _HALF_LIFE)) / len(self.files[age]) ** 0.5
            for path in self.files[age]:
                counts[path] += weight
        return math.log(1 + len(self.commits) / (len(ages) or 1)), counts

    def heat(self, path: str) -> float:
        """How often a file has lately been part of a change to a few files."""
        return float(sum(0.5 ** (age / _HALF_LIFE) for age in self.ages[path][:100] if 2 <= len(self.files[age]) <= 8))

    def companions(self, path: str) -> dict[str, tuple[float, int]]:
        """For each file that has changed with this one: the chance that it does, and in how many commits it did."""
        together: dict[str, tuple[float, int]] = {}
        ages = self.ages.get(path, [])[:120]
        weights = [0.5 ** (rank / 30) for rank in range(len(ages))]
        total = sum(weights) + 1.5
        for age, weight in zip(ages, weights, strict=True):
            share = weight / total * min(1.0, 6 / len(self.files[age])) ** 0.7
            for other in self.files[age]:
                if other != path:
                    chance, count = together.get(other, (0.0, 0))
                    together[other] = (chance + share, count + 1)
        return together


NO_HISTORY = History([])


class Log:
    """Reads history from git, and reads no commit twice."""

    def __init__(self, root: Path, cache: ByteCache, is_code: Callable[[str], bool]) -> None:
        self._root, self._cache, self._is_code = root, cache, is_code
        self._lock = threading.Lock()
        self._prefix: str | None = None
        self._commits: dict[str, Commit] = {}
        self._last: tuple[str | None, History] = (None, NO_HISTORY)

    def history(self, revision: str = "HEAD") -> History:
        head = head_of(self._root) if revision == "HEAD" else commit_of(self._root, revision)
        with self._lock:
            if head != self._last[0]:
                ids = git_text(self._root, "rev-list", "--no-merges", f"-n{DEPTH}", head, "--").split() if head else []
                self._load([id_ for id_ in ids if id_ not in self._commits])
                self._commits = {id_: self._commits[id_] for id_ in ids if id_ in self._commits}
                self._last = (head, History(list(self._commits.values())))
            return self._last[1]

    def _load(self, ids: list[str]) -> None:
        if self._prefix is None:
            self._prefix = git_text(self._root, "rev-parse", "--show-prefix")
        keys = {f"commit:{id_}:{self._prefix}".encode(errors="replace"): id_ for id_ in ids}
        for key, data in self._cache.get(keys).items():
            self._commits[keys[key]] = Commit(*marshal.loads(data))
        if missing := [id_ for id_ in ids if id_ not in self._commits]:
            # Without --root, a first commit, or the cut end of a shallow clone, lists no files.
            options = (
                "--stdin",
                "--always",
                "-r",
                "-z",
                "--name-status",
                "--no-renames",
                "--relative",
                "--format=%x01%H%n%B",
            )
            output = git(self._root, "diff-tree", *options, feed="".join(f"{id_}\n" for id_ in missing).encode())
            records = (output or b"").decode(errors="replace").split("\x01")[1:]
            read = {commit.id: commit for commit in (_commit(record, self._is_code) for record in records)}
            self._commits |= read
            dumps = {
                key: tuple(vars(read[id_]).values()) for key, id_ in keys.items() if id_ in read and read[id_].files
            }
            self._cache.put({key: marshal.dumps(fields) for key, fields in dumps.items()})


def _commit(record: str, is_code: Callable[[str], bool]) -> Commit:
    message, *fields = record.split("\0")
    id_, _, message = message.partition("\n")
    changes = [(status.strip(), path) for status, path in zip(fields[::2], fields[1::2], strict=False) if is_code(path)]
    added = {path.rpartition("/")[2]: path for status, path in changes if status == "A"}
    moves = [
        (path, added[name])
        for status, path in changes
        if status == "D" and (name := path.rpartition("/")[2]) in added and not name.startswith(("__init__", "index."))
    ]
    said = tuple(term for term in dict.fromkeys(terms(message[:300])) if term not in FILLER and not term.isdigit())
    files = tuple(path for status, path in changes if status != "D")
    return Commit(id_, clip(message.partition("\n")[0], 70), said, files, tuple(moves))
