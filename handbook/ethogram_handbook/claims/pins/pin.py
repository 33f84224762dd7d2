"""What is stored beside a claim. It has no line of the file's own, so it outlasts edits elsewhere."""

from msgspec import Struct


class _Stored(Struct, frozen=True, omit_defaults=True):
    pass


class Line(Struct, frozen=True, array_like=True):
    marks: str  # a short hash of each token that the claim rests on
    shown: str = ""  # the line as it was, with any secret masked, for saying how it has changed


class Passage(_Stored, frozen=True):
    """How format 2 describes cited lines."""

    hash: str
    """Of their tokens, their conditions, and how often both occur together in the symbol."""
    tokens: int = 0
    """How many they have. With none, it is the whole symbol."""
    sums: tuple[int, int, int] = (0, 0, 0)
    """Checksums of the tokens before them, their own, and those after them."""
    asides: bool = False


class Released(_Stored, frozen=True):
    """The hashes of format 1, and with a passage those of format 2."""

    hash: str
    part: tuple[int, int] | None = None
    passage: Passage | None = None


class Pin(_Stored, frozen=True):
    """One link of a claim. A ref that a person typed has nothing else."""

    ref: str
    text: str = ""
    """A hash of the symbol's text. While that is the same, nothing has to be parsed."""
    at: tuple[int, int] | None = None
    """The cited lines, counted from the symbol's first. With none, the whole symbol is cited."""
    lines: tuple[Line, ...] = ()
    long: str = ""
    """For code that is too long to keep line by line, one hash of its tokens."""
    around: tuple[str, str] = ("", "")
    """The marks of the tokens just before the lines, and just after."""
    under: tuple[Line, ...] = ()
    """The branches, loops, handlers and calls that the lines stand in."""
    twins: int = 0
    """How many other places in the symbol have the same tokens under the same conditions."""
    asides: bool = False
    """Whether logging, wording and documentation count too."""
    body: str = ""
    """The symbol's `body_hash`, by which it is known under a new name. Empty if another in its file has the same."""
    callees: tuple[tuple[str, str], ...] = ()
    """The name and `body_hash` of each function that the cited lines call."""
    released: Released | None = None

    @property
    def is_pinned(self) -> bool:
        return bool(self.text or self.released)


class Proved(Struct, frozen=True, array_like=True):
    """A `Proof`, as far as it is needed to tell whether it still stands."""

    said: str
    subject: str = ""
    ground: str = ""  # a short hash
    reading: str = ""  # the same


class Anchor(_Stored, frozen=True):
    """The state of the code for which an author vouched for one claim."""

    pins: tuple[Pin, ...] = ()
    proved: tuple[Proved, ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    """The constants and defaults that the cited lines use, for a claim that no check of its own would withdraw."""
    files: tuple[str, ...] = ()
    """The files that it does not cite, and whose constants it rests on."""
    changed: tuple[str, ...] | None = None
    """Those of `values` that were set more than once. With none, it was not recorded."""
