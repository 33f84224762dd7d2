"""What the index asks of a set of files: the working tree, or a past commit."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Final, NamedTuple, Protocol

UNSURE: Final = 0
"""The stamp of a file that has to be read again."""


class Content(NamedTuple):
    stamp: int
    data: bytes = b""
    refusal: str = ""  # why it is not read


class ByteCache(Protocol):
    def get(self, keys: Collection[bytes]) -> dict[bytes, bytes]: ...
    def put(self, entries: Mapping[bytes, bytes]) -> None: ...


class Tree(Protocol):
    root: Path
    is_lasting: bool
    """Whether other processes see the same files, so that its graph is worth keeping on disk."""

    def scan(self) -> dict[str, int]:
        """Each file's stamp, which differs whenever its content may."""

    def read(self, limits: Mapping[str, int]) -> Iterator[tuple[str, Content | None]]:
        """These files, each up to its limit in bytes. One that has just been deleted has no content."""


def too_large(size: int, limit: int) -> str:
    return f"too large: {size / 1e6:.1f} MB, and the limit is {limit / 1e6:g} MB" if size > limit else ""
