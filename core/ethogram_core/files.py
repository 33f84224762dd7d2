"""Writes that a crash cannot leave half done."""

import os
import stat
import uuid
from contextlib import suppress
from pathlib import Path


def write_atomically(target: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Replace a file in one step. A new file gets `mode` less the umask, and an existing one keeps its own.

    The draft is an ordinary file beside the target. One made by `tempfile`, or inside its folders, is private to
    its owner, and on Windows it keeps that access list when it is moved.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}.draft")
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            with suppress(OSError):  # the target may be new, or on a file system without modes
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
