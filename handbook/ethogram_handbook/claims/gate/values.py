"""Checks a number, a string, a truth value or a named value that a claim gives to something."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ethogram_core import counted
from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate import english, units
from ethogram_handbook.claims.gate.comparing import excludes, is_loosely_so, is_same, is_same_kind, is_trivial
from ethogram_handbook.claims.gate.findings import Contradiction, Doubt, Finding, Shown
from ethogram_handbook.claims.gate.given import Given, values_in, values_of_callees
from ethogram_handbook.claims.gate.prose import Sentence
from ethogram_handbook.claims.gate.qualifiers import can_reject, is_member_of_named, unread
from ethogram_handbook.claims.gate.scene import Scene
from ethogram_handbook.claims.gate.terms import Term, topic_of, words_of
from ethogram_handbook.model.words import parts, stems

_NEAR = 3  # terms
_TELLING = 10  # a number from here on is no passing count, and has to be in the code
_FURTHEST_SUBJECT = 7
_UNIT_NAMES = {units.SECONDS: " seconds", units.MILLISECONDS: " milliseconds"}


def shown(term: Term, matches: Sequence[Given], said: str = "") -> Shown:
    best = matches[0]
    proof = Proof(said or str(term), str(best), *best.place, best.subject, best.ground, reading=best.reading)
    return Shown(proof, (term,), tuple(one.effect for one in matches if not one.is_remote or one.origin))


def contradicted(said: str, given: Given) -> Contradiction:
    path, line = given.place
    is_bare = given.known.number and not given.known.is_duration
    unit = _UNIT_NAMES.get(given.unit, "") if given.unit and is_bare else ""
    result = f", from which the code makes {given.result}" if given.is_part else ""
    return Contradiction(f"it says {said}, but {given}{unit} ({path}:{line}){result}")


def fact_of(given: Given) -> str:
    return f"{given.subject} = {given.known}" if given.subject else ""


def _fit(sentence: Sentence, term: Term, given: Given) -> int:
    """How well the words around a term say what the code gives this value to."""
    others = [one for one in sentence.terms if one.at != term.at]
    every, near = words_of(others), words_of(one for one in others if abs(one.at - term.at) <= _NEAR)
    beside = words_of([sentence.after(term), sentence.before(term)])
    is_exact = any(set(stems(name)) == beside & given.words for name in given.names if stems(name))
    own = len(given.words & every) + 2 * len(given.words & near) + 2 * is_exact
    return own + len((given.words | given.beside | given.guard_words) & every)


@dataclass
class Values:
    """`subjects` has, by a claim's own words for a value, the name that it was last shown to be the value of."""

    scene: Scene
    subjects: Mapping[str, str]

    @cached_property
    def given(self) -> list[Given]:
        return values_in(self.scene)

    def named(self, name: str) -> list[Given]:
        """In any spelling, since a config's key is a struct's field. `server.port` prefers those beside `server`."""
        owner, _, last = name.lstrip("-").rpartition(".")
        found = [one for one in self.given if parts(last) and any(parts(own) == parts(last) for own in one.names)]
        return [one for one in found if one.beside.intersection(stems(owner))] or found

    def in_sentence(self, sentence: Sentence, taken: set[Term]) -> Iterator[Finding]:
        for written in sentence.terms:
            if written not in taken and (term := self._as_value(sentence, written)):
                for finding in self._check(sentence, term):
                    yield replace(finding, terms=(written,)) if isinstance(finding, Shown) else finding

    def _as_value(self, sentence: Sentence, term: Term) -> Term | None:
        earlier, following = sentence.before(term), sentence.after(term)
        if term.word in english.SWITCHES and sentence.is_main(term):
            is_default = not english.DEFAULTING.isdisjoint(one.word for one in sentence.terms)
            is_state = earlier.word in english.SWITCHING or (
                is_default and (earlier.word == "to" or following.word == "by")
            )
            is_idiom = term.word == "on" and (following.word in english.ARTICLES or following.is_value)
            switch = replace(term, kind="truth", value=english.SWITCHES[term.word])
            is_meant = is_state and not is_idiom and any(is_same_kind(switch, one) for one in self.given)
            return switch if is_meant else None
        if term.kind == "word":  # "defaults to emacs"
            is_default = earlier.word == "to" and sentence.before(term, 2).word in english.DEFAULTING
            plain = replace(term, kind="string", value=term.text)
            return plain if is_default and any(is_same(plain, one) for one in self.given) else None
        if term.kind == "number" and earlier.is_capitalised and earlier.at:  # "Python 3" is a name
            return term if any(is_same(term, one) for one in self.given) or earlier.text.startswith("http") else None
        if term.kind == "code":
            return term if term.is_quoted and not self.scene.is_own_name(term.name) else None
        # In a condition, a truth value is its polarity.
        return term if term.is_value and (term.kind != "truth" or sentence.is_main(term)) else None

    def _check(self, sentence: Sentence, term: Term) -> Iterator[Finding]:
        subjects = self._subjects(sentence, term)
        matches = [one for one in self.given if is_same(term, one) and (subjects or not one.known.is_name)]
        if term.kind == "code" and not subjects and not self._is_a_string(sentence, term, matches):
            return
        if sentence.is_denied(term) and sentence.is_main(term) and term.kind != "number":
            yield Doubt("value", f"That it is not {term}")
        elif subjects:
            yield from (self._of_subject(sentence, term, subject) for subject in subjects)
        else:
            yield self._as_before(sentence, term, matches) or self._by_words(sentence, term, matches)

    def _shown(self, sentence: Sentence, term: Term, matches: list[Given], said: str = "") -> Shown:
        """The value is there, but the sentence may say something else of it than that."""
        best, caveat = matches[0], unread(sentence, term, matches[0])
        is_a_part = all(one.is_part for one in self.given if is_same(term, one))
        if is_a_part and sentence.lead(term).word not in english.EQUATING:
            caveat = f"The code makes {best.result} from `{best.subject}`, so the value {term}"
        elif other := next(self._disagreeing(sentence, best), None):
            caveat = f"{other} in {other.step.path}, so the value {term}"
        elif sentence.is_main(term) and all(is_member_of_named(sentence, one) for one in matches):
            caveat = f"What it says of {term} and `{best.member_of[0]}`"
        return replace(shown(term, matches, said), caveat=caveat)

    def _disagreeing(self, sentence: Sentence, meant: Given) -> Iterator[Given]:
        """What another cited file has under the same name, or under any name if the sentence speaks of both."""
        is_of_both = any(one.word == "both" for one in sentence.main)
        for path in {span.path for span in self.scene.spans} - {meant.step.path}:
            own = (one for one in self.given if one.step.path == path and not (one.is_remote or one.known.is_name))
            alike = [one for one in own if is_of_both or (one.subject and parts(one.subject) == parts(meant.subject))]
            if not any(is_same(term, one) for one in alike for term in sentence.terms if term.is_value):
                yield from alike

    def _is_a_string(self, sentence: Sentence, term: Term, matches: list[Given]) -> bool:
        """Whether something in backticks is given as a value. A name that is merely there says nothing."""
        following = stems(sentence.after(term).text)
        if any(following and stems(one.subject) == following for one in matches):  # "the `read` scope"
            return True
        is_said = term.at > _NEAR and sentence.after(term).word not in ("tool", "command") and sentence.is_main(term)
        if is_said and any(_fit(sentence, term, one) and not one.is_remote for one in matches):
            return True
        is_led = sentence.lead(term).word in english.VALUE_LEADS and sentence.before(term).word not in ("the", "its")
        if matches or sentence.lead(term).word not in english.EQUATING:
            return is_led and bool(matches)
        last = term.name.rpartition(".")[2]
        is_name = last and (not last.islower() or "_" in last or self.scene.graph.definitions(last))
        return not (is_name or last in self.scene.tokens or any(mark in term.text for mark in "(=<>[{"))

    def _subjects(self, sentence: Sentence, term: Term) -> list[str]:
        """In "`a` and `b` are 2 and 3", each value has its own."""
        row = next((one for one in sentence.lists if len(one) > 1 and term in one and term.kind != "code"), [term])
        names = self._said_of(sentence, row[0])
        return [names[-1 - row.index(term)]] if len(names) == len(row) else self._said_of(sentence, term)

    def _said_of(self, sentence: Sentence, term: Term) -> list[str]:
        """The names that the value is plainly said of: "`a` and `b` default to 3", or "3 tries (`a`)"."""
        for following in sentence.terms[term.at + 1 : term.at + _NEAR + 2]:
            is_aside = following.word == "(" and sentence.after(following, 2).word == ")"
            if is_aside and self._can_have(sentence.after(following), term):
                return [sentence.after(following).text]
            if following.is_value:
                break
        found: list[str] = []
        links: set[str] = set()
        for earlier in reversed(sentence.terms[max(term.at - _FURTHEST_SUBJECT, 0) : term.at]):
            is_linked = not links <= english.JOINERS or (not links and term.kind != "code")
            if is_linked and self._can_have(earlier, term):
                found.append(earlier.name or earlier.text)
            elif earlier.word in (("and", ",") if found else english.COPULAS | english.ARTICLES):
                links |= set() if found else {earlier.word}
            elif found or not (earlier.name and sentence.before(earlier).word in ("of", "on", "in")):
                break
        is_supposed = not links and not any(one.word == "with" for one in sentence.terms[: term.at][-3:])
        is_supposed |= links == {"of"} and sentence.before(term, 3).word in ("a", "an")  # "a `limit` of 0 turns it off"
        is_a_step = "by" in links and links.isdisjoint(english.DEFAULTING)  # "lowers `count` by 1"
        is_apart = not links.isdisjoint({",", "and"}) and "which" not in links
        is_a_step |= sentence.after(term).word == "times" and sentence.after(term, 2).word in english.ARTICLES
        return [] if is_supposed or is_a_step or is_apart else found

    def _can_have(self, name: Term, term: Term) -> bool:
        named = self.named(name.name or name.text) if name.kind == "code" else []
        return any(excludes(term, one) or is_same(term, one) for one in named)

    def _of_subject(self, sentence: Sentence, term: Term, subject: str) -> Finding:
        named = [one for one in self.named(subject) if excludes(term, one) or is_same(term, one)]
        is_default = not english.DEFAULTING.isdisjoint(one.word for one in sentence.around(term))
        named = [one for one in named if one.is_fallback and is_default] or named
        said = f"`{subject}` is {term}"
        if matches := [one for one in named if is_same(term, one)]:
            return self._shown(sentence, term, matches, said)
        # In a condition it is only compared, and what it is given elsewhere does not matter.
        rivals = [one for one in named if sentence.is_main(term) or one.whole or one.known.sources]
        is_chosen = any(sentence.before(term, steps).word in english.CHOOSING for steps in (2, 3))
        rivals = [one for one in rivals if not (is_chosen and one.is_fallback)]  # "setting `mode` to off"
        rivals = [one for one in rivals if can_reject(sentence, term, one)]
        was_exact = said in self.subjects  # then it was not meant loosely
        if not rivals or (not was_exact and is_loosely_so(term, rivals)) or _is_inverted(term, rivals[0]):
            return self._counted(sentence, term) or Doubt("value", f"That {said}", _topic(sentence, term))
        return contradicted(f"that {said}", rivals[0])

    def _as_before(self, sentence: Sentence, term: Term, matches: list[Given]) -> Finding | None:
        if not (subject := self.subjects.get(str(term))):
            return None
        if still := [one for one in matches if subject in (one.subject, *one.targets)]:
            return self._shown(sentence, term, still)
        own = [one for one in self.given if one.subject == subject and is_same_kind(term, one)]
        own = [one for one in own if not (one.member_of or unread(sentence, term, one))]
        return contradicted(str(term), own[0]) if len({str(one.known) for one in own}) == 1 else None

    def _by_words(self, sentence: Sentence, term: Term, matches: list[Given]) -> Finding:
        """With no name to go by, the value meant is the one whose names share most words with the sentence."""

        def fit(given: Given) -> int:
            return _fit(sentence, term, given)

        matches = sorted(matches, key=fit, reverse=True)
        rivals = sorted(self._rivals(sentence, term, matches), key=fit, reverse=True)
        # A string is seldom right by chance, and a truth value or a small count often is.
        margin = {"truth": 1, "number": 0}.get(term.kind, -3)
        is_common = term.kind == "truth" or (
            term.kind == "number" and not term.unit and (term.text.isalpha() or term.value in (0, 1))
        )
        if matches and matches[0].is_remote and not matches[0].whole:
            margin = 1  # a tie goes to the cited lines
        least = max(int(is_common), fit(rivals[0]) + margin if rivals else 0)
        if matches and fit(matches[0]) >= least and not _is_inverted(term, matches[0]):
            return self._shown(sentence, term, matches)
        if not matches and (finding := self._counted(sentence, term)):
            return finding
        is_telling = term.number is not None and (term.unit is not None or term.number >= _TELLING)
        is_meant = bool(rivals) and (is_telling or fit(rivals[0]) > 0 or len({str(one.known) for one in rivals}) == 1)
        if is_meant and not matches and self._can_be_wrong(sentence, term, rivals[0]):
            return contradicted(str(term), rivals[0])
        return Doubt("value", f"The value {term}", _topic(sentence, term))

    def _counted(self, sentence: Sentence, term: Term) -> Shown | None:
        """The number of members of the one collection that is there."""
        held = [one for one in self.given if isinstance(one.known.value, tuple) and not one.is_remote]
        members = held[0].known.value if len({one.place for one in held}) == 1 and not held[0].known.is_open else None
        is_a_count = not term.unit and sentence.lead(term).word not in ("is", "are")
        if not isinstance(members, tuple) or term.number != len(members) or not is_a_count:
            return None
        found = f"`{held[0].subject}` has {counted(len(members), 'member')}"
        proof = Proof(str(term), found, *held[0].place, held[0].subject, reading=held[0].reading)
        return Shown(proof, (term,), caveat=unread(sentence, term, held[0]))

    def _rivals(self, sentence: Sentence, term: Term, matches: list[Given]) -> Iterator[Given]:
        """The other values that it could be about, less those that the sentence gives elsewhere and more aptly."""
        others = [one for one in sentence.terms if one.is_value and one.at != term.at]
        for given in self.given:
            is_own = not given.is_part and (given.origin or not given.is_remote)
            if not is_own or not is_same_kind(term, given) or is_same(term, given):
                continue
            if term.kind != "number" and given.whole and matches and not matches[0].whole:
                continue  # a string that is tested for is no rival of one that is given
            if matches and given.subject == matches[0].subject and given.whole and matches[0].whole:
                continue  # nor is another that the same thing is compared with
            other = next((one for one in others if is_same(one, given)), None)
            if other is None:
                is_named = (
                    given.known.number is not None
                    and not given.known.is_duration
                    and _fit(sentence, term, given) > _NEAR
                )
                yield from [given] if term.kind == "truth" or not is_trivial(given) or is_named else []
            elif matches and is_same_kind(other, matches[0]) and (other.kind, other.unit) == (term.kind, term.unit):
                swapped = _fit(sentence, term, given) + _fit(sentence, other, matches[0])
                yield from [given] if swapped > _fit(sentence, term, matches[0]) + _fit(sentence, other, given) else []

    def _can_be_wrong(self, sentence: Sentence, term: Term, rival: Given) -> bool:
        """Whether nothing else could account for a value that the cited code does not have."""
        words = {one.word for one in sentence.around(term)}
        is_passing = _is_a_count(sentence, term) and _fit(sentence, term, rival) < _NEAR
        if term.kind == "truth" or is_passing or words & english.EXAMPLES or not can_reject(sentence, term, rival):
            return False
        is_reworded = term.kind == "string" and " " in term.text and words_of([term]) & set(stems(str(rival.known)))
        is_meant = is_reworded or (rival.words | rival.beside) & (words_of(sentence.terms) - words_of([term]))
        is_a_message = rival.step.is_exit and " " in str(rival.known.value) and " " not in term.text
        if term.kind != "number" and (is_a_message or not is_meant):
            return False
        least = _fit(sentence, term, rival) if term.kind == "number" else 0
        pool = [one for one in self.given if one.known.number is None or _fit(sentence, term, one) >= least]
        if is_loosely_so(term, pool, is_total=bool(words & english.TOTALS)) or self._is_unread(term):
            return False
        return not any(is_same(term, one) and _fit(sentence, term, one) for one in values_of_callees(self.scene))

    def _is_unread(self, term: Term) -> bool:
        """Whether a number stands in the cited code as a token that gave no value, as in a type or a macro."""
        written = term.text.split()[0]
        is_read = any(written in step.statement for step in self.scene.steps)
        return term.kind == "number" and not is_read and any(written in parts(token) for token in self.scene.tokens)


def _topic(sentence: Sentence, term: Term) -> set[str]:
    """No fact stands for a value that the sentence qualifies."""
    return set() if sentence.qualifier_of(term) else topic_of([term])


def _is_inverted(term: Term, given: Given) -> bool:
    """Whether "on" or "off" is said of a name such as `no_cache`, which could be meant either way."""
    words = {word for name in given.names for word in parts(name)}
    return term.text in english.SWITCHES and not words.isdisjoint(english.NEGATIONS | english.ABSENCES)


def _is_a_count(sentence: Sentence, term: Term) -> bool:
    """The "two" of "two lists" need not be any value of the code."""
    is_measure = term.unit is not None or sentence.after(term).word in english.REPEATS
    return term.kind == "number" and not is_measure and (term.number or 0) < (_TELLING if term.text.isalpha() else 2)
