"""A document that states the default which a change has replaced."""

import re
from collections.abc import Iterator

from ethogram_handbook.model.words import parts
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, key_of, names_in
from ethogram_handbook.review.rules.gone import line_pairs, tells_of_the_past
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of

_VALUE = re.compile(r"""(?<![\w.])\d[\d_]*(?:\.\d+)?(?![\w.])|(?<=["'])[\w./:-]{3,}(?=["'])""")
_NAME = re.compile(r"[\w-]+")
_GIVEN = (Role.FIELD, Role.PARAMETER, Role.ENTRY)


def old_defaults(survey: Survey) -> Iterator[Finding]:
    graph = survey.graph
    for edit in (edit for edit in survey.every_edit.values() if edit.path in survey.code):
        for went, came in line_pairs(edit, _VALUE):
            was, now = _VALUE.findall(edit.old.lines[went - 1]), _VALUE.findall(edit.new.lines[came - 1])
            swapped = [(old, new) for old, new in zip(was, now, strict=False) if old != new]
            declared = [one for one in names_in(edit.new).on(came) if one.role in _GIVEN and len(parts(one.name)) > 1]
            for one in declared if len(swapped) == 1 and swapped[0][0] not in ("0", "1") else ():
                (old, new), holders = swapped[0], graph.mentioning(one.name)
                documents = [path for path in holders if graph.files[path].language.is_prose]
                why = f"gives `{one.name}` as {old}, which {edit.path} has changed to {new}"
                for path in sorted(
                    path for path in documents if role_of(path) != "test" and not tells_of_the_past(path)
                ):
                    for number, line in enumerate(graph.files[path].lines, 1):
                        if (
                            _states(line, one.key, old)
                            and not _states(line, one.key, new)
                            and not survey.is_added(path, number)
                        ):
                            yield Finding(Rule.OLD_DEFAULT, why, Line.of(graph.files[path], number), edit.came(came))


def _states(line: str, key: str, value: str) -> bool:
    """A line of prose or of a table says it. An example that sets the name to some value does not."""
    plain = re.sub(r"(?<=\d)[,_](?=\d{3})", "", line)
    has_value = re.search(
        rf"(?<![\w.-]){re.escape(value.replace('_', '') if value[0].isdigit() else value)}(?![\w-]|\.\d)", plain
    )
    is_example = re.match(r"""\s*(?:export )?["']?[\w.-]+["']?\s*[:=]""", line) and "default" not in line.lower()
    return bool(has_value) and not is_example and key in map(key_of, _NAME.findall(line))
