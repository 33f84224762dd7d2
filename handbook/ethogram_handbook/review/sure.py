"""Runs the rules that make a file likely by themselves. Proofs come first, as a line keeps only its first finding."""

from collections.abc import Iterator

from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding
from ethogram_handbook.review.patterns.survey import Survey
from ethogram_handbook.review.rules.constants import replaced_constants
from ethogram_handbook.review.rules.fields import missing_fields
from ethogram_handbook.review.rules.implementations import missing_methods, unlisted_classes
from ethogram_handbook.review.rules.members import dropped_members, missing_members
from ethogram_handbook.review.rules.names import removed_names, undefined_names
from ethogram_handbook.review.rules.renames import names_left_in_text
from ethogram_handbook.review.rules.settings import unused_settings
from ethogram_handbook.review.rules.signatures import changed_signatures, unfilled_fields, unfit_calls
from ethogram_handbook.review.rules.strings import deleted_paths, renamed_state, renamed_strings
from ethogram_handbook.review.rules.values import equal_values
from ethogram_handbook.source.paths import role_of


def sure_findings(survey: Survey, edits: list[Edit]) -> Iterator[Finding]:
    code = [edit for edit in edits if edit.new.language.is_code and role_of(edit.path) != "test"]
    for proof in (changed_signatures, unfilled_fields, removed_names, undefined_names, unfit_calls):
        for edit in code:
            yield from proof(survey.graph, edit)
    for rule in (
        names_left_in_text,
        renamed_strings,
        renamed_state,
        deleted_paths,
        replaced_constants,
        unused_settings,
        missing_members,
        dropped_members,
        unlisted_classes,
        missing_methods,
        missing_fields,
        equal_values,
    ):
        yield from rule(survey, edits)
