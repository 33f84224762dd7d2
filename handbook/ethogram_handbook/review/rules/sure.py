"""Runs the rules that make a place likely by themselves. Proofs come first, as a line keeps only its first finding."""

from collections.abc import Iterator

from ethogram_handbook.review.finding import Finding, Rule
from ethogram_handbook.review.rules.constants import replaced_constants
from ethogram_handbook.review.rules.fields import missing_fields
from ethogram_handbook.review.rules.implementations import missing_methods, unlisted_classes
from ethogram_handbook.review.rules.members import dropped_members, missing_members
from ethogram_handbook.review.rules.names import removed_names
from ethogram_handbook.review.rules.options import dropped_options
from ethogram_handbook.review.rules.renames import names_left_in_text
from ethogram_handbook.review.rules.settings import unused_settings
from ethogram_handbook.review.rules.signatures import (
    changed_signatures,
    orphaned_overrides,
    unfilled_fields,
    unfit_calls,
)
from ethogram_handbook.review.rules.strings import deleted_paths, renamed_routes, renamed_strings
from ethogram_handbook.review.rules.undefined import undefined_names
from ethogram_handbook.review.rules.unused import unused_names
from ethogram_handbook.review.rules.values import equal_values
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of

_PROOFS = (orphaned_overrides, unfilled_fields, removed_names, unfit_calls)
_RULES = (
    names_left_in_text,
    renamed_strings,
    renamed_routes,
    deleted_paths,
    replaced_constants,
    dropped_options,
    missing_members,
    dropped_members,
    unlisted_classes,
    unused_names,
    missing_methods,
    missing_fields,
    equal_values,
)


def sure_findings(survey: Survey) -> Iterator[Finding]:
    code = [edit for edit in survey.every_edit.values() if edit.new.language.is_code and role_of(edit.path) != "test"]
    found = [finding for edit in code for finding in changed_signatures(survey, edit)]
    found += (finding for proof in _PROOFS for edit in code for finding in proof(survey.graph, edit))
    found += (finding for edit in code for finding in undefined_names(survey, edit))
    found += (finding for rule in _RULES for finding in rule(survey))
    placed = {name for one in found if one.rule in (Rule.MISSING_FIELD, Rule.BROKEN_CALL) for name in one.names}
    yield from found
    # That nothing reads a field adds nothing, once it is known which function lacks it.
    yield from (one for one in unused_settings(survey) if one.names[-1].rpartition(".")[2] not in placed)
