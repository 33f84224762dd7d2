"""What each conversation has been told. Hooks run side by side, and twice if two configs name them."""

import hashlib
import os
import time
from contextlib import suppress

from ethogram_core import user_folder

_KEPT_SECONDS = 60 * 24 * 3600  # longer than clients keep a conversation


class Memory:
    """One empty file for each thing told, since only one process can create a file."""

    def __init__(self, conversation: str) -> None:
        self._conversation, self._folder = conversation, user_folder("cache") / "told"

    def knows(self, thing: str) -> bool:
        return (self._folder / self._name(thing)).exists()

    def learn(self, thing: str) -> bool:
        """False if it was known, or another process has just told it."""
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            (self._folder / self._name(thing)).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def forget_the_past(self) -> None:
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.remove(entry)

    def _name(self, thing: str) -> str:
        return hashlib.sha256(f"{self._conversation}\0{thing}".encode(errors="replace")).hexdigest()[:32]
