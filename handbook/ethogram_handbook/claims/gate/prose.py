"""Reads a claim's text into sentences, each with its conditions."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.terms import Term, Terms, is_negation, said, terms_in, words_of

_NEW_CLAUSES = frozenset({"then", "so", "because", "if", "when", "unless"})
_BREAKS = frozenset(",:()—")
_NEAR, _REACH = 3, 5  # terms


@dataclass(frozen=True)
class Clause:
    """A condition: "when C", "unless C" or "only when C"."""

    marker: Term
    terms: Terms
    is_necessary: bool = False

    @property
    def is_opposite(self) -> bool:
        return self.marker.word in english.OPPOSITE_CONDITIONS

    def __str__(self) -> str:
        return ("only " if self.is_necessary else "") + said([self.marker, *self.terms]).strip()

    @property
    def pieces(self) -> tuple[list[Terms], bool]:
        """Its parts, and whether "or" joins them. A list of values is one part."""
        pieces: list[list[Term]] = [[self.marker] if self.marker.word == "without" else []]
        joiners = set()
        for at, term in enumerate(self.terms):
            rest = self.terms[at + 1 :]
            is_list = all(one.is_value or one.word in english.JOINERS for one in rest) or len(rest) < 2
            if term.word in ("and", "or", "but") and words_of(pieces[-1]) and not is_list:
                joiners.add(term.word)
                pieces.append([])
            else:
                pieces[-1].append(term)
        return list(pieces), joiners == {"or"}


@dataclass(frozen=True)
class Sentence:
    terms: Terms

    @cached_property
    def conditions(self) -> list[Clause]:
        found: list[Clause] = []
        for term in self.terms:
            if self._opens_a_condition(term) and not (found and term in found[-1].terms):
                is_necessary = "only" in (self.before(term).word, self.before(term, 2).word)
                found.append(Clause(term, self.clause_after(term), is_necessary))
        return found

    @cached_property
    def main(self) -> list[Term]:
        """What it says happens, without its conditions."""
        aside = {term for clause in self.conditions for term in (clause.marker, *clause.terms)}
        return [term for term in self.terms if term not in aside]

    @cached_property
    def lists(self) -> list[list[Term]]:
        """Each list of quoted values or numbers, such as "`a`, `b` and `c`". One alone is a list too."""
        found: list[list[Term]] = [[]]
        for term in self.terms:
            is_last = bool(found[-1]) and self.before(found[-1][-1]).word in ("and", "or")
            is_closed = term.word == "," and (is_last or self.after(term, 2).word == "is")  # the subject of "is" is one
            if term.is_quoted or (term.kind == "number" and not term.unit and not term.text.isalpha()):
                found[-1].append(term)
            elif term.word not in english.JOINERS or is_closed:
                found.append([])
        return list(filter(None, found))

    def is_main(self, term: Term) -> bool:
        return any(one.at == term.at for one in self.main)

    def governed_by(self, clause: Clause) -> list[Term]:
        """What a condition is the condition of: the words between it and any other."""
        others = [other.marker.at for other in self.conditions if other is not clause]
        low = max((at for at in others if at < clause.marker.at), default=-1)
        high = min((at for at in others if at > clause.marker.at), default=len(self.terms))
        before = [term for term in self.main if low < term.at < clause.marker.at]
        after = [term for term in self.main if clause.marker.at < term.at < high]
        is_trailing = clause.marker.word in ("if", "when", "whenever", "once", "unless") and len(words_of(before)) > 1
        is_cut_in = bool(after) and after[0].word in english.LEAVING | english.RECEIVING
        both = before if is_trailing and not is_cut_in else [*before, *after]
        return [term for term in both if term.word != "without"]

    def before(self, term: Term, steps: int = 1) -> Term:
        return self.terms[term.at - steps] if term.at >= steps else _NOTHING

    def after(self, term: Term, steps: int = 1) -> Term:
        return self.terms[term.at + steps] if term.at + steps < len(self.terms) else _NOTHING

    def lead(self, term: Term) -> Term:
        """The term before one, past any article."""
        earlier = self.before(term)
        return self.before(earlier) if earlier.word in english.ARTICLES else earlier

    def clause_after(self, marker: Term) -> list[Term]:
        """It runs to a break, though not to a comma in a list of values, or to "and" before a verb of its own."""
        found: list[Term] = []
        for term in self.terms[marker.at + 1 :]:
            following = self.after(term)
            in_list = self.before(term).is_value and (following.is_value or self.after(term, 2).is_value)
            is_break = term.word in _BREAKS and not (term.word == "," and in_list and self._is_list(term))
            goes_on = term.word in ("and", "but") and following.word in english.LEAVING | {"otherwise", "then"}
            if found and (is_break or goes_on or term.word in _NEW_CLAUSES or self._is_main_verb(marker, term, found)):
                break
            found.append(term)
        return found

    def around(self, term: Term) -> list[Term]:
        """The part of the sentence that a term stands in, between two breaks."""
        start = max((one.at for one in self.terms[: term.at] if one.word in (",", ":", "—")), default=-1)
        stop = next((one.at for one in self.terms[term.at :] if one.word in (",", ":", "—")), len(self.terms))
        return list(self.terms[start + 1 : stop])

    def is_denied(self, term: Term) -> bool:
        earlier = [one for one in self.around(term) if one.at < term.at and self.is_main(one) == self.is_main(term)]
        return any(is_negation(one) or one.word in ("instead", "rather", "other") for one in earlier[-4:])

    def bound_on(self, term: Term) -> Term | None:
        """The word that makes a number a bound, as in "over 3", "more than a day", "up to 3" and "3 or more"."""
        if term.kind != "number":
            return None
        lead = self.lead(term)
        if lead.word == "than" or (self.before(lead).word, lead.word) == ("up", "to"):
            return self.before(lead)
        words = [lead, *(self.after(term, at + 1) for at in (1, 2) if self.after(term, at).word == "or")]
        return next((one for one in words if one.word in english.COMPARING), None)

    def qualifier_of(self, term: Term) -> Term | None:
        """A word by which the sentence does not say that anything has this value: "not 3", or "half an hour".

        After "`X` is", that is any word which is not known to leave the value as it is.
        """
        while term.kind == self.before(term, 2).kind == "number" and self.before(term).word in ("and", "or"):
            term = self.before(term, 2)  # as in "between 3 and 5"
        earlier = list(takewhile(lambda one: not one.is_value, reversed(self.terms[: term.at][-_REACH:])))
        if scaling := next((one for one in earlier[:_NEAR] if one.word in english.SCALING and term.number), None):
            return scaling
        if not self.is_main(term):
            return None
        earlier = list(takewhile(lambda one: one.kind != "mark", earlier))
        if denial := next((one for one in earlier[:_NEAR] if is_negation(one)), None):
            return denial
        if earlier and earlier[-1].word in english.ABSENCES | {"is", "are"} and self.before(earlier[-1]).name:
            plain = english.COPULAS | english.ARTICLES | english.EXHAUSTIVE | english.VALUE_LEADS
            return next((one for one in earlier if one.word not in plain and not one.word.endswith("ed")), None)
        later = (one for one in self.around(term) if one.at > term.at and term.kind == "number")
        return next((one for one in later if one.word in english.COMPARING and self._is_before_a_name(one)), None)

    def _is_before_a_name(self, term: Term) -> bool:
        return bool(self.after(term, 1 + (self.after(term).word == "than")).name) and self.is_main(term)

    def _is_main_verb(self, marker: Term, term: Term, clause: Terms) -> bool:
        """A condition may stand between a subject and its verb: "a call with no key raises `KeyError`"."""
        if marker.word in ("whose", "with", "without") and term.word in english.LEAVING | english.RECEIVING | {
            "is",
            "are",
        }:
            return any(one.word in ("is", "are") or is_negation(one) for one in (marker, *clause))
        has_verb = any(one.word in english.LEAVING or one.word == "," for one in self.terms[: marker.at])
        is_told = any(one.is_value for one in self.terms[term.at + 1 : term.at + 4])
        is_last = not any(one.word == "," for one in self.terms[term.at :])
        return (
            term.word in english.LEAVING | english.RECEIVING
            and bool(marker.at)
            and is_told
            and is_last
            and not has_verb
        )

    def _is_list(self, comma: Term) -> bool:
        for term in self.terms[comma.at + 1 :]:
            if not (term.is_value or term.word == ","):
                return term.word in ("and", "or") and self.after(term).is_value
        return False

    def _opens_a_condition(self, term: Term) -> bool:
        following = self.after(term).word
        if term.word == "once":  # "it runs once" states none
            return self.after(term, 2) is not _NOTHING and following not in english.NOT_AFTER_ONCE
        if term.word == "without":  # nor does "without asking"
            return not following.endswith("ing")
        if term.word in english.AFTER_ONLY and self.before(term).word == "only":
            return following != "that"
        if term.word == "as" and (self.before(term).word, self.before(term, 2).word) == ("long", "as"):
            return True
        return term.word in english.CONDITIONS or (term.word, following) == ("with", "no")


_NOTHING = Term("mark", "", at=-1)


def sentences(text: str) -> list[Sentence]:
    found: list[list[Term]] = [[]]
    for term in terms_in(text):
        if term.kind == "mark" and term.text in ".!?;":
            found.append([])
        else:
            found[-1].append(term)
    joined: list[list[Term]] = []
    for terms in filter(None, found):  # "It saves first; it tells the user afterwards" is one statement
        if joined and (terms[0].word in english.NEXT or terms[-1].word in english.NEXT):
            joined[-1] += [Term("mark", ","), *terms]
        else:
            joined.append(terms)
    return [Sentence([replace(term, at=at) for at, term in enumerate(terms)]) for terms in joined]
