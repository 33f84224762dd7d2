"""The only way for a resolver to learn about other files. Every lookup records itself as a question.

A file's links are kept until a change alters the answer to one of its questions, which `link.dependencies` works out.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from ethogram_handbook.model.facts import FileFacts, Parameter, Symbol
from ethogram_handbook.model.scopes import Binding, Slot
from ethogram_handbook.model.tree import FileTree
from ethogram_handbook.source.paths import folder_of, may_reach

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

Topic = Literal[
    "binding", "names", "signature", "fit", "declared", "file", "text", "named", "files in", "folder", "folders",
    "recalled",
]  # fmt: skip
Question = tuple[Topic, str, str, str]
"""A topic and what is asked about. It is only ever compared, and never taken apart."""


def question(topic: Topic, first: str, second: str = "", third: str = "") -> Question:
    return topic, first, second, third


class Declared(NamedTuple):
    path: str
    detail: str


@dataclass(frozen=True)
class Recalled:
    """An answer that many files need, with the questions that it rests on."""

    answer: Any
    question: Question
    rests_on: set[Question]


class Dialect(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def family(self) -> str: ...
    @property
    def is_code(self) -> bool: ...


class ProjectFile(Protocol):
    @property
    def facts(self) -> FileFacts: ...
    @property
    def language(self) -> Dialect: ...
    @property
    def text(self) -> str: ...


class Project(Protocol):
    """What the index offers to lookups."""

    root: Path
    recalled: dict[Hashable, Recalled]

    @property
    def files(self) -> Mapping[str, ProjectFile]: ...
    @property
    def tree(self) -> FileTree: ...
    def declared(self, kind: str, name: str) -> list[Declared]: ...


class Lookup:
    def __init__(self, project: Project, home: str = "") -> None:
        """`home` is the file being linked. Its links go whenever it changes, so nothing about it is recorded."""
        self._project, self._files, self.home = project, project.files, home
        self.asked: set[Question] = set()
        self.recalled: dict[Question, Recalled] = {}

    @property
    def root_name(self) -> str:
        return self._project.root.name

    @property
    def home_facts(self) -> FileFacts:
        return self._files[self.home].facts

    def binding(self, path: str, scope: str, name: str | Slot) -> Binding | None:
        if path != self.home:
            self.asked.add(("binding", path, scope, name))
        found = self._files[path].facts.scopes.get(scope)
        return None if found is None else found.get(name)

    def names(self, path: str, scope: str) -> list[str]:
        self.asked.add(question("names", path, scope))
        found = self._files[path].facts.scopes.get(scope)
        return [] if found is None else sorted(found.names)

    def parameters(self, path: str, name: str) -> tuple[Parameter, ...] | None:
        """Those of a function, or None if the file has no function of this name."""
        symbol = self._symbol(path, name)
        return symbol.parameters if symbol and symbol.kind == "function" else None

    def decorators(self, path: str, name: str) -> set[str]:
        """The last name of each decorator of a symbol: `task` for `@app.task(bind=True)`."""
        symbol = self._symbol(path, name)
        return {text.partition("(")[0].rpartition(".")[2] for text in symbol.decorators} if symbol else set()

    def _symbol(self, path: str, name: str) -> Symbol | None:
        self.asked.add(question("signature", path, name))
        facts = self._files[path].facts
        return facts.symbols[facts.named[name]] if name in facts.named else None

    def declared(self, kind: str, name: str) -> list[Declared]:
        """The files that have this `Declaration`, in order."""
        self.asked.add(question("declared", kind, name))
        return self._project.declared(kind, name)

    def exists(self, path: str) -> bool:
        """Whether the file is there, and could be read."""
        self.asked.add(question("file", path))
        return path in self._files and not self._files[path].facts.skipped

    def is_whole(self, path: str) -> bool:
        """Whether all of the file could be parsed."""
        return self.exists(path) and not self._files[path].facts.problem

    def language_of(self, path: str) -> Dialect:
        self.asked.add(question("file", path))
        return self._files[path].language

    def text(self, path: str) -> str:
        """What a manifest holds, or nothing if it is not there. Code is none, so an edit of it spoils no answer."""
        self.asked.add(question("text", path))
        file = self._files.get(path)
        return file.text if file and not file.language.is_code else ""

    def paths_named(self, file_name: str) -> list[str]:
        self.asked.add(question("named", file_name))
        return self._project.tree.named(file_name)

    def files_in(self, folder: str) -> list[str]:
        self.asked.add(question("files in", folder))
        return self._project.tree.files_in(folder)

    def has_folder(self, folder: str, family: str) -> bool:
        """Whether a folder holds files of a family of languages, at any depth."""
        self.asked.add(question("folder", folder, family))
        return self._project.tree.holds(folder, family)

    def folders_named(self, name: str, family: str) -> list[str]:
        self.asked.add(question("folders", name, family))
        return self._project.tree.folders_named(name, family)

    def files_meant_by(self, written: str) -> list[str]:
        """The files that a path in the code may mean: the nearest, if they are few."""
        suffix = "/" + "/".join(part for part in written.split("/") if part.strip("."))
        named = self.paths_named(written.rpartition("/")[2])
        found = [path for path in named if f"/{path}".endswith(suffix) and may_reach(self.home, path)]
        near = [path for path in found if path.startswith(folder_of(self.home))] or found
        return near if len(near) <= 3 else []

    def recall(self, name: str, about: K, work_out: Callable[["Lookup", K], T]) -> T:
        """An answer that many files need, kept until something that it rests on changes.

        `work_out` gets a lookup of its own, with no home. `name` and the `repr` of `about` must identify the answer.
        """
        kept = self._kept(name, about, work_out)
        if self.home:
            self.recalled[kept.question] = kept
        else:  # one kept answer never rests on another, so that a single pass finds all that a change spoils
            self.asked |= kept.rests_on
        answer: T = kept.answer
        return answer

    def consult(self, name: str, about: K, work_out: Callable[["Lookup", K], T], asked: Iterable[Question]) -> T:
        """The same, for a caller that takes so little of the answer that it can say which questions decide that."""
        self.asked.update(asked)
        answer: T = self._kept(name, about, work_out).answer
        return answer

    def _kept(self, name: str, about: K, work_out: Callable[["Lookup", K], object]) -> Recalled:
        if (kept := self._project.recalled.get((name, about))) is None:
            fresh = Lookup(self._project)
            kept = Recalled(work_out(fresh, about), question("recalled", name, repr(about)), fresh.asked)
            self._project.recalled[name, about] = kept
        return kept
