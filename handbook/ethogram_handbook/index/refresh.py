"""Applies changed files to the stored graph, inside the caller's write transaction."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ethogram_handbook.index.extraction import content_key, refusal, size_limit
from ethogram_handbook.index.files import File, part_key
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.packing import SUMMARY, TERMS, Packed, unpack
from ethogram_handbook.index.pool import Pool
from ethogram_handbook.index.postings import PostingsWriter
from ethogram_handbook.index.worker import Source
from ethogram_handbook.languages.lookup import Question
from ethogram_handbook.languages.registry import language_of
from ethogram_handbook.link.dependencies import changed_by_edit, changed_by_folders
from ethogram_handbook.model.facts import Declaration, Symbol
from ethogram_handbook.source.tree import Tree

Progress = Callable[[int, int], None]

_INDEXED = ("symbols", "declarations", TERMS)
_BATCH = 200
_FEW = 100


class _Indexed(NamedTuple):
    """What the tables hold of one version of a file."""

    symbols: list[Symbol]
    declarations: list[Declaration]
    counts: dict[str, int]

    @classmethod
    def of(cls, packed: Mapping[str, bytes]) -> "_Indexed":
        symbols, declarations, terms = (unpack(name, packed.get(name)) for name in _INDEXED)
        return cls(symbols, declarations, terms.in_file())


class Refresh:
    def __init__(self, graph: Graph, tree: Tree, pool: Pool, on_progress: Progress) -> None:
        self._pool = pool
        self._graph, self._store, self._tree, self._on_progress = graph, graph.store, tree, on_progress
        self._postings = PostingsWriter(graph.store, graph.postings)
        self._edited: list[int] = []
        self._changed: set[Question] = set()
        self._tracks_links = self._has_new_paths = False

    def apply(self, suspect: list[str], gone: list[str]) -> None:
        """`suspect` files may have changed. Reading them shows which have."""
        graph = self._graph
        sources: dict[bytes, Source] = {}
        changed: dict[bytes, tuple[str, int]] = {}  # the path and the stamp of each new content
        refused: dict[bytes, Packed] = {}
        for path, content in self._tree.read({path: size_limit(path) for path in suspect}):
            if content is None:
                gone += [path] if path in graph.files else []
                continue
            key = content_key(path, b"\0" + content.refusal.encode() if content.refusal else content.data)
            if path in graph.files and graph.files[path].key == key:
                self._store.restamp(graph.ids[path], content.stamp)
                graph.stamps[path] = content.stamp
                continue
            changed[key] = (path, content.stamp)
            if content.refusal:
                refused[key] = refusal(language_of(path), content.refusal)
            else:
                sources[key] = Source(path, content.data)
        total = len(changed)
        if not total and not gone:
            return
        # When most files change, so do most links, and finding out which would cost more than it saves.
        self._tracks_links = graph.has_links and total + len(gone) <= max(_FEW, len(graph.files) // 2)
        if not self._tracks_links:
            graph.drop_all_links()
        done = 0
        for batch in self._facts(sources, refused):
            for key, packed in batch.items():
                self._put(*changed[key], key, packed)
            done += len(batch)
            self._on_progress(done, total)
        for path in gone:  # last, so that no new file takes the id of a deleted one
            self._delete(path)
        self._finish()

    def _facts(self, sources: dict[bytes, Source], refused: dict[bytes, Packed]) -> Iterator[dict[bytes, Packed]]:
        """The parts that the tables need of each content: from the cache, or else extracted and put there."""
        cache, keys = self._graph.cache, list(sources)
        for at in range(0, len(keys), _BATCH):
            batch, names = keys[at : at + _BATCH], (SUMMARY, *_INDEXED)
            found = cache.get([part_key(key, name) for key in batch for name in names])
            cached = [key for key in batch if part_key(key, SUMMARY) in found]
            for key in cached:
                del sources[key]
            if cached:
                yield {key: {n: found[k] for n in names if (k := part_key(key, n)) in found} for key in cached}
        for extracted in self._pool.extract(sources):
            cache.put({part_key(key, name): data for key, parts in extracted.items() for name, data in parts.items()})
            yield extracted
        yield refused

    def _put(self, path: str, stamp: int, key: bytes, packed: Packed) -> None:
        graph, old = self._graph, self._graph.files.get(path)
        new = File(path, key, unpack(SUMMARY, packed[SUMMARY]), graph.loader)
        id_ = self._store.put_file(graph.ids.get(path), path, stamp, key, new.summary)
        self._replace(id_, path, old, new, _Indexed.of(packed))
        graph.files[path], graph.ids[path], graph.stamps[path], graph.paths[id_] = new, id_, stamp, path
        self._has_new_paths |= old is None

    def _delete(self, path: str) -> None:
        graph = self._graph
        id_ = graph.ids[path]
        self._replace(id_, path, graph.files[path], None, _Indexed([], [], {}))
        self._store.delete_file(id_)
        del graph.files[path], graph.ids[path], graph.stamps[path], graph.paths[id_]

    def _replace(self, id_: int, path: str, old: File | None, new: File | None, now: _Indexed) -> None:
        was = _Indexed(old.facts.symbols, old.facts.declarations, old.terms.in_file()) if old else _Indexed([], [], {})
        self._store.replace_symbols(id_, was.symbols, now.symbols)
        self._store.replace_declarations(id_, was.declarations, now.declarations)
        self._postings.replace(id_, was.counts, now.counts)
        self._edited.append(id_)
        if not self._tracks_links:
            return
        self._changed.update(changed_by_edit(path, old, new))
        if old and new and old.language.family == new.language.family:
            return
        tree = self._graph.tree
        if old:
            self._changed.update(changed_by_folders(tree.remove(path, old.language.family), old.language.family))
        if new:
            self._changed.update(changed_by_folders(tree.add(path, new.language.family), new.language.family))

    def _finish(self) -> None:
        graph = self._graph
        self._postings.write()
        if self._has_new_paths:
            ordered = sorted(graph.files.items())
            graph.files.clear()
            graph.files.update(ordered)
        if self._tracks_links:
            graph.drop_links(self._edited, self._changed)
        graph.note_change()
        graph.state = self._store.mark(files=True)
