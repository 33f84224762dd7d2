"""Functions that share an edited one's name, and names that the change dropped while other files keep them."""

from collections import defaultdict
from collections.abc import Iterator

from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.patterns.survey import COMMON, Survey
from ethogram_handbook.review.patterns.text import Role, Text, key_of

_MOST_NAMES = 40
_LONGEST_BODY = 250


def parallel_findings(survey: Survey) -> Iterator[Finding]:
    edited: dict[str, list[tuple[Edit, Symbol, Symbol]]] = defaultdict(list)
    for edit in survey.edits:
        for index, _ in edit.symbols.most_common(_MOST_NAMES):
            new = edit.new.facts.symbols[index]
            if index and (old := edit.old.symbol(new.name)):
                edited[new.parent.rpartition(".")[2] if new.short in CONSTRUCTORS else new.short].append(
                    (edit, old, new)
                )
    for name, versions in list(edited.items())[:_MOST_NAMES]:
        others = [
            found
            for found in survey.graph.definitions(name)
            if found.path in survey.code and found.path not in survey.edited
        ]
        if len(others) > COMMON // 2:
            continue
        edit, old, new = versions[0]
        before, after = _names_in(survey.text(edit.old), old), _names_in(survey.text(edit.new), new)
        votes = len({edit.path for edit, _, _ in versions})
        for other in others:
            text = survey.text_at(other.path)
            symbol = text.file.facts.symbols[other.symbol]
            theirs = _names_in(text, symbol)
            measures = {
                "votes": votes,
                "lacking": len(others),
                "likeness": len(before & theirs) / (len(before | theirs) + 1),
                "old_signature": symbol.parameters == old.parameters != new.parameters,
                "gained_absent": len(after - before - theirs) / (len(after - before) + 0.5),
            }
            strength = votes / (votes + len(others)) * (0.15 + measures["likeness"] + measures["old_signature"])
            why = f"has its own `{name}`, which the change edited in {f'{votes} files' if votes > 1 else edit.path}"
            if measures["old_signature"]:
                why = f"has the parameters that `{new.name}` had before the change"
            left = Line.of(text.file, symbol.start)
            yield Finding(Rule.PARALLEL, why, left, edit.first_change(new.start), None, strength, measures)


def _names_in(text: Text, symbol: Symbol) -> set[str]:
    return {key for line in range(symbol.start, symbol.end + 1)[:_LONGEST_BODY] for key in text.names(line)}


def old_name_findings(survey: Survey) -> Iterator[Finding]:
    dropped: dict[str, list[tuple[Edit, int]]] = defaultdict(list)
    for edit in survey.edits:
        old, new = survey.text(edit.old), survey.text(edit.new)
        lines = {key: line for line in reversed(survey.removed(edit)) for key in old.names(line)}
        for key, line in lines.items():
            if (
                len(key) > 3
                and len(survey.mentioning(old.spelling(line, key))) <= COMMON // 2
                and not new.lines_with(key)
            ):
                dropped[key].append((edit, line))
    for key, places in sorted(dropped.items(), key=lambda item: -len(item[1]))[:_MOST_NAMES]:
        roles = [survey.text(edit.old).role(line, key) for edit, line in places]
        was_declared = Role.DECLARES in roles
        edit, line = places[roles.index(Role.DECLARES) if was_declared else 0]
        name = survey.text(edit.old).spelling(line, key)
        holders = survey.holders(name, key)
        declaring = [
            text for text in holders if any(text.role(n, key) is Role.DECLARES for n in text.lines_with(key)[:5])
        ]
        for text in holders:
            if text.file.path in survey.edited:
                continue
            left = next((n for n in text.lines_with(key) if not text.is_import(n)), text.lines_with(key)[0])
            measures = {
                "votes": len(places),
                "lacking": len(holders),
                "orphaned": was_declared and not declaring,
                "only_declared": text in declaring and len(text.lines_with(key)) == 1,
                "same_spelling": text.spelling(left, key) == name,
                "length": len(key_of(name)),
            }
            strength = (
                len(places) / (len(places) + len(holders)) * min(1.0, len(key) / 12) * (1 + 2 * measures["orphaned"])
            )
            where = f"{len(places)} files" if places[1:] else edit.path
            why = f"still has `{text.spelling(left, key)}`, which the change took out of {where}"
            yield Finding(Rule.OLD_NAME, why, Line.of(text.file, left), edit.went(line), None, strength, measures)
