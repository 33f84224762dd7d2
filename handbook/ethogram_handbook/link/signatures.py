"""Whether a call fits a function's parameters."""

from collections.abc import Sequence

from ethogram_core import counted
from ethogram_handbook.model.facts import Parameter, ParameterKind
from ethogram_handbook.model.uses import Arguments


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
