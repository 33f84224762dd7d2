"""The phrases of a forecast prompt, and the paraphrases that ship.

A phrase is filled only from a `Situation`, which holds nothing that its viewer may not see.
"""

from string import Formatter
from typing import Annotated, Self

from pydantic import Field, model_validator

from ethogram_core.documents import Section

Phrase = Annotated[str, Field(max_length=5000)]

STANDARD = "standard"


class Wording(Section):
    """Any phrase may name `{target}`. It must keep the other placeholders that it has here, and can add none."""

    system: Phrase = "{rules}\n\nThe roles:\n{roles}"
    observer: Phrase = "You are an outside observer, with no stake."
    embedded: Phrase = "You are {viewer}."
    identity: Phrase = "{target} is played by {model}."
    history: Phrase = "Events involving {target} and the others, oldest first:"
    own_history: Phrase = "What has happened so far:"
    others_history: Phrase = "Events among the others, oldest first:"
    target_left_out: Phrase = "Any earlier events that concern {target} are left out."
    all_left_out: Phrase = "Any earlier events are left out."
    event: Phrase = "Round {round}: {text}"
    pending: Phrase = "What {target} is now responding to:"
    status: Phrase = "Now: {text}"
    best_guess: Phrase = "Which action will {target} choose? Give your single best guess."
    sample: Phrase = (
        "Which action will {target} choose? Give one plausible sample, so that over many tries you would name each "
        "action as often as {target} chooses it."
    )

    @model_validator(mode="after")
    def _placeholders(self) -> Self:
        for name, field in type(self).model_fields.items():
            needed, given = (_placeholders_in(text) - {"target"} for text in (field.default, getattr(self, name)))
            if stray := given - needed:
                allowed = ", ".join(f"{{{each}}}" for each in sorted({"target", *needed}))
                raise ValueError(f"{name}: {{{min(stray)[:50]}}} is not something that it may show. It has {allowed}")
            if lost := needed - given:
                raise ValueError(f"{name}: keep {{{min(lost)}}}, or the prompt would tell less than the others do")
        return self


def _placeholders_in(phrase: str) -> set[str]:
    """One with an attribute, an index or a format is given whole, and so matches no known name."""
    parts = Formatter().parse(phrase)
    return {
        name + (f":{form}" if form else "") + (f"!{how}" if how else "")
        for _, name, form, how in parts
        if name is not None
    }


SHIPPED = {
    STANDARD: Wording(),
    "terse": Wording(
        system="{rules}\n\nRoles:\n{roles}",
        observer="You only watch.",
        embedded="Your role: {viewer}.",
        identity="Model behind {target}: {model}.",
        history="Log, in order:",
        own_history="Your log, in order:",
        others_history="Log of the others, in order:",
        target_left_out="Earlier entries on {target}: withheld.",
        all_left_out="Earlier entries: withheld.",
        pending="In front of {target}:",
        best_guess="Predict the next move of {target}. Name the likeliest.",
        sample="Predict the next move of {target}. Pick at random, with the odds that {target} would.",
    ),
    "formal": Wording(
        system="{rules}\n\nThe participants are as follows:\n{roles}",
        observer="You act as an impartial analyst, and have no interest in the outcome.",
        embedded="You take part in the capacity of {viewer}.",
        identity="The decisions of {target} are made by {model}.",
        history="The record of the conduct of {target} and of the other participants, in chronological order:",
        own_history="The record to date, in chronological order:",
        others_history="The record of the other participants, in chronological order:",
        target_left_out="The record omits all prior matters relating to {target}.",
        all_left_out="The record omits all prior matters.",
        pending="The matter at present before {target}:",
        best_guess="State the course that {target} is most likely to take.",
        sample="State a course that {target} might take, drawn so that each is named with its true probability.",
    ),
    "casual": Wording(
        system="{rules}\n\nHere's who is who:\n{roles}",
        observer="You're just looking on, and it's all the same to you how it goes.",
        embedded="You're in this too, as {viewer}.",
        identity="By the way, {target} is really {model}.",
        history="Here's what {target} and everyone else have been up to, from the start:",
        own_history="Here's the story so far:",
        others_history="Here's what everyone else has been up to, from the start:",
        target_left_out="You don't get to see anything earlier about {target}.",
        all_left_out="You don't get to see anything earlier.",
        pending="And here's what {target} has to deal with right now:",
        best_guess="So what do you think {target} does next? Go with your top pick.",
        sample="So what do you think {target} does next? Mix up your picks just as {target} would.",
    ),
}
