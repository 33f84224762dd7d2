"""Finds the file that a JavaScript or TypeScript import means: by path, by `tsconfig.json`, or by `package.json`."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ethogram_handbook.languages.manifests import Table, parsed, table
from ethogram_handbook.languages.script.conventions import FRAMEWORK_ALIASES, PLATFORM_PACKAGES, PLATFORM_SUFFIXES
from ethogram_handbook.languages.typed_resolver import TypedResolver
from ethogram_handbook.source.paths import folder_of, joined, role_of

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*")|,(?=\s*[}\]])')
_EXTENSION = re.compile(r"(?:\.d)?\.([cm]?)[jt]sx?$")
_BUILT = re.compile(r"^(?:dist|build|lib|out)/(?:(?:esm|cjs|es|types)/)?")
_MOST_EXTENDS = 20


class _Option(NamedTuple):
    folder: str  # of the file that sets it
    value: object


class ScriptFiles(TypedResolver):
    def find(self, written: str, folder: str) -> list[str]:
        """The file, and those that stand in for it on each platform."""
        stem = _EXTENSION.sub("", written)
        variants = (
            f"{start}{suffix}"
            for suffix in self.recall(ScriptFiles._suffixes, folder)
            for start in (stem, f"{stem}/index")
        )
        return list(dict.fromkeys(found for one in (written, *variants) if (found := self._find(one, folder))))

    def _suffixes(self, folder: str) -> list[str]:
        for config in self.recall(ScriptFiles._configs_for, folder):
            if option := self.recall(ScriptFiles._options, config).get("moduleSuffixes"):
                return [suffix for suffix in _texts(option.value) if suffix]
        manifest = self.recall(ScriptFiles._json, self.nearest(folder, "package.json"))
        needed = (name for key in ("dependencies", "peerDependencies") for name in table(manifest.get(key)))
        return [] if PLATFORM_PACKAGES.isdisjoint(needed) else list(PLATFORM_SUFFIXES)

    def _find(self, written: str, folder: str) -> str | None:
        written = written.partition("?")[0]
        if written.partition("/")[0] in (".", ".."):
            is_folder = written.rpartition("/")[2] in ("", ".", "..")
            return self._file(joined(folder, f"{written}/index" if is_folder else written))
        places = (*self._mapped(written, folder), *self._in_package(written, folder))
        return next(filter(None, map(self._file, places)), None)

    def _file(self, place: str) -> str | None:
        """An import of `x.js` means `x.ts` if that is there, since it names the compiled file."""
        if place.endswith((".vue", ".svelte", ".astro")) and self.lookup.exists(place):
            return place
        found = _EXTENSION.search(place)
        stem, mode = (place[: found.start()], found[1]) if found else (place, "")
        endings = (f"{mode}ts", "tsx", f"{mode}js", "jsx", f"d.{mode}ts")
        stems = (stem,) if found else (stem, joined(stem, "index"))
        return next((path for s in stems for end in endings if self.lookup.exists(path := f"{s}.{end}")), None)

    def _json(self, path: str) -> Table:
        return parsed(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", self.lookup.text(path))), json.loads)

    def nearest(self, folder: str, *names: str) -> str:
        while True:
            if found := next((path for name in names if self.lookup.exists(path := joined(folder, name))), None):
                return found
            if not folder:
                return ""
            folder = folder_of(folder)

    def _configs_in(self, written: Iterable[str], folder: str) -> Iterator[str]:
        """The files that a `tsconfig.json` in this folder means by these names."""
        for name in written:
            places = [joined(folder, name)] if name.startswith(".") else self._in_package(name, folder)
            files = (file for place in places for file in (place, f"{place}.json", joined(place, "tsconfig.json")))
            yield from islice((file for file in files if file.endswith(".json") and self.lookup.exists(file)), 1)

    def _options(self, config: str) -> dict[str, _Option]:
        """The compiler's options, with those that it gets through `extends`."""
        found: dict[str, _Option] = {}
        pending = [config]
        for path in pending:
            settings, folder = self.recall(ScriptFiles._json, path), folder_of(path)
            for name, value in table(settings.get("compilerOptions")).items():
                found.setdefault(name, _Option(folder, value))
            parents = self._configs_in(reversed(_texts(settings.get("extends"))), folder)
            pending += islice(parents, _MOST_EXTENDS - len(pending))
        return found

    def _configs_for(self, folder: str) -> list[str]:
        """The nearest, then those that it refers to and that may cover the folder, where Vite keeps its aliases."""
        config = self.nearest(folder, "tsconfig.json", "jsconfig.json")
        if not config:
            return []
        settings = self.recall(ScriptFiles._json, config)
        references = self._configs_in(_texts(settings.get("references")), folder_of(config))
        is_only_a_list = settings.get("files") == []
        return [config, *(path for path in references if is_only_a_list or folder_of(path) == folder_of(config))]

    def _mapped(self, written: str, folder: str) -> Iterator[str]:
        for config in self.recall(ScriptFiles._configs_for, folder):
            options = self.recall(ScriptFiles._options, config)
            paths, base_url = options.get("paths"), options.get("baseUrl")
            base = _placed(str(base_url.value), base_url.folder, config) if base_url else None
            if paths:
                start = paths.folder if base is None else base
                yield from (_placed(target, start, config) for target in _matched(table(paths.value), written))
            if base is not None:
                yield joined(base, written)
        for alias, (marker, target) in FRAMEWORK_ALIASES.items():
            if f"{written}/".startswith(f"{alias}/") and (found := self.nearest(folder, marker)):
                yield joined(folder_of(found), target + written.removeprefix(alias))

    def _packages(self, _: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.lookup.paths_named("package.json"):
            found.setdefault(str(self._json(path).get("name")), []).append(path)
        return found

    def _in_package(self, written: str, folder: str) -> Iterator[str]:
        pieces = written.split("/")
        cut = 2 if written.startswith("@") else 1
        name, inner = "/".join(pieces[:cut]), "/".join([".", *pieces[cut:]])
        if written.startswith("#"):
            manifests, inner = [self.nearest(folder, "package.json")], written
        else:
            manifests = self.recall(ScriptFiles._packages, "").get(name, [])
            manifests = [p for p in manifests if role_of(p) == "product" or role_of(p) == role_of(f"{folder}/")]
        if not any(manifests):
            return
        path = max(manifests, key=lambda path: len(posixpath.commonprefix([path, f"{folder}/"])))
        manifest, home = self.recall(ScriptFiles._json, path), folder_of(path)
        offered = manifest.get("imports" if written.startswith("#") else "exports")
        is_by_path = any(key[:1] in ".#" for key in table(offered))
        targets = _matched(table(offered) if is_by_path else {".": offered}, inner)
        if inner == ".":
            targets += _texts([manifest.get(key) for key in ("source", "types", "module", "main")])
        for target in (*targets, inner):
            # What a package points at is often built and not in the tree, so its source is sought.
            source = _BUILT.sub("", joined("", target))
            yield from (joined(home, place) for place in (source, f"src/{source}", target))

    def is_ours(self, written: str) -> bool:
        """Whether an import that was not found must still be a file of the project."""
        return written.startswith((".", "#", "~", "@/"))


def _placed(path: str, folder: str, config: str) -> str:
    """`${configDir}` is the folder of the config that is in use, whichever one that extends."""
    if path.startswith("${configDir}"):
        return joined(folder_of(config), path.replace("${configDir}", "."))
    return joined(folder, path)


def _matched(patterns: Table, written: str) -> list[str]:
    """The targets of the exact key, or else of the pattern with the longest start."""
    if written in patterns:
        return _texts(patterns[written])
    for key in sorted((key for key in patterns if "*" in key), key=lambda key: -key.index("*")):
        start, _, end = key.partition("*")
        if written.startswith(start) and written.endswith(end):
            return [text.replace("*", written[len(start) : len(written) - len(end)]) for text in _texts(patterns[key])]
    return []


def _texts(value: object) -> list[str]:
    """The strings in a value, through lists and conditions."""
    found, pending = [], [value]
    while pending:
        if isinstance(current := pending.pop(), str):
            found.append(current)
        elif isinstance(current, dict | list):
            pending += reversed(current.values() if isinstance(current, dict) else current)
    return found
