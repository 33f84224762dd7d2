"""Finds Rust's crates by `Cargo.toml`, and their modules by the layout of files."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ethogram_handbook.languages.manifests import Table, parsed, table
from ethogram_handbook.languages.typed_resolver import TypedResolver
from ethogram_handbook.model.values import UNKNOWN, External, Module, Value
from ethogram_handbook.source.paths import folder_of, joined

_TARGET_FOLDERS = ("tests", "examples", "benches", "src/bin")
_TARGET_TABLES = ("bin", "test", "example", "bench")


class _Offer(NamedTuple):
    """What a crate's name means to the files inside a folder."""

    precedence: int
    root: str  # empty for a crate from a registry
    folder: str


@dataclass
class _Workspace:
    offers: dict[str, list[_Offer]] = field(default_factory=dict)
    roots: set[str] = field(default_factory=set)
    """The files that manifests name as the start of a crate."""

    def offer(self, name: str, offer: _Offer) -> None:
        self.offers.setdefault(name.replace("-", "_"), []).append(offer)


class Crates(TypedResolver):
    def module(self, written: str, importer: str) -> Value:
        if written.startswith("./"):
            moved = joined(folder_of(importer), written)
            return Module(moved) if self.lookup.exists(moved) else UNKNOWN
        start, _, rest = written.partition("::")
        if start == "self":
            return self.child(importer, rest)
        if start not in ("crate", "super"):
            return self.library(written, importer)
        above = self.ancestry(importer)
        found = above[-1:] if written == "crate" else above[written.count("super") :]
        return Module(found[0]) if found else UNKNOWN

    def library(self, name: str, importer: str) -> Value:
        known = self.recall(Crates._workspace, "").offers.get(name, ())
        offers = [offer for offer in known if not offer.folder or importer.startswith(f"{offer.folder}/")]
        root = max(offers).root if offers else ""
        return Module(root) if root and self.lookup.exists(root) else External(name)

    def ancestry(self, path: str) -> list[str]:
        """A file, then those of the modules above it, up to the root of its crate."""
        return self.recall(Crates._ancestry, path)

    def child(self, path: str, name: str) -> Value:
        is_folder = path.endswith("/mod.rs") or self.ancestry(path) == [path]
        base = joined(folder_of(path) if is_folder else path.removesuffix(".rs"), name)
        return next((Module(file) for file in (f"{base}.rs", f"{base}/mod.rs") if self.lookup.exists(file)), UNKNOWN)

    def _workspace(self, _: str) -> _Workspace:
        manifests = {
            folder_of(path): parsed(self.lookup.text(path), tomllib.loads)
            for path in self.lookup.paths_named("Cargo.toml")
        }
        libraries = {
            folder: joined(folder, str(table(manifest, "lib").get("path", "src/lib.rs")))
            for folder, manifest in manifests.items()
        }
        found = _Workspace(roots=set(libraries.values()))
        for folder, manifest in manifests.items():
            found.roots.update(joined(folder, path) for path in _target_paths(manifest))
            if name := table(manifest, "lib").get("name") or table(manifest, "package").get("name"):
                found.offer(str(name), _Offer(0, libraries[folder], ""))
            for name, entry in _dependencies(manifest):
                if not entry.get("workspace"):
                    root = libraries.get(joined(folder, str(entry["path"])), "") if "path" in entry else ""
                    found.offer(name, _Offer(len(folder) + 1, root, folder))
        return found

    def _is_root(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if path in self.recall(Crates._workspace, "").roots:
            return True
        if name in ("lib.rs", "main.rs"):  # unless it is a module that happens to be called so
            return not any(map(self.lookup.exists, (joined(folder, "mod.rs"), f"{folder}.rs")))
        packages = [folder.removesuffix(target) for target in _TARGET_FOLDERS if f"/{folder}".endswith(f"/{target}")]
        return any(self.lookup.exists(f"{package}Cargo.toml") for package in packages)

    def _parent(self, path: str) -> str:
        """The file of the module that declares this one."""
        if self._is_root(path):
            return ""
        folder, _, name = path.removesuffix(".rs").removesuffix("/mod").rpartition("/")
        roots = sorted(root for root in self.recall(Crates._workspace, "").roots if folder_of(root) == folder)
        files = [*(joined(folder, file) for file in ("mod.rs", "lib.rs", "main.rs")), f"{folder}.rs", *roots]
        found = [file for file in files if file != path and self.lookup.exists(file)]
        declaring = [file for file in found if self.binding(file, "", name)]
        # A macro may declare the module, so the layout decides when no file is seen to.
        return next(iter(declaring or found), "")

    def _ancestry(self, path: str) -> list[str]:
        found = [path]
        while (parent := self._parent(found[-1])) and parent not in found:
            found.append(parent)
        return found


def _target_paths(manifest: Table) -> Iterator[str]:
    script = table(manifest, "package").get("build")
    yield script if isinstance(script, str) else "build.rs"
    for kind in _TARGET_TABLES:
        targets = manifest.get(kind)
        if isinstance(targets, list):
            yield from (str(target["path"]) for target in targets if isinstance(target, dict) and "path" in target)


def _dependencies(manifest: Table) -> Iterator[tuple[str, Table]]:
    """Each by the name that code uses for it, of every kind and for every platform."""
    platforms = table(manifest, "target")
    for holder in (manifest, table(manifest, "workspace"), *(table(platforms, name) for name in platforms)):
        for listed in (table(holder, key) for key in holder if key.endswith("dependencies")):
            yield from ((name, table(listed, name)) for name in listed)
