"""One rule for what a sentence does to a value or a condition, such as deny it, scale it or make it a bound.

What no check has read keeps a claim from being `verified`, and a value that stands under it cannot reject the claim.
"""

from collections.abc import Iterable, Iterator

from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.atoms import Atom, signed
from ethogram_handbook.claims.gate.given import Given
from ethogram_handbook.claims.gate.prose import Clause, Sentence
from ethogram_handbook.claims.gate.scene import Scene, Step
from ethogram_handbook.claims.gate.terms import Term, Terms, is_negation, words_of
from ethogram_handbook.model import trees
from ethogram_handbook.model.conditions import normalised
from ethogram_handbook.model.trees import Expression

_ORDERS = frozenset({"<", "<=", ">", ">="})


def unread(sentence: Sentence, term: Term, given: Given) -> str:
    """What is left unchecked when a value of the sentence is found in the code."""
    if word := sentence.qualifier_of(term):
        return f"What '{word}' says of {term}"
    if _is_of_another(sentence, term, given) or _may_be_a_fraction(term, given):
        return f"The value {term}"
    return "" if _speaks_of_a_default(sentence) else changed_elsewhere(given.changed)


def changed_elsewhere(name: str) -> str:
    return f"`{name}` is changed after it is first set. What it then holds" if name else ""


def can_reject(sentence: Sentence, term: Term, rival: Given) -> bool:
    """A bound is wrong only beside a test of another, or where it gives the most that there can be."""
    bound = sentence.bound_on(term)
    if bound and bound.word not in english.CEILINGS and type(rival.whole) is not trees.Compare:
        return False
    return not unread(sentence, term, rival) and not is_member_of_named(sentence, rival)


def is_member_of_named(sentence: Sentence, given: Given) -> bool:
    """A member is not the value of its collection. What is said of the two is for `members.py` to read."""
    return any(term.name.rpartition(".")[2] in given.member_of for term in sentence.terms if term.name)


def _is_of_another(sentence: Sentence, term: Term, given: Given) -> bool:
    """Whether it is plainly said of one name, and this is the value of a constant that has nothing to do with that."""
    earlier = reversed(sentence.terms[: term.at])
    name = next((one for one in earlier if one.word not in english.EQUATING | english.DEFAULTING), term)
    is_said = bool(name.name and given.known.sources) and name.at < term.at - 1 and sentence.after(name).word != "to"
    return is_said and words_of([name]).isdisjoint(given.words | given.beside)


def _may_be_a_fraction(term: Term, given: Given) -> bool:
    """With no unit, 0.25 is seldom 0.25%."""
    is_share = term.unit is not None and term.unit.measure == "share" and given.unit is None
    return is_share and term.number == given.known.number and 0 < (term.number or 0) < 1


def _speaks_of_a_default(sentence: Sentence) -> bool:
    return not english.DEFAULTING.isdisjoint(term.word for term in sentence.terms)


def says_absent(piece: Terms) -> bool:
    denials = (is_negation(t) or t.word in english.ABSENCES or (t.kind == "truth" and not t.value) for t in piece)
    return sum(denials) % 2 == 1


def senses_of_prose(sentence: Sentence, clause: Clause) -> frozenset[str]:
    """The logic of a condition: "not", "or", and the operator of each comparison. A fact for it has to have them."""
    verbs = (term for term in sentence.main if term.word in english.LEAVING and sentence.is_denied(term))
    is_kept = bool(clause.marker.word) and any(verbs)  # with no marker, the clause has that negation in it
    is_turned = clause.is_opposite != is_kept
    pieces, is_choice = clause.pieces
    found = {"or"} if is_choice and not is_turned else set()
    for piece in pieces:
        is_denied = (
            says_absent([t for t in piece if t.word != "other" or sentence.after(t).word == "than"]) != is_turned
        )
        if marker := next((one for one in piece if one.word in english.COMPARING | english.CEILINGS), None):
            sign = ">" if (marker.word in english.ABOVE) != is_denied else "<"
            is_inclusive = marker.word in english.INCLUSIVE | english.CEILINGS or sentence.before(marker).word == "or"
            found.add(sign + "=" * (is_inclusive != is_denied) if any(one.number for one in piece) else f"{sign}?")
        elif is_denied:
            found.add("not")
    return frozenset(found)


def senses_of_guards(scene: Scene, step: Step, guards: Iterable[Expression]) -> frozenset[str]:
    """A guard with no comparison of its own may call one, so it may be worded as any."""
    found = {sense for guard in guards for sense in _senses(scene, step, normalised(guard))}
    found |= set() if found & _ORDERS else _ORDERS
    return frozenset(found | {f"{sign[0]}?" for sign in found & _ORDERS})


def _senses(scene: Scene, step: Step, test: Expression) -> Iterator[str]:
    if type(test) is trees.Binary and test.operator in ("and", "or"):
        yield test.operator
        yield from (sense for one in test.operands for sense in _senses(scene, step, normalised(one)))
    elif type(test) is trees.Compare and test.operator in _ORDERS:
        is_mirrored = scene.constants.value(step.path, test.left, step.operation) is not None
        is_mirrored &= scene.constants.value(step.path, test.right, step.operation) is None
        yield test.operator.translate(str.maketrans("<>", "><")) if is_mirrored else test.operator
    else:
        atom, holds = signed(test)
        yield from ["not"] * (not holds or Atom(atom, step, scene.constants).is_negative)
        yield from ["or"] * (type(atom) is not trees.Name and type(atom) is not trees.Attribute)  # as in `x in (a, b)`
