"""What the rules on patterns share: the edited code as text, the names that it gained, and who else has a name."""

from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Line
from ethogram_handbook.review.patterns.loose import LooseEnd, Looseness, loose_ends
from ethogram_handbook.review.patterns.text import Role, Text
from ethogram_handbook.source.paths import role_of

COMMON = 40
"""A name in more files than this shows no pattern."""
_MOST_EDITS = 40
_MOST_NAMES = 40
_MOST_SIGHTINGS = 3  # of one name in one file
_MOST_LINES = 600  # of one file's diff
_KEPT_TEXTS = 200

_texts: OrderedDict[File, Text] = OrderedDict()
_texts_lock = Lock()


def text_of(file: File) -> Text:
    """The same few files are read by check after check, so the latest are kept."""
    with _texts_lock:
        text = _texts[file] = _texts.pop(file) if file in _texts else Text(file)
        if len(_texts) > _KEPT_TEXTS:
            _texts.popitem(last=False)
    return text


class Sighting(NamedTuple):
    """A name on a line that the change added."""

    edit: Edit
    text: Text
    line: int
    at: int
    role: Role

    @property
    def cited(self) -> Line:
        return self.edit.came(self.line)


@dataclass
class Arrival:
    """A name that the change brought to files that did not have it."""

    key: str
    name: str
    sightings: list[Sighting] = field(default_factory=list)
    roles: set[Role] = field(default_factory=set)
    """All that the change does with it."""
    is_novel: bool = False
    """No product code had it before."""
    looseness: Looseness | None = None

    @property
    def paths(self) -> set[str]:
        return {sighting.edit.path for sighting in self.sightings}


def product_code(graph: Graph) -> frozenset[str]:
    return frozenset(path for path, file in graph.files.items() if file.language.is_code and role_of(path) == "product")


class Survey:
    def __init__(self, graph: Graph, edits: list[Edit]) -> None:
        self.graph, self.code = graph, graph.summarised(product_code)
        self.edited = {edit.path for edit in edits}
        moved = {edit.old.key for edit in edits} & {edit.new.key for edit in edits} - {b""}
        code = [edit for edit in edits if edit.new.language.is_code and role_of(edit.path) != "test"]
        rewritten = [edit for edit in code if moved.isdisjoint((edit.old.key, edit.new.key))]
        self.edits = sorted(rewritten, key=lambda edit: -len(edit.added) - len(edit.removed))[:_MOST_EDITS]
        self._texts: dict[File, Text] = {}
        self._mentioning: dict[str, list[str]] = {}

    def text(self, file: File) -> Text:
        if file not in self._texts:
            self._texts[file] = text_of(file)
        return self._texts[file]

    def text_at(self, path: str) -> Text:
        return self.text(self.graph.files[path])

    def mentioning(self, name: str) -> list[str]:
        """The product code that may hold a name. It opens no file."""
        if name not in self._mentioning:
            self._mentioning[name] = sorted(self.code.intersection(self.graph.mentioning(name)))
        return self._mentioning[name]

    def holders(self, name: str, key: str) -> list[Text]:
        """The product code that has a name outside its comments, or nothing if the name is common."""
        paths = self.mentioning(name)
        return [text for path in paths if (text := self.text_at(path)).lines_with(key)] if len(paths) <= COMMON else []

    def added(self, edit: Edit) -> list[int]:
        return sorted(edit.added)[:_MOST_LINES]

    def removed(self, edit: Edit) -> list[int]:
        return sorted(edit.removed)[:_MOST_LINES]

    @cached_property
    def loose_ends(self) -> list[LooseEnd]:
        return list(loose_ends(self.graph, self.edits, self.code - self.edited))

    @cached_property
    def arrivals(self) -> list[Arrival]:
        found: dict[str, Arrival] = {}
        for edit in self.edits:
            old, new = self.text(edit.old), self.text(edit.new)
            lines: dict[str, list[int]] = defaultdict(list)
            for line in self.added(edit):
                for key in new.names(line):
                    lines[key].append(line)
            for key, numbers in lines.items():
                name = new.spelling(numbers[0], key)
                if len(key) < 3 or len(self.mentioning(name)) > COMMON or old.lines_with(key):
                    continue
                sightings = [Sighting(edit, new, n, new.names(n)[key], new.role(n, key)) for n in numbers[:12]]
                arrival = found.setdefault(key, Arrival(key, name))
                arrival.roles.update(sighting.role for sighting in sightings)
                if len(numbers) > 1 and sightings[0].role is Role.GIVES and _is_local(sightings[0]):
                    sightings = [
                        sighting
                        for sighting in sightings[1:]
                        if sighting.role is Role.GIVES and not _is_local(sighting)
                    ]
                arrival.sightings += _spread(sightings)
        arrivals = [arrival for arrival in found.values() if arrival.sightings]
        loose = {end.key: end.kind for end in self.loose_ends}
        for arrival in arrivals:
            arrival.looseness = loose.get(arrival.key)
        arrivals.sort(
            key=lambda arrival: (
                arrival.looseness is None,
                -len(arrival.paths),
                len(self.mentioning(arrival.name)) - len(arrival.paths),
            )
        )
        for arrival in arrivals[:_MOST_NAMES]:
            others = (self.text_at(path) for path in self.mentioning(arrival.name))
            olds = (self.text(edit.old) for edit in self.edits)
            arrival.is_novel = not any(text.lines_with(arrival.key) for text in olds) and not any(
                text.lines_with(arrival.key) for text in others if text.file.path not in self.edited
            )
        return arrivals[:_MOST_NAMES]


def _is_local(sighting: Sighting) -> bool:
    """Whether it gives a value to a variable of a function."""
    text, tokens = sighting.text, sighting.text.tokens(sighting.line)
    symbols = text.file.facts.symbols
    if not symbols or symbols[text.owner(sighting.line)].kind != "function":
        return False
    if tokens[0] in ("const", "let", "var") or ":=" in tokens[:4]:
        return True
    return tokens[1:2] in (["="], [":"]) and tokens[-1] != "," and text.opening(sighting.line) is None


def _spread(sightings: list[Sighting]) -> list[Sighting]:
    """A few of them, with every role first."""
    first_of_each = {sighting.role: sighting for sighting in reversed(sightings)}
    others = [sighting for sighting in sightings if sighting is not first_of_each[sighting.role]]
    return [*reversed(first_of_each.values()), *others][: max(_MOST_SIGHTINGS, len(first_of_each))]
