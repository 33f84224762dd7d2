"""The one way out of a handbook: each answer sees one version of the tree, and is masked before it is delivered."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ethogram_core import EthogramError
from ethogram_handbook.index.live import StillIndexing
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.present import reports
from ethogram_handbook.present.result import Answer, Result, View, as_json, deliver
from ethogram_handbook.session import Session
from ethogram_handbook.source.worktree import WorkTree

if TYPE_CHECKING:
    from ethogram_handbook.claims.units.snapshot import Snapshot
    from ethogram_handbook.index.graph import Graph

T = TypeVar("T")
R = TypeVar("R", bound=Mapping[str, Any])


class Answering:
    """What the methods of `Handbook` stand on."""

    def __init__(
        self,
        root: str | os.PathLike[str],
        *,
        wait: float | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        on_ready: Callable[[], None] = lambda: None,
    ) -> None:
        self.root = Path(root).expanduser().resolve()
        if not self.root.is_dir():
            raise EthogramError(f"{root} is not a folder. Give the folder that holds the project.")
        self._wait, self._on_ready = wait, on_ready
        self._tree = WorkTree(self.root)
        self._session = Session(self._tree, on_progress)

    def _answer(
        self,
        empty: Answer,
        build: Callable[[Snapshot], R],
        view: View[R] = as_json,
        *,
        editing: bool = False,
        complete: bool = True,
    ) -> Result:
        """An answer that needs all the edges to a node waits for a `complete` graph."""
        opened = self._session.editing if editing else self._session.open
        return self._while_held(partial(opened, self._wait, complete=complete), empty, build, view)

    def _from_graph(
        self, empty: Answer, build: Callable[[Graph], R], view: View[R], *, complete: bool = False
    ) -> Result:
        """An answer that says nothing of units."""
        return self._while_held(partial(self._session.graph, self._wait, complete=complete), empty, build, view)

    def _while_held(
        self, hold: Callable[[], AbstractContextManager[T]], empty: Answer, build: Callable[[T], R], view: View[R]
    ) -> Result:
        def attempt() -> Result:
            with hold() as held:
                self._on_ready()
                masker = masker_of(self._session.index.graph)
                try:
                    return deliver(masker.hide(build(held)), view)
                except EthogramError as error:
                    error.args = masker.hide(error.args)
                    raise

        try:
            return self._session.index.repairing(attempt)
        except StillIndexing:
            done, total = self._session.index.progress
            progress = {"files_done": done, "files_total": total}
            waiting = empty | {"progress": progress, "next": "Still indexing. Ask again shortly."}
            return deliver(waiting, reports.still_indexing, index_complete=False)

    def _edit(self, change: Callable[[Snapshot], Answer]) -> Result:
        return self._answer({"accepted": 0, "rejected": [], "saved": None}, change, editing=True)

    def _skipped(self, snapshot: Snapshot) -> list[tuple[str, str]]:
        problems = [(path, file.facts.problem) for path, file in snapshot.graph.files.items() if file.facts.problem]
        return [*snapshot.written.broken.items(), *sorted(problems), *self._tree.left_out()]
