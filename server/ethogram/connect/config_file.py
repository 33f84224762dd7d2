"""A client's config file, in JSON or TOML. It is written back in the encoding and line endings that it came in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from tomlkit.exceptions import TOMLKitError

from ethogram.connect import jsonc, toml
from ethogram_core import Edit, EthogramError, write_outputs

NAME = "ethogram"
MAX_BYTES = 100_000_000  # Claude Code keeps its history in the same file
PRIVATE = 0o600  # a new file's mode, as such files hold keys
_MARKED = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")  # the mark of the first opens like the third


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    table: str
    """The name under which it lists servers."""
    raw: bytes | None
    """None if there is no file."""

    @classmethod
    def read(cls, path: Path, table: str) -> Self:
        try:
            if path.stat().st_size > MAX_BYTES:
                raise EthogramError(f"{path} is over {MAX_BYTES:,} bytes. Check that it is the right file.")
            return cls(path, table, path.read_bytes())
        except FileNotFoundError:
            return cls(path, table, None)
        except OSError as error:
            raise EthogramError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error

    @cached_property
    def _form(self) -> tuple[bytes, str, str, str]:
        """The byte-order mark, the encoding, the line ending and the text. Mixed line endings stay in the text."""
        raw = self.raw or b""
        encoding = next((name for name in _MARKED if raw.startswith("\ufeff".encode(name))), "")
        mark, encoding = ("\ufeff".encode(encoding), encoding) if encoding else (b"", "utf-8")
        try:
            text = raw.removeprefix(mark).decode(encoding, "surrogateescape")
        except UnicodeError as error:
            raise EthogramError(f"{self.path} is not valid {encoding}. Save it as UTF-8 and try again.") from error
        endings = set(re.findall(r"\r\n?|\n", text))
        ending = endings.pop() if len(endings) == 1 else "\n"
        return mark, encoding, ending, text.replace(ending, "\n")

    @property
    def text(self) -> str:
        return self._form[3]

    @property
    def is_toml(self) -> bool:
        return self.path.suffix.lower() == ".toml"

    @cached_property
    def data(self) -> dict[str, Any]:
        try:
            return toml.load(self.text) if self.is_toml else jsonc.load(self.text)
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            kind = "TOML" if self.is_toml else "JSON"
            raise EthogramError(f"{self.path} is not valid {kind}: {cause}. Correct it and try again.") from error

    @property
    def entry(self) -> dict[str, Any] | None:
        servers = self.data.get(self.table, {})
        if not isinstance(servers, dict) or not isinstance(servers.get(NAME, {}), dict):
            raise EthogramError(f"In {self.path}, `{self.table}` must map names to settings. Correct it and try again.")
        return servers.get(NAME)

    def with_entry(self, entry: dict[str, Any] | None) -> Self:
        """A copy whose entry is this one, or is gone. Settings that keep their values are not touched."""
        if entry == self.entry:
            return self
        try:
            text = self._text_with(entry)
            mark, encoding, ending, _ = self._form
            edited = replace(self, raw=mark + text.replace("\n", ending).encode(encoding, "surrogateescape"))
            if edited.entry == entry and edited._rest() == self._rest():
                return edited
        except (TOMLKitError, EthogramError):
            pass
        raise EthogramError(
            f"{self.path} is laid out in a way that cannot be edited safely, so it was left alone. {self._way_round}"
        )

    @property
    def _way_round(self) -> str:
        return "Edit it by hand: --print shows the entry."

    def _text_with(self, entry: dict[str, Any] | None) -> str:
        return self._edited(self.text, (self.table, NAME), self.entry, entry)

    def _rest(self) -> tuple[object, object]:
        others = {name: server for name, server in self.data.get(self.table, {}).items() if name != NAME}
        return others, {key: value for key, value in self.data.items() if key != self.table}

    def _edited(self, text: str, path: tuple[str, ...], old: object, new: object) -> str:
        if old == new:
            return text
        if isinstance(old, dict) and isinstance(new, dict):
            for key in new | old:
                text = self._edited(text, (*path, key), old.get(key), new.get(key))
            return text
        if new is None:
            return (toml.remove if self.is_toml else jsonc.remove)(text, path)
        return (toml.put if self.is_toml else jsonc.put)(text, path, new)


def save(changes: Sequence[tuple[ConfigFile, ConfigFile]]) -> None:
    """Each file as it is to be, through a symlink, and only if no client has written one since it was read."""
    write_outputs({new.path: Edit(old.raw, new.raw, PRIVATE) for old, new in changes})
