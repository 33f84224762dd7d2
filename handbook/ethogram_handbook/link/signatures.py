"""Whether a call fits a function's parameters."""

from collections.abc import Iterator, Sequence

from ethogram_core import counted
from ethogram_handbook.languages.lookup import Question, question
from ethogram_handbook.model.facts import Parameter, ParameterKind
from ethogram_handbook.model.uses import Arguments

_PLAIN_CALLS = [Arguments(count) for count in range(6)]


def misfit(parameters: Sequence[Parameter], arguments: Arguments) -> str:
    """What is wrong with the call, or nothing if it may be right."""
    kinds = {parameter.kind for parameter in parameters}
    if ParameterKind.REST_KEYWORDS not in kinds:
        names = {parameter.name for parameter in parameters if not parameter.is_rest}
        for keyword in arguments.keywords:
            if keyword not in names:
                return f"passes `{keyword}`, which is not a parameter"
    if arguments.unpacks:
        return ""
    by_position = [parameter for parameter in parameters if parameter.kind is ParameterKind.POSITIONAL]
    if arguments.positional > len(by_position) and ParameterKind.REST not in kinds:
        return (
            f"passes {counted(arguments.positional, 'positional argument')}, and there is room for {len(by_position)}"
        )
    given = {id(parameter) for parameter in by_position[: arguments.positional]}  # unnamed ones are equal
    for parameter in parameters:
        is_needed = not parameter.is_rest and not parameter.is_optional
        if is_needed and id(parameter) not in given and parameter.name not in arguments.keywords:
            return f"does not pass `{parameter.name}`"
    return ""


def whether_it_fits(member: str, arguments: Arguments) -> Question:
    """Which methods of this name can take a call. Each plain call is a question, and all the others are one."""
    return question("fit", member, str(arguments.positional) if arguments in _PLAIN_CALLS else "")


def changed_fits(member: str, was: Sequence[Parameter] | None, now: Sequence[Parameter] | None) -> Iterator[Question]:
    """None stands for a member that is no function. A new optional parameter changes the answer for few calls."""
    yield question("fit", member)
    for call in _PLAIN_CALLS:
        if can_take(was, call) != can_take(now, call):
            yield whether_it_fits(member, call)


def can_take(parameters: Sequence[Parameter] | None, arguments: Arguments) -> bool:
    return parameters is None or not misfit(parameters, arguments)
