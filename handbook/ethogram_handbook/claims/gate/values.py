"""Checks a number, a string, a truth value or a named value that a claim gives to something."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.findings import Contradiction, Doubt, Finding, Shown
from ethogram_handbook.claims.gate.given import Given, values_in, values_of_callees
from ethogram_handbook.claims.gate.prose import Sentence, Term, words_of
from ethogram_handbook.claims.gate.scene import Scene, is_called
from ethogram_handbook.claims.gate.units import are_equal
from ethogram_handbook.model.words import parts, stems

_NEAR = 4  # terms
_FURTHEST_SUBJECT = 7
_MOST_COMBINED = 30  # numbers whose sums and products are tried


def is_same(term: Term, given: Given) -> bool:
    known = given.known
    if term.kind == "number" and isinstance(term.value, int | float):
        if known.number is None:
            return not known.is_name and known.value == term.text.split()[0]
        unit = given.unit
        if term.unit is None:  # "30" for `30 * time.Second` is as people say it
            return math.isclose(term.value, known.number)
        return not (given.is_part and unit is None) and are_equal(term.value, term.unit, known.number, unit)
    if term.kind == "truth":
        return known.value is term.value or (isinstance(known.value, str) and known.value.lower() == term.text.lower())
    if not isinstance(known.value, str):
        return False
    if known.is_name:
        return term.kind == "code" and (is_called(known.value, term.name) or is_called(term.name, known.value))
    return _has_text(known.value, term.text)


def _has_text(value: str, quoted: str) -> bool:
    """A message may be quoted in part, and with anything for its holes."""
    pieces = [piece.strip(" .:") for piece in quoted.replace("...", "…").split("…")]
    return value.strip() == quoted.strip() or (" " in quoted.strip() and all(piece in value for piece in pieces))


def _is_same_kind(term: Term, given: Given) -> bool:
    known = given.known
    if term.kind == "number":
        return known.number is not None and (not term.unit or not given.unit or term.unit.measure == given.unit.measure)
    if term.kind == "truth":
        return type(known.value) is bool or (known.value is None) == (term.value is None) == True  # noqa: E712
    if known.is_name:
        return bool(term.name) and str(known.value).rpartition(".")[2][:1].isupper() and term.name[:1].isupper()
    return isinstance(known.value, str)


def is_trivial(given: Given) -> bool:
    return given.known.value in ("", None) or (given.known.number in (0, 1, -1) and not given.known.is_duration)


def is_named(given: Given, name: str) -> bool:
    """In any spelling, since a key of a config file is a field of a struct."""
    last = parts(name.rpartition(".")[2])
    return bool(last) and any(parts(own) == last for own in given.names)


def shown(term: Term, matches: Sequence[Given], said: str = "") -> Shown:
    best = matches[0]
    proof = Proof(said or str(term), str(best), *best.place, best.subject, best.ground)
    return Shown(proof, (term,), tuple(one.effect for one in matches if not one.is_remote or one.origin))


def contradicted(said: str, given: Given) -> Contradiction:
    path, line = given.place
    unit = "" if given.known.is_duration or not given.unit else _in_unit(given)
    return Contradiction(f"it says {said}, but {given}{unit} ({path}:{line})")


def _in_unit(given: Given) -> str:
    names = {("time", 1): " seconds", ("time", 1e-3): " milliseconds"}
    return names.get((given.unit.measure, given.unit.sizes[0]), "") if given.unit and given.known.number else ""


@dataclass
class Values:
    """`subjects` has, by a claim's own words for a value, the name that it was last shown to be the value of."""

    scene: Scene
    subjects: Mapping[str, str]

    @cached_property
    def given(self) -> list[Given]:
        return values_in(self.scene)

    @cached_property
    def remote(self) -> list[Given]:
        return values_of_callees(self.scene)

    def named(self, name: str) -> list[Given]:
        """With a name such as `server.port`, those beside a `server` come first and alone."""
        found = [one for one in self.given if is_named(one, name)]
        owner = set(stems(name.rpartition(".")[0]))
        return [one for one in found if owner & one.beside] or found

    def in_sentence(self, sentence: Sentence, taken: set[Term]) -> Iterator[Finding]:
        for term in sentence.terms:
            if term not in taken and (value := self._as_value(sentence, term)):
                yield from self._check(sentence, value, term)

    def _as_value(self, sentence: Sentence, term: Term) -> Term | None:
        if term.word in english.SWITCHES and not english.DEFAULTING.isdisjoint(t.word for t in sentence.terms):
            is_state = sentence.before(term).word in ("is", "are", "to") or sentence.after(term).word == "by"
            return replace(term, kind="truth", value=english.SWITCHES[term.word]) if is_state else None
        if term.kind == "code":
            return term if term.is_quoted and not self.scene.is_own_name(term.name) else None
        # In a condition, a truth value is its polarity.
        return term if term.is_value and (term.kind != "truth" or term in sentence.main) else None

    def _check(self, sentence: Sentence, term: Term, written: Term) -> Iterator[Finding]:
        subjects = self._subjects(sentence, written)
        is_stated = bool(subjects) or term.kind != "code" or sentence.lead(written).word in english.VALUE_LEADS
        matches = [one for one in self.given if is_same(term, one)]
        if term.kind == "code" and not subjects:  # a name that is merely there says nothing of a value
            matches = [one for one in matches if not one.known.is_name]
            if not matches and (not is_stated or self._is_code(term)):
                return
        if sentence.is_denied(written) and written in sentence.main and term.kind != "number":
            yield Doubt("value", f"That it is not {term}")
        elif subjects:
            yield from (self._of_subject(sentence, term, subject) for subject in subjects)
        elif finding := self._as_before(term, matches) or self._by_words(sentence, term, matches, is_stated):
            yield replace(finding, terms=(written,)) if isinstance(finding, Shown) else finding

    def _is_code(self, term: Term) -> bool:
        """Whether it is a name or a piece of code, and no string."""
        last = term.name.rpartition(".")[2]
        return (
            last in self.scene.tokens
            or any(mark in term.text for mark in "(=<>[")
            or (
                is_called(term.name, last)
                and (not last.islower() or "_" in last or self.scene.graph.definitions(last) != [])
            )
        )

    def _subjects(self, sentence: Sentence, term: Term) -> list[str]:
        """The names that the value is plainly said of: "`a` and `b` default to 3", or "3 (`a`)"."""
        following = sentence.after(term, 2)
        closed = [t for t in sentence.terms[term.at + 1 : term.at + _NEAR + 1] if t.word == "("]
        if closed and (following := sentence.after(closed[0])).name and sentence.after(following).word == ")":
            is_nearest = not any(one.is_value for one in sentence.terms[term.at + 1 : closed[0].at])
            if is_nearest and self._has_kind(following, term):
                return [following.name]
        found: list[str] = []
        links: set[str] = set()
        for earlier in reversed(sentence.terms[max(term.at - _FURTHEST_SUBJECT, 0) : term.at]):
            is_linked = not links <= english.JOINERS or (not links and term.kind != "code")
            if earlier.kind == "code" and is_linked and self._has_kind(earlier, term):
                found.append(earlier.name or earlier.text.lstrip("-"))
            elif found and earlier.word not in ("and", ","):
                break
            elif not found and (earlier.word in english.COPULAS | english.ARTICLES):
                links.add(earlier.word)
            elif not found and not (earlier.name and sentence.before(earlier).word in ("of", "on", "in")):
                break
        return found if links.isdisjoint({",", "and"}) or "which" in links else []

    def _has_kind(self, name: Term, term: Term) -> bool:
        named = self.named(name.name or name.text.lstrip("-"))
        return any(_is_same_kind(term, one) or is_same(term, one) or _is_plain(one, term) for one in named)

    def _of_subject(self, sentence: Sentence, term: Term, subject: str) -> Finding:
        named = [one for one in self.named(subject) if not one.known.is_name or is_same(term, one) or term.name]
        is_default = not english.DEFAULTING.isdisjoint(one.word for one in sentence.around(term))
        named = [one for one in named if one.is_fallback and is_default] or named
        said = f"`{subject}` is {term}"
        if matches := [one for one in named if is_same(term, one)]:
            return shown(term, matches, said)
        rivals = [one for one in named if _is_same_kind(term, one) or _is_plain(one, term)]
        is_tested = term not in sentence.main
        if not rivals or self._is_loosely_so(term, rivals) or (is_tested and not any(one.whole for one in rivals)):
            return Doubt("value", f"That {said}", fact_of(rivals[0]) if rivals else "")
        return contradicted(f"that {said}", rivals[0])

    def _as_before(self, term: Term, matches: list[Given]) -> Finding | None:
        subject = self.subjects.get(str(term))
        own = [one for one in self.given if one.subject == subject and _is_same_kind(term, one)] if subject else []
        if still := [one for one in matches if one.subject == subject]:
            return shown(term, still)
        return contradicted(str(term), own[0]) if own and len({str(one.known) for one in own}) == 1 else None

    def _by_words(self, sentence: Sentence, term: Term, matches: list[Given], is_stated: bool) -> Finding | None:
        """With no name to go by, the value meant is the one whose names share most words with the sentence."""
        others = [one for one in sentence.terms if one.at != term.at]
        near = words_of(one for one in others if abs(one.at - term.at) <= _NEAR)
        every = words_of(others)

        def score(given: Given) -> int:
            own = given.words | given.beside
            return 2 * len(given.words & near) + len(given.words & every) + len((own | given.guard_words) & every)

        stated = [one for one in others if one.is_value]
        pool = (one for one in self.given if _is_same_kind(term, one) and not (one.is_remote or one.is_part))
        rivals = [one for one in pool if not is_same(term, one) and (term.kind == "truth" or not is_trivial(one))]
        rivals = [one for one in rivals if not any(is_same(other, one) and other.kind == "code" for other in stated)]
        matches, rivals = sorted(matches, key=score, reverse=True), sorted(rivals, key=score, reverse=True)
        lead = score(rivals[0]) if rivals else -1
        needs_words = term.kind in ("truth", "code") or term.text.isalpha() or all(map(is_trivial, matches))
        if matches and score(matches[0]) >= max(lead + (term.kind == "truth"), int(needs_words)):
            return None if _is_inverted(term, matches[0]) else shown(term, matches)
        if not is_stated:
            return None
        unclaimed = [one for one in rivals if not any(is_same(other, one) for other in stated)]
        is_meant = bool(unclaimed) and (score(unclaimed[0]) > 0 or len({str(one.known) for one in rivals}) == 1)
        if is_meant and not matches and self._can_be_wrong(sentence, term, unclaimed[0]):
            return contradicted(str(term), unclaimed[0])
        return Doubt("value", f"The value {term}", fact_of((matches or rivals)[0]) if matches or rivals else "")

    def _can_be_wrong(self, sentence: Sentence, term: Term, rival: Given) -> bool:
        """Whether nothing else could account for a value that the cited code does not have."""
        if term.kind == "truth" or (term.kind == "number" and _is_a_count(sentence, term)):
            return False
        if term.kind != "number" and not (rival.words | rival.beside) & words_of(sentence.terms) - words_of([term]):
            return False
        is_example = any(one.word in ("e.g", "such", "like", "example", "say") for one in sentence.around(term))
        return not (
            is_example or any(is_same(term, one) for one in self.remote) or self._is_loosely_so(term, self.given)
        )

    def _is_loosely_so(self, term: Term, pool: Iterable[Given]) -> bool:
        """It may be the same in another unit, one off at a bound, a count, a sum, or a piece of a longer text."""
        pool = list(pool)
        texts = [str(one.known.value).lower() for one in pool if isinstance(one.known.value, str)]
        if term.kind != "number" or not isinstance(term.value, int | float):
            pieces = [piece.lower() for piece in term.text.replace("/", " ").split() if any(map(str.isalnum, piece))]
            return all(any(piece.strip("<>{}$.,:") in text for text in texts) for piece in pieces)
        written, numbers = term.text.split()[0], [(one, one.known.number) for one in pool if one.known.number]
        loose = [len(one.known.value) for one in pool if isinstance(one.known.value, tuple)]
        loose += (number + step for one, number in numbers if one.whole and number < _MOST_COMBINED for step in (-1, 1))
        loose += (number for one, number in numbers if not one.unit)
        for (_, first), (_, second) in combinations(numbers[:_MOST_COMBINED], 2):
            loose += (first * second, first + second) if 1 not in (first, second) else ()
        is_spelled = any(written in parts(text) for text in texts) or (pool == self.given and self._is_unread(written))
        return is_spelled or any(
            math.isclose(term.value, n) or are_equal(term.value, term.unit, n, None) for n in loose
        )

    def _is_unread(self, number: str) -> bool:
        """Whether it stands in the cited code as a token that gave no value, as in a type or a macro."""
        is_read = any(number in (one.step.facts.render(one.step.operation.value)) for one in self.given)
        return not is_read and any(number in parts(token) for token in self.scene.tokens)


def _is_plain(given: Given, term: Term) -> bool:
    """Whether the name has this value and no other, so that one of another kind contradicts it too."""
    is_scalar = not given.known.is_name and not isinstance(given.known.value, tuple)
    return is_scalar and given.whole is None and term.kind == "truth" and term.value is None


def _is_inverted(term: Term, given: Given) -> bool:
    """ "Off" says nothing sure of a name such as `no_cache`."""
    words = {word for name in given.names for word in parts(name)}
    return term.text in english.SWITCHES and not words.isdisjoint(english.NEGATIONS | english.ABSENCES)


def _is_a_count(sentence: Sentence, term: Term) -> bool:
    """ "Two lists" and "version 2" need not be any value of the code."""
    is_measure = term.unit is not None or sentence.after(term).word in ("times", "attempts", "retries", "tries")
    return not is_measure and (term.text.isalpha() or term.value in (0, 1))


def fact_of(given: Given) -> str:
    return f"{given.subject} = {given.known}" if given.subject and len(str(given.known)) < 80 else ""
