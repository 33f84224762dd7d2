"""The simple tests that guards are made of, and which of them a piece of a condition means."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from ethogram_handbook.analysis.constants import Constants, Known
from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.scene import Step, words_in
from ethogram_handbook.claims.gate.terms import Term, Terms, is_negation, words_of
from ethogram_handbook.claims.gate.units import are_equal
from ethogram_handbook.model import trees
from ethogram_handbook.model.conditions import negated, normalised
from ethogram_handbook.model.trees import Expression, last_name
from ethogram_handbook.model.words import parts, stem, stems

_DENYING = ("!=", "not in", "is not", "loosely !=", ">=", "<=")
_EQUALS = ("==", "is", "loosely ==", "matches")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
_PREFIXES = ("un", "in", "dis", "non", "non-", "mis")
SURE = 4  # the score of a match on whose account a claim may be rejected
_QUOTED = 10  # the score of a test that a claim quotes as code
_PRESENCE_TESTS = {"is_some": (), "is_ok": (), "is_none": ("no",), "is_empty": ("no",), "isEmpty": ("no",)}
_ERRORS = frozenset({"err", "error"})

Truths = Mapping[Expression, bool]


def signed(test: Expression) -> tuple[Expression, bool]:
    """A test without its negation, and whether it had none."""
    is_negated = isinstance(test, trees.Unary | trees.Compare) and test.operator in ("not", *_DENYING)
    return (negated(test), False) if is_negated else (test, True)


def leaves(condition: Expression) -> Iterator[Expression]:
    condition = normalised(condition)
    if type(condition) is trees.Binary and condition.operator in ("and", "or"):
        yield from (leaf for one in condition.operands for leaf in leaves(one))
    else:
        yield signed(condition)[0]


def evaluated(condition: Expression, truths: Truths) -> bool | None:
    """Its truth, or nothing if these do not decide it."""
    condition = normalised(condition)
    if type(condition) is trees.Binary and condition.operator in ("and", "or"):
        found, deciding = [evaluated(one, truths) for one in condition.operands], condition.operator == "or"
        return deciding if deciding in found else None if None in found else not deciding
    test, holds = signed(condition)
    truth = truths.get(test)
    if truth is None and any(value and _exclude(test, other) for other, value in truths.items()):
        truth = False
    return None if truth is None else truth == holds


def _exclude(one: Expression, other: Expression) -> bool:
    """Whether they compare one thing with two constants."""
    if not (type(one) is trees.Compare and type(other) is trees.Compare):
        return False
    are_constants = type(one.right) is trees.Constant and type(other.right) is trees.Constant
    return one.operator in _EQUALS and other.operator in _EQUALS and one.left == other.left and are_constants


def squeezed(code: str) -> str:
    for old, new in (("'", '"'), ("===", "=="), ("!==", "!="), ("self.", ""), ("this.", ""), ("?.", "."), ("`", "")):
        code = code.replace(old, new)
    return "".join(code.split()).lower()


@dataclass(frozen=True)
class Match:
    atom: "Atom"
    truth: bool  # that the piece says the test has
    score: int


@dataclass(frozen=True, eq=False)
class Atom:
    test: Expression  # without any negation
    step: Step
    constants: Constants

    def spellings(self) -> Iterator[tuple[str, bool]]:
        """The ways in which a fact may write it or its opposite."""
        if type(self.test) is trees.Unary and self.test.operator == "raised":
            caught = self.test.operand
            for name in map(trees.dotted, caught.items if type(caught) is trees.Items else (caught,)):
                yield from ((squeezed(f"{name}{ending}"), True) for ending in ("", " is raised", " is thrown") if name)
        if type(self.test) is trees.Binary and self.test.operator == ":=":
            yield squeezed(last_name(self.test.operands[0])), True
        for form, truth in ((self.test, True), (negated(self.test), False)):
            forms = [form]
            if type(form) is trees.Compare:
                if (known := self._value(form.right)) and not isinstance(known.value, tuple):
                    whole = int(known.number) if known.number and known.number % 1 == 0 else known.value
                    forms.append(trees.Compare(form.operator, form.left, trees.Constant(whole)))
                sides = [one for one in forms if type(one) is trees.Compare and one.operator in _MIRRORED]
                forms += (trees.Compare(_MIRRORED[one.operator], one.right, one.left) for one in sides)
            yield from ((squeezed(self.step.facts.render(one)), truth) for one in forms)

    def match(self, piece: Terms) -> Match | None:
        """What a piece of prose says of this test, if it speaks of it at all."""
        quoted = {squeezed(term.text) for term in piece if term.kind == "code" and not term.name}
        denials = sum(map(is_negation, piece)) + sum(term.kind == "truth" and not term.value for term in piece)
        for text, truth in self.spellings() if quoted else ():
            if text in quoted:
                return Match(self, truth == (denials % 2 == 0), _QUOTED)
        test = self.test
        if type(test) is trees.Compare and test.operator in ("<", ">") and not self._is_empty_test:
            return self._match_bound(test, piece, denials)
        if self._is_failure:
            return self._match_failure(piece, denials)
        score, opposites = self._shared(piece, self._words)
        if not (score := self._score(piece, score)):
            return None
        denials += sum(term.word in english.ABSENCES for term in piece) + opposites + self._denials
        named = (term for term in piece if term.kind == "code" and parts(term.text.rpartition(".")[2]) == self._head)
        denials += sum(map(_is_denial, self._head)) if any(named) else 0  # `no-limit` is said with its own "no"
        return Match(self, denials % 2 == 0, score)

    @property
    def topic(self) -> set[str]:
        """The words and the numbers by which a text may speak of it."""
        known = (self._value(part) for part in trees.walk(self.test))
        numbers = {repr(float(one.number)) for one in known if one and one.number is not None}
        return self._words | numbers | set(stems(" ".join(english.FAILURES)) if self._is_failure else ())

    @property
    def is_negative(self) -> bool:
        """Whether it says by itself that something is missing or has failed."""
        return self._is_failure or self._denials > 0

    @cached_property
    def _subject(self) -> Expression:
        """What is tested for being there, in `x == ""` and `len(x) > 0`."""
        test = self.test
        if type(test) is trees.Unary and test.operator in ("*", "&", "await"):
            return test.operand
        if type(test) is trees.Compare and self._is_empty_test:
            test = test.left
            if type(test) is trees.Call and last_name(test.callee) == "len" and test.arguments:
                return test.arguments[0]
            return test.value if type(test) is trees.Attribute and test.name in ("length", "size") else test
        return test

    @cached_property
    def _is_empty_test(self) -> bool:
        test = self.test
        if type(test) is not trees.Compare or type(test.right) is not trees.Constant:
            return False
        is_size = bool({"len", "length", "size"} & words_in(test.left)) and test.right.value == 0
        return (test.operator in _EQUALS and test.right.value in (None, "")) or (test.operator != "<" and is_size)

    @cached_property
    def _head(self) -> list[str]:
        """The words of the name that says what is tested."""
        subject = self._subject
        if type(subject) is trees.Call and last_name(subject.callee) in _PRESENCE_TESTS:
            return [
                *_PRESENCE_TESTS[last_name(subject.callee)],
                *parts(last_name(getattr(subject.callee, "value", None))),
            ]
        return parts(last_name(subject.callee if type(subject) is trees.Call else subject))

    @cached_property
    def _is_failure(self) -> bool:
        is_raised = type(self.test) is trees.Unary and self.test.operator in ("raised", "failed")
        if type(self.test) is trees.Compare and self.test.operator == "matches":
            return any(last_name(part) == "Err" for part in trees.walk(self.test.right))
        return is_raised or (self._is_empty_test and not _ERRORS.isdisjoint(self._head))

    @cached_property
    def _denials(self) -> int:
        is_absent = self._is_empty_test and type(self.test) is trees.Compare and self.test.operator != ">"
        return is_absent + sum(map(_is_denial, self._head))

    @cached_property
    def _words(self) -> set[str]:
        return self._words_of(self.test)

    def _words_of(self, side: Expression) -> set[str]:
        sources = (source for part in trees.walk(side) for source in self.step.sources(part))
        return words_in(side).union(*map(words_in, sources))

    def _value(self, side: Expression) -> Known | None:
        return self.constants.value(self.step.path, side, self.step.operation)

    def _shared(self, piece: Terms, own: set[str]) -> tuple[int, int]:
        """How many words it has of these, and how many of them as opposites, as "unapproved" has `approved`."""
        words = [word for term in piece if term.kind != "number" for word in parts(term.text)]
        bare = {stem(word.removeprefix(p)) for word in words for p in _PREFIXES if stem(word) not in own} & own
        undone = {stem(word.removeprefix(p)) for word in self._head for p in _PREFIXES if word.startswith(p)}
        opposites = len(bare - {stem(w) for w in words if w in english.ABSENCES}) + len(undone & words_of(piece) - own)
        return len(words_of(piece) & own) + opposites, opposites

    def _score(self, piece: Terms, shared: int) -> int:
        """A noun in common is not enough: "the token has expired" does not say `token.valid`."""
        test, words = self.test, {term.word for term in piece}
        if type(test) is trees.Compare and not self._is_empty_test:
            members = self._value(test.right)
            listed = (members.value if isinstance(members.value, tuple) else (members,)) if members else ()
            stated = sum(any(_states(term, member) for member in listed) for term in piece)
            stated += bool(last_name(test.right)[:1].isupper() and set(stems(last_name(test.right))) & words_of(piece))
            verbs = english.CONTAINING if test.operator == "in" else english.EQUALLING - {"is"}
            is_linked = bool(words & verbs) and (test.operator == "in" or not listed)
            return shared + SURE * stated if stated or is_linked else 0
        head = {stem(word) for word in self._head} & set(stems(" ".join(self._head)))
        of_head, _ = self._shared(piece, head)
        is_plain = self._is_empty_test or type(self._subject) is not trees.Call
        rest = words_of(piece) - self._words - {stem(word) for word in english.PRESENCES | english.ABSENCES}
        says_presence = any(word in english.PRESENCES | english.ABSENCES | english.NEGATIONS for word in words - {"is"})
        says_presence = says_presence or any(term.kind == "truth" for term in piece)
        if of_head and 2 * of_head >= len(head) and (says_presence or not is_plain or len(rest) < 3):
            return shared + (SURE if of_head == len(head) and len(rest) < 3 else 0)
        is_lookup = self._is_empty_test or (is_plain and len(self._head) == 1 and type(self._subject) is trees.Name)
        return min(shared, SURE - 1) if is_lookup and says_presence else 0

    def _match_failure(self, piece: Terms, denials: int) -> Match | None:
        """A handler, or `err != nil`. "Cannot be read" says that there is an error, and denies nothing."""
        says_so = any(term.word in english.FAILURES for term in piece)
        own = len(words_of(piece) & words_in(self.test) - {"error", "except"})
        if not (says_so or own) or (denials and not says_so):
            return None
        return Match(self, not self._denials, min(1 + len(words_of(piece) & self._words) + own, SURE - 1))

    def _match_bound(self, test: trees.Compare, piece: Terms, denials: int) -> Match | None:
        """`a > b`, or with its negation `a <= b`. Which side is the bound is told by what follows "more than"."""
        marker = next((term for term in piece if term.word in english.ABOVE | english.BELOW), None)
        if marker is None:
            return None

        def shared(side: Expression, terms: Terms) -> int:
            known = self._value(side)
            return len(words_of(terms) & self._words_of(side)) + 3 * any(known and _states(t, known) for t in terms)

        before, after = [t for t in piece if t.at < marker.at], [t for t in piece if t.at > marker.at]
        straight = shared(test.left, before) + shared(test.right, after)
        crossed = shared(test.right, before) + shared(test.left, after)
        if self._value(test.right) and shared(test.right, piece):  # "the limit is exceeded" names the bound first
            straight, crossed = shared(test.left, piece) + shared(test.right, piece), 0
        if straight == crossed:
            return None
        is_above = (marker.word in english.ABOVE) == (denials % 2 == 0)
        truth = (is_above == (straight > crossed)) == (test.operator == ">")
        words = {term.word for term in piece}
        is_inclusive = bool(words & english.INCLUSIVE) or {"or", marker.word} <= words
        # The test is strict, so "at least" can only be its opposite.
        return Match(self, truth, max(straight, crossed)) if (is_inclusive == (denials % 2 == 1)) == truth else None


def _is_denial(word: str) -> bool:
    return word in english.NEGATIONS or word in english.ABSENCES


def _states(term: Term, known: Known) -> bool:
    if term.number is not None and known.number is not None:
        return are_equal(term.number, term.unit, known.number, None) or term.number == known.number
    return isinstance(known.value, str) and bool(known.value) and known.value.lower() == term.text.lower()
