"""The files of a past commit, read from git's objects without touching the working tree."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ethogram_core import EthogramError
from ethogram_handbook.source.exports import is_export
from ethogram_handbook.source.git import git, git_text
from ethogram_handbook.source.listing import is_listed
from ethogram_handbook.source.paths import is_unreadable
from ethogram_handbook.source.tree import Content, too_large

NOT_IN_CLONE = "its content is not in this clone"


def blobs_of(root: Path, commit: str) -> dict[str, str]:
    """The object id of each indexable file."""
    listing = git(root, "ls-tree", "-rz", "--end-of-options", commit)
    if listing is None:
        raise EthogramError(f"Cannot read commit {commit} in {root}. Fetch the full history, then try again.")
    entries = (line.partition("\t") for line in os.fsdecode(listing).split("\0"))
    return {
        path: details.rpartition(" ")[2]
        for details, _, path in entries
        if details.startswith("100") and not is_unreadable(path) and is_listed(path)
    }


def read_blobs(root: Path, ids: Iterable[str]) -> dict[str, bytes]:
    """The contents of those objects that the clone has."""
    wanted = list(ids)
    output = _batch(root, wanted)
    if output is None:  # in a partial clone, git gives up at the first object that it may not fetch
        held = set(git_text(root, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())
        output = _batch(root, [id_ for id_ in wanted if id_ in held]) or b""
    found, at = {}, 0
    while at < len(output):
        end = output.index(b"\n", at)
        id_, *rest = output[at:end].decode().split()
        at = end + 1
        if len(rest) == 2:
            found[id_] = output[at : at + int(rest[1])]
            at += int(rest[1]) + 1
    return found


def _batch(root: Path, ids: list[str]) -> bytes | None:
    return git(root, "cat-file", "--batch", feed="".join(f"{id_}\n" for id_ in ids).encode()) if ids else b""


class CommitTree:
    """Stands in for the working tree, and moves from commit to commit."""

    is_lasting = False

    def __init__(self, root: Path) -> None:
        self.root = root
        self._blobs: dict[str, str] = {}
        self._submodules: Sequence[str] = ()

    def show(self, blobs: dict[str, str], submodules: Sequence[str] = ()) -> None:
        """Hold these files from now on. Some may be objects of the submodules at these paths."""
        self._blobs, self._submodules = blobs, submodules

    def scan(self) -> dict[str, int]:
        return {path: _stamp(id_) for path, id_ in self._blobs.items()}

    def read(self, limits: Mapping[str, int]) -> Iterator[tuple[str, Content | None]]:
        needed, contents = {self._blobs[path] for path in limits}, dict[str, bytes]()
        for folder in ("", *self._submodules):
            contents |= read_blobs(self.root / folder, needed - contents.keys())
        for path, limit in limits.items():
            id_ = self._blobs[path]
            if id_ not in contents:
                yield path, Content(_stamp(id_), refusal=NOT_IN_CLONE)
            elif (refusal := too_large(len(contents[id_]), limit)) and not is_export(contents[id_]):
                yield path, Content(_stamp(id_), refusal=refusal)
            else:
                yield path, Content(_stamp(id_), contents[id_])


def _stamp(id_: str) -> int:
    return int(id_[:15], 16)
