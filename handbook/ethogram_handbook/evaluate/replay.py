"""Puts the handbook at a past commit, in memory. The working tree is never touched."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ethogram_core import EthogramError, counted
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.evaluate.tasks import Task
from ethogram_handbook.session import Session
from ethogram_handbook.source.commits import CommitTree, blobs_of
from ethogram_handbook.source.history import History
from ethogram_handbook.source.worktree import WorkTree


class Replay:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._tree = CommitTree(root)
        self.past, self._present = Session(self._tree), Session(WorkTree(root))

    @contextmanager
    def at(self, task: Task) -> Iterator[tuple[Snapshot, History]]:
        """The project before the task's change. History ends at the base.

        A task with no base is about the working tree. Written units are always the working tree's.
        """
        if task.base is None:
            with self._present.open() as snapshot:
                yield snapshot, self._present.log.history()
            return
        self._tree.show(blobs_of(self.root, task.base))
        with self.past.open(complete=False) as snapshot:
            yield snapshot, self.past.log.history(task.base)


def absent_tasks(tasks: Sequence[Task], repo: Path, clones: Path | None) -> list[str]:
    """The ids of tasks with none of their files in the project. If that is most of them, it is the wrong project."""
    absent = [task for task in tasks if not _has_a_file(clone_for(task, repo, clones), task)]
    if len(absent) > len(tasks) / 2:
        first = absent[0]
        raise EthogramError(
            f"The files of {len(absent)} of {counted(len(tasks), 'task')} are not in "
            f"{clone_for(first, repo, clones)}, such as "
            f"{first.files[0]} of {first.id}. Point --repo or --clones at {first.repo or 'the project they are from'}."
        )
    return [task.id for task in absent]


def _has_a_file(root: Path, task: Task) -> bool:
    if task.base is None:
        return any(os.path.isfile(root / path) for path in task.files)
    return not blobs_of(root, task.base).keys().isdisjoint(task.files)


def clone_for(task: Task, repo: Path, clones: Path | None) -> Path:
    """The repository that a task is from: `repo`, or with `clones`, the folder `owner+name` in it."""
    if clones is None:
        return repo
    folder = clones / task.repo.replace("/", "+")
    if not folder.is_dir():
        raise EthogramError(f"Task {task.id} needs a clone of {task.repo or 'its repo'} at {folder}. Clone it there.")
    return folder / "repo" if (folder / "repo").is_dir() else folder
