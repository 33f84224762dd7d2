"""The one way to ask about a project: its files, symbols, search terms and edges, as they are stored.

A file with no links in the store is linked as far as it is asked about, so no answer depends on what was stored.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ethogram_core.sqlite import writing
from ethogram_handbook.index.cache import Cache
from ethogram_handbook.index.database import Damaged
from ethogram_handbook.index.files import LEAST_ROOM, File, Loader, Memory
from ethogram_handbook.index.packing import SUMMARY, unpack
from ethogram_handbook.index.postings import Postings
from ethogram_handbook.index.store import GraphStore, NewLinks, State, digest_of
from ethogram_handbook.languages.lookup import Declared, Lookup, Question, Recalled
from ethogram_handbook.link.dependencies import keys_of
from ethogram_handbook.model.edges import Edge, EdgeKind, Links
from ethogram_handbook.model.facts import Symbol, SymbolKind
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.model.tree import FileTree
from ethogram_handbook.model.trees import NO_USE
from ethogram_handbook.model.uses import Use
from ethogram_handbook.model.words import whole

if TYPE_CHECKING:
    from ethogram_handbook.languages.resolver import Resolver
    from ethogram_handbook.link.lazy import LazyLinks

T = TypeVar("T")

_ROOM_FOR_A_FILE = 10_000
_EDGE_BYTES = 330
_MOST_RECALLED = 40_000
_LAZY_BYTES = 150  # for each of a file's search terms
_NO_LINKS = Links()
_HIERARCHY = frozenset({"inherits", "overrides"})


class Definition(NamedTuple):
    path: str
    symbol: int  # its index in the file
    name: str
    kind: SymbolKind


def _last_term(name: str) -> str:
    """The search term for the last name of a dotted name or a path."""
    return whole("".join(name.replace(".", " ").replace("/", " ").split()[-1:]))


class Graph:
    def __init__(self, root: Path, store: GraphStore, cache: Cache) -> None:
        self.root, self.store, self.cache = root, store, cache
        self.files: dict[str, File] = {}
        """In the order of their paths."""
        self.version = 0
        """Goes up with every change to the files."""
        self.recalled: dict[Hashable, Recalled] = {}
        self.ids: dict[str, int] = {}
        self.paths: dict[int, str] = {}
        self.stamps: dict[str, int] = {}
        self.state: State | None = None
        self.memory = Memory()
        self.loader = Loader(cache, self.memory)
        self.postings = Postings(store, self.paths, self.memory)
        self._tree: FileTree | None = None
        self._summaries: dict[Hashable, object] = {}
        self._stored: dict[int, int] = {}  # the digest of each file's stored links
        self._loaded: dict[str, Links] = {}
        self._unsaved: dict[str, NewLinks] = {}
        self._lazy: dict[str, LazyLinks] = {}
        self._unlinked: list[str] | None = None

    # Files and symbols

    @property
    def tree(self) -> FileTree:
        if self._tree is None:
            self._tree = FileTree()
            for path, file in self.files.items():
                self._tree.add(path, file.language.family)
        return self._tree

    def symbol(self, node_id: str) -> Symbol | None:
        path, name = place(node_id)
        return self.files[path].symbol(name) if path in self.files else None

    def definitions(self, short: str) -> list[Definition]:
        """The symbols whose name ends in this one, in order."""
        rows = self.store.symbols_named(short)
        return sorted(Definition(self._path(row.file), row.index, row.name, row.kind) for row in rows)

    def declared(self, kind: str, name: str) -> list[Declared]:
        return sorted(Declared(self._path(file), detail) for file, detail in self.store.declared(kind, name))

    def mentioning(self, name: str) -> Collection[str]:
        """The files in which an identifier stands, in any spelling, and perhaps a few more."""
        return self.postings[_last_term(name)]

    def resolver(self, path: str) -> "Resolver":
        """Says what names mean in this file."""
        return self.files[path].language.resolver_class(Lookup(self, path))

    def summarised(self, work_out: Callable[["Graph"], T]) -> T:
        """Something about the whole project, worked out once for each version."""
        if work_out not in self._summaries:
            self._summaries[work_out] = work_out(self)
        return self._summaries[work_out]  # type: ignore[return-value]

    def _path(self, file: int) -> str:
        if file not in self.paths:
            raise Damaged("a row names a file that is not there")
        return self.paths[file]

    # Edges

    def links(self, path: str) -> Links:
        """Everything that leaves a file."""
        if (links := self._loaded.get(path)) is not None:
            return links
        if not self.files[path].summary.needs_links:
            return _NO_LINKS
        if (digest := self._stored.get(self.ids[path])) is None:
            return self._unsaved[path].links if path in self._unsaved else self._lazily(path)
        return self._keep(path, self.store.links(self.ids[path], path, digest))

    def incoming(self, target: str, kinds: Collection[EdgeKind] = (), among: Iterable[str] | None = None) -> list[Edge]:
        """The edges that lead to a node, by path, and of any kind unless some are given.

        `among` keeps to those from some files. Without it, every file has to be linked, which a quick answer avoids.
        """
        if among is None:
            edges, unlinked = self.store.edges_to(target, self.paths), self.unlinked()
        else:
            wanted = self.ids.keys() & among
            edges, unlinked = self._stored_edges(target, wanted), list(filter(self._is_unlinked, wanted))
        if kinds and _HIERARCHY.issuperset(kinds):
            edges += (edge for path in unlinked for edge in self._lazily(path).hierarchy.to(target))
        else:
            edges += (edge for path in unlinked for edge in self.links(path).to(target))
        return sorted((edge for edge in edges if not kinds or edge.kind in kinds), key=lambda edge: edge.path)

    def incoming_by_name(self, target: str, name: str, among: Iterable[str]) -> list[Edge]:
        """The edges to a node from the uses in those symbols of some files whose own lines hold a name, by path.

        It is the quickest way to ask, because only those symbols have to be linked.
        """
        term = _last_term(name)
        paths = self.postings[term].keys() & among
        edges = [edge for edge in self._stored_edges(target, paths) if edge.use != NO_USE]
        for path in filter(self._is_unlinked, paths):
            if path in self._unsaved:
                edges += (edge for edge in self._unsaved[path].links.to(target) if edge.use != NO_USE)
                continue
            links, naming = self._lazily(path), self.files[path].terms.by_symbol(term)
            edges += (edge for owner in naming for edge in links.of_uses_in(owner) if edge.target == target)
        owners = {path: self.files[path].terms.by_symbol(term) for path in {edge.path for edge in edges}}
        return sorted((edge for edge in edges if edge.owner in owners[edge.path]), key=attrgetter("path", "use"))

    def _stored_edges(self, target: str, paths: Iterable[str]) -> list[Edge]:
        files = [file for path in paths if (file := self.ids[path]) in self._stored]
        return self.store.edges_to(target, self.paths, files) if files else []

    def targets(self, prefix: str) -> list[str]:
        """The nodes that edges lead to, whose ids begin so: every `flag:`, `env:` or `model:`."""
        unsaved = (target for path in self.unlinked() for target in self.links(path).by_target)
        return sorted({*self.store.targets_like(prefix), *(target for target in unsaved if target.startswith(prefix))})

    def unresolved_named(self, name: str) -> int:
        """How many uses of this name could mean something of the project's, but have no edge."""
        unsaved = (site for path in self.unlinked() for site in self.links(path).unresolved)
        return self.store.unresolved_named(name) + sum(site.name == name for site in unsaved)

    def count_edges(self) -> tuple[Counter[bool], int]:
        """The edges by whether they are resolved, and the unresolved uses."""
        edges, unresolved = self.store.count_edges()
        for links in map(self.links, self.unlinked()):
            edges.update(edge.resolved for edge in links.edges)
            unresolved += len(links.unresolved)
        return edges, unresolved

    def origin(self, edge: Edge) -> str:
        """The node that an edge leaves."""
        return node(edge.path, self.files[edge.path].facts.symbols[edge.owner].name)

    def use_of(self, edge: Edge) -> Use | None:
        return None if edge.use == NO_USE else self.files[edge.path].facts.uses[edge.use]

    def unlinked(self) -> list[str]:
        """The files whose links are not in the store."""
        if self._unlinked is None:
            self._unlinked = list(filter(self._is_unlinked, self.files))
        return self._unlinked

    def _is_unlinked(self, path: str) -> bool:
        return self.ids[path] not in self._stored and self.files[path].summary.needs_links

    def _lazily(self, path: str) -> "LazyLinks":
        if (links := self._lazy.get(path)) is None:
            from ethogram_handbook.link.lazy import LazyLinks

            self.memory.note(_LAZY_BYTES * self.files[path].summary.length, partial(self._lazy.pop, path, None))
            links = self._lazy[path] = LazyLinks(self, path, lambda: self._linked(path).links)
        return links

    def _linked(self, path: str) -> NewLinks:
        if path not in self._unsaved:
            from ethogram_handbook.link.linker import link

            if len(self.recalled) > _MOST_RECALLED:
                self.recalled.clear()
            linked = link(self, path)
            recalled = {kept.question: kept.rests_on for kept in linked.recalled}
            self._unsaved[path] = NewLinks(linked.links, digest_of(linked.links), keys_of(linked.asked), recalled)
        return self._unsaved[path]

    def _keep(self, path: str, links: Links) -> Links:
        self.memory.note(_EDGE_BYTES * len(links.edges), partial(self._loaded.pop, path, None))
        self._loaded[path] = links
        self._lazy.pop(path, None)
        return links

    # Keeping in step with the store. These are for the index itself.

    def catch_up(self) -> bool:
        """Take in what other processes have stored. Returns whether the files have changed."""
        state, known = self.store.state(), self.state
        is_new = known is None or state.files != known.files
        if is_new:
            self._load_files()
        if state != known:
            self._stored, self._unlinked = self.store.digests(), None
            for path in [path for path in self._unsaved if self.ids[path] in self._stored]:
                self._keep(path, self._unsaved.pop(path).links)
        self.state = state
        return is_new

    def _load_files(self) -> None:
        rows, known = self.store.file_rows(), dict(self.files)
        for table in (self.files, self.ids, self.paths, self.stamps, self.recalled, self._loaded, self._unsaved):
            table.clear()
        for row in rows:
            file = known.get(row.path)
            if file is None or file.key != row.key:
                file = File(row.path, row.key, unpack(SUMMARY, row.summary), self.loader)
            self.files[row.path], self.ids[row.path], self.stamps[row.path] = file, row.id, row.stamp
            self.paths[row.id] = row.path
        self._tree = None
        self.postings.forget()
        self.note_change()

    def note_change(self) -> None:
        self.version += 1
        self._summaries.clear()
        self._lazy.clear()
        self._unlinked = None
        self.memory.room = max(LEAST_ROOM, _ROOM_FOR_A_FILE * len(self.files))

    @property
    def has_links(self) -> bool:
        return bool(self._stored or self._unsaved or self.recalled)

    @contextmanager
    def held(self) -> Iterator["Graph"]:
        """The graph as it is stored, whatever the tree is like by now. What was linked meanwhile is then saved."""
        with self.store.opened() as db, self.cache.opened():
            with db:
                db.execute("BEGIN")
                self.catch_up()
                yield self
            self.save_links()

    def link(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path in self.ids and self.ids[path] not in self._stored:
                self._linked(path)
                self.memory.keep_only_looked_up()  # which then have all the room

    def save_links(self) -> None:
        """Store what has been linked, unless another process has changed the files since."""
        if not self._unsaved:
            return
        with writing(self.store.connection):
            self.catch_up()
            self.store.put_links({self.ids[path]: new for path, new in self._unsaved.items()})
            state = self.store.mark(files=False)
        for path, new in self._unsaved.items():
            self._stored[self.ids[path]] = new.digest
            self._lazy.pop(path, None)
        self._unsaved.clear()
        self.state, self._unlinked = state, None

    def drop_links(self, edited: Collection[int], changed: set[Question]) -> None:
        """Forget the links of these files, and those that rest on a question whose answer has changed."""
        keys = set(keys_of(changed))
        keys |= self.store.spoil_recalled(keys)
        for name in [name for name, kept in self.recalled.items() if not changed.isdisjoint(kept.rests_on)]:
            del self.recalled[name]
        spoilt = {*edited, *self.store.askers_of(keys)}
        for path, new in self._unsaved.items():
            rests_on = new.recalled.values()
            if path in self.ids and not (keys.isdisjoint(new.asked) and all(map(changed.isdisjoint, rests_on))):
                spoilt.add(self.ids[path])
        self.store.delete_links(spoilt & self._stored.keys())
        self._stored = {file: digest for file, digest in self._stored.items() if file not in spoilt}
        for table in (self._loaded, self._unsaved):
            for path in [path for path in table if path not in self.ids or self.ids[path] in spoilt]:
                del table[path]

    def drop_all_links(self) -> None:
        self.store.delete_all_links()
        for table in (self._stored, self._loaded, self._unsaved, self.recalled):
            table.clear()
        self._tree = None
