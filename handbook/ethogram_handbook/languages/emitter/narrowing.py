"""A test of a value's class, or an assignment, says what the value is, for as long as that is known to hold."""

from collections.abc import Iterator
from contextlib import contextmanager

from ethogram_handbook.languages.emitter.core import Emitter
from ethogram_handbook.model.chains import Chain, Op, Root
from ethogram_handbook.model.conditions import normalised
from ethogram_handbook.model.scopes import Marks
from ethogram_handbook.model.trees import Attribute, Binary, Call, Compare, Expression, Name, Unary, last_name


def assume(out: Emitter, test: Expression | None) -> None:
    """Until the block ends."""
    if found := dict(_class_tests(out, test)):
        out.narrowed = out.narrowed | found


@contextmanager
def assuming(out: Emitter, test: Expression | None = None) -> Iterator[None]:
    out.narrowed_outside.append(out.narrowed)
    assume(out, test)
    yield
    out.narrowed = out.narrowed_outside.pop()


def forget(out: Emitter, target: Expression) -> None:
    """What is assigned may be anything again, and so may what is inside it."""
    path = out.chain(target)
    for known in (out.narrowed, *out.narrowed_outside):
        for subject in [one for one in known if one.name == path.name and one.steps[: len(path.steps)] == path.steps]:
            del known[subject]


def reassign(out: Emitter, local: Name, values: list[Chain]) -> None:
    """Until the block ends, a local is what it was given, whatever it was declared to be."""
    if values and (path := out.chain(local)) not in values:  # `pet = pet or Cat()` says no more than its declaration
        given = out.made_up(local.name, local.line, values, Marks(is_reassignment=True))
        out.narrowed = out.narrowed | {path: out.chain(given)}


def receiver(out: Emitter, holder: Expression) -> Expression:
    """The value that a member is taken from, as the class that it was tested for."""
    klass = out.narrowed.get(out.chain(holder))
    return out.typed(out.read(holder), klass) if klass else holder


def _class_tests(out: Emitter, test: Expression | None) -> Iterator[tuple[Chain, Chain]]:
    match normalised(test) if type(test) is Unary else test:
        case Binary("and", operands):
            yield from (found for one in operands for found in _class_tests(out, one))
        case Call(Name("isinstance"), (subject, klass)) | Compare("instanceof", subject, klass):
            # A built-in such as `dict` would say less than a declared type, which also gives the items.
            is_class = isinstance(klass, Name | Attribute) and last_name(klass).lstrip("_")[:1].isupper()
            if is_class and (path := out.chain(subject)).root is Root.NAME:
                yield path, out.chain(klass).then(Op.INSTANCE)
