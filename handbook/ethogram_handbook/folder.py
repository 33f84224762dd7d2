"""What a host needs to know about a folder before it opens a handbook there."""

import os
from pathlib import Path

from ethogram_handbook.source import git


class Folder:
    """Git is asked in the handbook's own way: nothing that the repository configures is run."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)

    def git_root(self) -> Path | None:
        return git.top_level(self._path)

    def has_worktree(self, other: Path) -> bool:
        """Whether `other` is this same folder in a worktree of the same repository."""
        inside = git.git_text(self._path, "rev-parse", "--show-prefix")
        lines = git.git_text(self._path, "worktree", "list", "--porcelain").splitlines()
        tops = (Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree "))
        is_listed = any((top / inside).resolve() == other for top in tops)
        return is_listed and git.common_folder(other) == git.common_folder(self._path)

    def has_git(self) -> bool:
        return git.git_program(self._path) is not None

    def why_no_check(self) -> str | None:
        """The cause and the remedy, if a change here has nothing to be compared with."""
        if trouble := git.why_git_fails(self._path):
            return trouble
        return None if git.commit_of(self._path, "HEAD") else "git finds no commit here. See `git status`."

    def way_in(self) -> str | None:
        """How to get a handbook, if none is written here."""
        from ethogram_handbook.present.reports import WAY_IN

        return None if any(((self.git_root() or self._path) / ".ethogram" / "units").glob("*")) else WAY_IN

    def is_indexed(self) -> bool:
        from ethogram_handbook.index.store import store_path

        return store_path(self._path).exists()
