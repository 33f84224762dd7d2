"""The handbooks that one server may open: its own roots, and their worktrees."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ethogram_core import EthogramError
from ethogram_handbook import Folder

if TYPE_CHECKING:
    from ethogram_handbook import Handbook

WAIT_SECONDS = 20.0
"""Clients give up on a call after about a minute, so a longer wait for the index becomes an answer with progress."""
_HEAD_START_SECONDS = 0.6


def default_root() -> Path:
    """The git root above the client's project folder or the working directory."""
    return _project_at(Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd()))


def _project_at(folder: Path) -> Path:
    start = folder.resolve()
    root = Folder(start).git_root() or start
    if root in (Path.home().resolve(), Path(root.anchor)):
        root = start
        if root in (Path.home().resolve(), Path(root.anchor)):
            raise EthogramError(f"{root} is not a project. Start in a project's folder, or pass --repo DIR.")
    return root


class Projects:
    def __init__(self, roots: Sequence[Path] = (), wait: float = WAIT_SECONDS) -> None:
        self._given, self._wait = [root.resolve() for root in roots], wait
        self._open: dict[Path, Handbook] = {}
        self._indexed: dict[Path, tuple[int, int]] = {}
        self._lock = threading.Lock()
        self._under_way = threading.Event()

    def warm_up(self, introduced: threading.Event) -> None:
        """Index in the background. Loading an index from disk would only slow the handshake, so that waits.

        A first index gets a head start. Beside a busy import, each of its many system calls would queue for the
        interpreter, and its workers would idle until the import ended.
        """

        def work() -> None:
            with suppress(EthogramError):  # the first call meets the same error, and reports it
                if Folder(self._roots()[0]).is_indexed():
                    self._under_way.set()
                    introduced.wait(3)
                self.get(None).start_indexing()

        threading.Thread(target=work, daemon=True).start()
        self._under_way.wait(_HEAD_START_SECONDS)

    def adopt(self, folders: Sequence[Path]) -> bool:
        """Serve the projects at the folders that the client has open, and say if there were any."""
        roots = []
        for folder in folders:
            with suppress(EthogramError):
                roots.append(_project_at(folder))
        self._given = list(dict.fromkeys(roots)) or self._given
        return bool(roots)

    def get(self, repo: str | None) -> "Handbook":
        from ethogram_handbook import Handbook

        root = self._root(repo)

        def note(done: int, total: int) -> None:
            self._indexed[root] = done, total
            self._under_way.set()

        with self._lock:
            if root not in self._open:
                self._open[root] = Handbook(root, wait=self._wait, on_progress=note, on_ready=_stop_if_cancelled)
            return self._open[root]

    def progress(self, repo: object) -> tuple[int, int, str] | None:
        """How many files are indexed and how many there are, while that is going on."""
        done, total = self._indexed.get(self._root(str(repo or "")), (0, 0))
        return (done, total, "Indexing") if done < total else None

    def tree_at(self, folder: str) -> str | None:
        """The served folder in the checkout or worktree where an agent is working, if that is one of ours."""
        with suppress(OSError, ValueError, EthogramError):
            start = Path(folder).resolve()
            tops = {root: Folder(root).git_root() or root for root in self._roots()}
            # The nearest checkout may be a submodule of the worktree.
            for checkout in (above for above in (start, *start.parents) if (above / ".git").exists()):
                for root, top in tops.items():
                    twin = checkout / root.relative_to(top)
                    if twin == root or Folder(root).has_worktree(twin):
                        return str(twin)
        return None

    def _root(self, repo: str | None) -> Path:
        return self._allowed(repo) if repo else self._roots()[0]

    def _roots(self) -> list[Path]:
        self._given = self._given or [default_root()]
        return self._given

    def _allowed(self, repo: str) -> Path:
        roots = self._roots()
        with suppress(OSError, ValueError, RuntimeError):
            wanted = (roots[0] / Path(repo).expanduser()).resolve()
            for root in roots:
                if wanted.samefile(root):
                    return root
                if Folder(root).has_worktree(wanted):
                    return wanted
        raise EthogramError(
            f"{repo[:300]!r} is not served. Leave repo out, or give {', '.join(map(str, roots))} or a git "
            "worktree of it. To serve another project, start the server with its --repo."
        )


def _stop_if_cancelled() -> None:
    from ethogram.tools.calls import stop_if_cancelled  # not sooner: indexing must not wait for asyncio's import

    stop_if_cancelled()
