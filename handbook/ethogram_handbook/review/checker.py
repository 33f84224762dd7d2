"""The check's way in: from a project's git state to a report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ethogram_core import EthogramError
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.live import LiveIndex
from ethogram_handbook.review.change import edits_from
from ethogram_handbook.review.difference import Difference, difference
from ethogram_handbook.review.dismissals import Dismissal, add_dismissals, read_dismissals
from ethogram_handbook.review.review import Report, review
from ethogram_handbook.source.commits import CommitTree
from ethogram_handbook.source.history import Log

_LONGEST_REASON = 1000


class Checker:
    """Its methods are called while the working tree's index is held still."""

    def __init__(self, index: LiveIndex, log: Log, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._index, self._log, self._root = index, log, index.tree.root

    @contextmanager
    def report(self, request: str, base: str | None, *, staged: bool) -> Iterator[Report]:
        """Its graph can be read until the block ends."""
        change = difference(self._root, base, staged=staged)
        dismissals = read_dismissals(self._root)
        index = self._index_of(change)
        with index.current(complete=False) as graph:
            edits = edits_from(graph, change.before, index.read)
            history = self._log.history(change.start if base and change.start else "HEAD")
            snapshot = self._snapshot if graph is self._snapshot.graph else Snapshot(graph, self._snapshot.written)
            report = review(snapshot, edits, history, request, dismissals)
            report.unchecked[:0] = change.unchecked
            yield report

    def _index_of(self, change: Difference) -> LiveIndex:
        if change.blobs is None:
            return self._index
        tree = CommitTree(self._root)
        tree.show(change.blobs, change.submodules)
        return LiveIndex(tree)

    def dismiss(
        self, ids: Sequence[str], reason: str, request: str, base: str | None, *, staged: bool
    ) -> list[Dismissal]:
        if not reason.strip() or len(reason) > _LONGEST_REASON:
            raise EthogramError(f"Say why the finding needs no change, in up to {_LONGEST_REASON:,} characters.")
        with self.report(request, base, staged=staged) as report:
            findings = [finding for file in report.files for finding in file.findings]
            known = {finding.id: finding for finding in [*findings, *(finding for finding, _ in report.dismissed)]}
            if unknown := [id_ for id_ in ids if id_ not in known]:
                raise EthogramError(
                    f"The check has no finding {unknown[0][:40]!r}, so nothing was dismissed. "
                    "Give an id that `ethogram check` prints, with the same --base or --staged."
                )

            def is_outdated(old: Dismissal) -> bool:
                file = report.snapshot.graph.files.get(old.path)
                return file is not None and old.code not in " ".join(report.masker.text(file.text).split())

            new = [Dismissal.of(known[id_], report.masker.text(reason.strip())) for id_ in dict.fromkeys(ids)]
            add_dismissals(self._root, new, is_outdated)
        return new
