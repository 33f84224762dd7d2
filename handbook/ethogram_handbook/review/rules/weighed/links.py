"""The untouched files that are tied to a change: by a name that its lines have or define, or by history."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, called_as, names_in
from ethogram_handbook.review.survey import COMMON, Survey
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import stem_of

_LARGEST_EDITS, _SYMBOLS, _LINES, _NEAR = 12, 8, 150, 8
_LEAST_COMMITS = 2
_WHYS = {
    "uses": "uses the name `{}`, which the change edited",
    "defines": "defines `{}`, which a changed line uses",
    "shares": "also has `{}`, which is on a changed line",
    "near": "also has `{}`, which stands beside a changed line",
    "imports": "uses `{}`, a module that the change edited",
}


class _Tie(NamedTuple):
    worth: float
    kind: str
    name: str
    changed: Line


class Links:
    def __init__(self, survey: Survey, history: History) -> None:
        self._survey = survey
        self._ties: dict[str, list[_Tie]] = defaultdict(list)
        self._companions: dict[str, tuple[int, Edit]] = {}
        self.scores: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        """For each kind of tie, how strong it is with each file."""
        edits = survey.edits[:_LARGEST_EDITS]
        for edit in edits:
            self._add_changed_names(edit)
            self._add_near_names(edit)
            for path, (chance, count) in history.companions(edit.path).items():
                commits = min(120, len(history.ages[edit.path])) * len(history.ages[path])
                self.scores["together"][path] += chance / len(edits)
                self.scores["only_together"][path] += count / (2 + commits) ** 0.5 / len(edits)
                if chance > self.scores["always"][path]:
                    self.scores["always"][path], self._companions[path] = chance, (count, edit)

    def _add_changed_names(self, edit: Edit) -> None:
        survey, symbols = self._survey, edit.new.facts.symbols
        self._tie("imports", stem_of(edit.path), edit.first_change(), 0.3)
        for symbol in (symbols[index] for index, _ in edit.symbols.most_common(_SYMBOLS) if index):
            self._tie("uses", called_as(symbol), edit.first_change(symbol.start), 1.0)
            self._tie("uses", symbol.parent.partition(".")[0], edit.first_change(symbol.start), 0.3)
        changed = {one.name: edit.went(at) for at in sorted(edit.removed)[:_LINES] for one in names_in(edit.old).on(at)}
        changed |= {one.name: edit.came(at) for at in sorted(edit.added)[:_LINES] for one in names_in(edit.new).on(at)}
        for name, line in changed.items():
            self._tie("shares", name, line, len(changed) ** -0.5)
            if 1 < len(survey.mentioning(name)) <= COMMON:
                self._tie("defines", name, line, 1.0, sorted({one.path for one in survey.graph.definitions(name)}))

    def _add_near_names(self, edit: Edit) -> None:
        near = {
            one.name: edit.first_change(hunk.came.start)
            for hunk in edit.hunks[:_LARGEST_EDITS]
            for at in range(max(1, hunk.came.start - _NEAR), hunk.came.start + _NEAR)
            for one in names_in(edit.new).on(at)
            if one.role is not Role.IMPORT
        }
        for name, line in near.items():
            self._tie("near", name, line, len(near) ** -0.5)

    def _tie(self, kind: str, name: str, changed: Line, worth: float, paths: list[str] | None = None) -> None:
        paths = self._survey.mentioning(name) if paths is None else paths
        for path in paths if len(name) > 2 and len(paths) <= COMMON else ():
            if path != changed.path:
                self.scores[kind][path] += worth / len(paths)
                self._ties[path].append(_Tie(worth / len(paths), kind, name, changed))

    def findings(self, paths: list[str]) -> Iterator[Finding]:
        """The best reason to look at each of these files, if there is any."""
        for file in map(self._survey.graph.files.__getitem__, paths):
            ties = sorted(self._ties[file.path], reverse=True)[:6]
            found = (
                (tie, one)
                for tie in ties
                for one in names_in(file).of(tie.name)
                if one.name == tie.name
                and (one.role in (Role.DEFINITION, Role.FIELD)) == (tie.kind == "defines")
                and (one.role is not Role.IMPORT or tie.kind == "imports")
            )
            count, edit = self._companions.get(file.path, (0, self._survey.edits[0]))
            if best := next(found, None):
                tie, one = best
                why = _WHYS[tie.kind].format(tie.name)
                if count >= _LEAST_COMMITS:
                    why += f", and changed with {edit.path} in {count} recent commits"
                yield Finding(Rule.LINKED, why, Line.of(file, one.line), tie.changed, None, 0.0)
            elif count >= _LEAST_COMMITS:
                why = f"changed together with {edit.path} in {count} recent commits"
                yield Finding(Rule.CO_CHANGE, why, Line.of(file, 1), edit.first_change(), None, 0.0)
