"""Lists a project's own files: those that git tracks or would track, less dependencies, links and secrets."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ethogram_core import EthogramError
from ethogram_handbook.source.git import enclosing_checkout, git, git_folder, git_text
from ethogram_handbook.source.secrets import is_secret_file

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MOST_FILES = 500_000
FOREIGN = frozenset(
    {".git", ".hg", ".svn", ".ethogram", "node_modules", "site-packages", "__pycache__", ".tox", ".nox"}
    | {".mypy_cache", ".ruff_cache", ".pytest_cache"}
)
_EXCLUDES = "core.excludesFile"
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    watched: list[str] = field(default_factory=list)
    """Folders and ignore files. While none of them changes, neither does the listing."""
    links: list[str] = field(default_factory=list)
    contents: dict[str, int] = field(default_factory=dict)
    """A checksum of the entries of each folder that was walked."""


def is_listed(path: str) -> bool:
    """Whether a file that git knows of is the project's own, and may be read."""
    return FOREIGN.isdisjoint(path.split("/")) and not is_secret_file(path)


def list_files(root: Path) -> Listing:
    user = _user_settings()
    listing = Listing(watched=[os.path.expanduser("~/.gitconfig"), str(user / "config"), str(user / "ignore")])
    _add_tree(root, "", listing)
    return listing


def _user_settings() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")


def _add_tree(root: Path, prefix: str, listing: Listing) -> None:
    """Add the checkout or plain folder at `prefix`."""
    folder = root / prefix
    ignored = git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    # A folder that an enclosing repository ignores, such as an installed package, is a project of its own.
    if ignored is None or ignored.startswith(b"./\0"):
        _walk(root, prefix, listing, _ignored_without_git(root, prefix, listing))
        return
    names = {prefix + name for name in os.fsdecode(ignored).split("\0")}
    # Git also folds up a folder that merely holds only ignored files, and a new file there would count.
    folded = os.fsencode("\0".join(name.removeprefix(prefix) for name in names if name.endswith("/")))
    closed = os.fsdecode(git(folder, "check-ignore", "-z", "--stdin", feed=folded) or b"") if folded else ""
    open_folders = tuple({name for name in names if name.endswith("/")} - {prefix + n for n in closed.split("\0")})
    names.difference_update(open_folders)
    asked = (word for place in ("index", "info/exclude", "config") for word in ("--git-path", place))
    places = [*git_text(folder, "rev-parse", *asked).splitlines(), git_text(folder, "config", "--path", _EXCLUDES)]
    listing.watched += (str(folder / place) for place in places if place)
    listing.watched += (str(parent / ".gitignore") for parent in folder.parents)
    _walk(root, prefix, listing, lambda path: path in names or (path[-1] != "/" and path.startswith(open_folders)))


def _walk(root: Path, top: str, listing: Listing, ignored: Callable[[str], bool]) -> None:
    pending = [top]
    while pending:
        prefix = pending.pop()
        folder = os.path.join(root, prefix)
        entries = {entry.name: entry for entry in _entries(folder)}
        listing.contents[folder] = _checksum(entries.values())
        if prefix != top and ".git" in entries and not entries[".git"].is_symlink():
            listing.watched.append(folder)
            if is_nested_project(root / prefix):
                _add_tree(root, prefix, listing)
            continue
        listing.watched.append(folder)
        if prefix and any(mark in entries for mark in _ENVIRONMENT_MARKS):
            continue
        for name, entry in entries.items():
            path = prefix + name
            if name in FOREIGN:
                continue
            if name == ".gitignore":
                listing.watched.append(entry.path)
            if entry.is_symlink() or getattr(entry, "is_junction", bool)():
                if not ignored(path):
                    listing.links.append(path)
            elif entry.is_dir():
                if not ignored(f"{path}/"):
                    pending.append(f"{path}/")
            elif entry.is_file() and not ignored(path) and not is_secret_file(path):
                listing.files.append(path)
        if len(listing.files) > MOST_FILES:
            raise EthogramError(
                f"{root} holds more than {MOST_FILES:,} files. Point --repo at one project, or ignore the rest in git."
            )


def is_nested_project(folder: Path) -> bool:
    """A submodule or a nested clone is part of the project. A nested worktree is a second copy of it."""
    own = git_folder(folder) if os.path.lexists(folder / ".git") else None
    return own is not None and not os.path.exists(own / "commondir") and (os.path.isdir(own) or not _is_pruned(own))


def _is_pruned(git_directory: Path) -> bool:
    """Whether a git directory that is gone was a worktree's."""
    return git_directory.parent.name == "worktrees"


def contents_of(folder: str) -> int:
    return _checksum(_entries(folder))


def _checksum(entries: Iterable[os.DirEntry[str]]) -> int:
    described = sorted(f"{entry.name}/{entry.is_symlink()}/{entry.is_dir()}/{entry.is_file()}" for entry in entries)
    return zlib.crc32(os.fsencode("\0".join(described)))


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            yield from entries
    except OSError:
        return  # deleted since it was seen, or not ours to read


def _ignored_without_git(root: Path, top: str, listing: Listing) -> Callable[[str], bool]:
    """Applies git's ignore files where git is missing, or refuses the repository."""
    folder = root / top
    checkout = enclosing_checkout(folder) or folder
    inside = "".join(f"{name}/" for name in folder.relative_to(checkout).parts)
    excludes = []
    if shared := git_folder(folder, common=True):
        excludes = [shared / "info" / "exclude", _user_settings() / "ignore"]
    listing.watched += map(str, [*excludes, *(parent / ".gitignore" for parent in folder.parents)])
    rules = _IgnoreRules(checkout, excludes)
    if inside and rules.match(inside):
        rules, inside = _IgnoreRules(folder, []), ""
    return lambda path: rules.match(inside + path.removeprefix(top))


class _IgnoreRules:
    """The `.gitignore` files below a folder, the nearest first, and then some files that hold for all of it."""

    def __init__(self, top: Path, excludes: list[Path]) -> None:
        self._top = top
        self._rules = {"": [rule for file in (top / ".gitignore", *excludes) for rule in self._read("", file)]}

    def match(self, path: str) -> bool:
        for prefix, spec in self._rules_above(path):
            if (verdict := spec.check_file(path.removeprefix(prefix)).include) is not None:
                return verdict
        return False

    def _rules_above(self, path: str) -> list[tuple[str, "GitIgnoreSpec"]]:
        prefix = path[: path.rfind("/", 0, -1) + 1]
        if prefix not in self._rules:
            self._rules[prefix] = [*self._read(prefix, self._top / prefix / ".gitignore"), *self._rules_above(prefix)]
        return self._rules[prefix]

    @staticmethod
    def _read(prefix: str, file: Path) -> list[tuple[str, "GitIgnoreSpec"]]:
        from pathspec import GitIgnoreSpec

        try:
            return [(prefix, GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines()))]
        except (OSError, ValueError):
            return []
