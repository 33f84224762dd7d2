"""Checks that one step comes before another: every path to the later one has to pass the earlier."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.findings import Contradiction, Doubt, Finding, Shown
from ethogram_handbook.claims.gate.prose import Sentence
from ethogram_handbook.claims.gate.scene import Scene, Step, words_in
from ethogram_handbook.claims.gate.terms import Term, Terms, is_negation, is_shortening, said, words_of
from ethogram_handbook.model import trees
from ethogram_handbook.model.trees import dotted, last_name
from ethogram_handbook.model.words import stems

_SURE = 2  # the score of a word that only one callee has, which is enough for the claim to be rejected on its account


class Event(NamedTuple):
    """The steps that a phrase can mean."""

    steps: list[Step]
    is_sure: bool


def named_event(scene: Scene, name: str) -> Event:
    return Event(scene.calling(name) or scene.writing(name) or scene.mentioning(name), True)


def event_of(scene: Scene, phrase: Terms, other: Terms = ()) -> Event:
    """What its names call, write or read. Without one, the steps that share most of their rarer words with it.

    A word that the `other` phrase has too tells neither apart.
    """
    names = [term.name or term.text for term in phrase if term.kind == "code" and not scene.is_own_name(term.name)]
    for found in (scene.calling, scene.writing, scene.mentioning):
        if steps := next(filter(None, map(found, reversed(names))), None):
            return Event(steps, found != scene.mentioning)  # a name that is only read may be no step at all
    wanted = words_of(term for term in phrase if not scene.is_own_name(term.name)) - words_of(other)
    steps = [step for step in scene.steps if step.operation.how != "parameter"]
    own, every = (_rarities(steps, wanted, words) for words in (_own_words, _words))
    scores = {step: _SURE * own[step] + every[step] / 2 for step in steps}
    best = max(scores.values(), default=0)
    return Event([step for step, score in scores.items() if score == best and score], best >= _SURE)


def _rarities(steps: list[Step], wanted: set[str], words: Callable[[Step], set[str]]) -> dict[Step, float]:
    """A word counts for less the more lines have it."""
    shared = {
        step: {one for one in wanted for word in words(step) if len(word) <= len(one) and is_shortening(one, word)}
        for step in steps
    }
    lines = Counter(word for word, _ in {(word, step.line) for step, found in shared.items() for word in found})
    return {step: sum(1 / lines[word] for word in found) for step, found in shared.items()}


def _own_words(step: Step) -> set[str]:
    """Those of what it calls, or of the attribute that it writes, or of the constant that it takes."""
    operation, value = step.operation, step.operation.value
    if operation.kind == "call" and type(value) is trees.Call:
        return words_in(value.callee)
    constant = last_name(value) if last_name(value)[:1].isupper() else ""
    return set(stems(f"{last_name(operation.target) if operation.kind == 'store' else ''} {constant}"))


def _words(step: Step) -> set[str]:
    return words_in(step.operation.value) | words_in(step.operation.target)


def called(step: Step) -> str:
    value = step.operation.value
    if step.operation.kind == "call" and type(value) is trees.Call:
        return dotted(value.callee) or last_name(value.callee)
    first = next((name for part in trees.walk(value) if (name := dotted(part))), "")
    target = step.operation.target
    key = trees.text_of(target.index) or dotted(target.value) if type(target) is trees.Index else ""
    return dotted(target) or key or first or step.operation.how


def judge_order(text: str, first: Event, second: Event) -> Finding:
    doubt = Doubt("order", f"The order in '{text}'", set(stems(text)))
    pairs = [(one, other) for one in first.steps for other in second.steps if _are_comparable(one, other)]
    if not pairs or not set(first.steps).isdisjoint(second.steps):
        return doubt
    one, other = min(pairs, key=lambda pair: (pair[1].operation.index, pair[0].operation.index))
    earlier = [step.operation for step in first.steps if _are_comparable(step, other)]
    later = [step.operation for step in second.steps if _are_comparable(one, step)]
    if other.body.always_passes(earlier, other.operation):
        found = f"`{called(one)}` (line {one.line}) comes before `{called(other)}`"
        ground = f"{called(one)} under {one.ground} < {called(other)} under {other.ground}"
        early = next(_also_before(one, other), None)
        caveat = f"`{called(other)}` is also called earlier ({early.place}), so '{text}'" if early else ""
        return Shown(Proof(text, found, other.path, other.line, "", ground, reading=str(bool(early))), caveat=caveat)
    is_reversed = max(step.index for step in later) < min(step.index for step in earlier)
    is_forced = one.body.always_passes(later, one.operation) or not one.body.may_precede(one.operation, other.operation)
    if is_reversed and is_forced and one.body.may_precede(other.operation, one.operation):
        true = f"`{called(other)}` ({other.place}) comes before `{called(one)}` ({one.place})"
        if first.is_sure and second.is_sure:
            return Contradiction(f"it says '{text}', but {true}")
        return doubt
    return replace(doubt, said=f"`{called(other)}` can be reached without `{called(one)}` ({one.place}), so '{text}'")


def _also_before(first: Step, second: Step) -> Iterator[Step]:
    """The calls like the second step, cited or not, that can run before the first has."""
    for step in (replace(second, operation=one) for one in second.body.operations[: first.operation.index]):
        is_alike = step.operation.kind == second.operation.kind == "call" and called(step) == called(second)
        if is_alike and _are_comparable(first, step) and first.body.may_precede(step.operation, first.operation):
            yield step


def _are_comparable(one: Step, other: Step) -> bool:
    """What is deferred, or stands in a closure, runs at some other time."""
    operations = (one.operation, other.operation)
    is_direct = all(operation.how not in ("defer", "go", "decorator") for operation in operations)
    return is_direct and one.body is other.body and one.operation.closure is other.operation.closure


def check_order(scene: Scene, sentence: Sentence) -> Iterator[Finding]:
    markers = [term for term in sentence.main if _is_marker(sentence, term)]
    if not markers:
        if ranking := next((term for term in sentence.main if _ranks(sentence, term)), None):
            yield Doubt("order", f"What '{ranking}' says of the order", words_of(sentence.terms))
        return
    if len(markers) > 1 and not words_of(sentence.terms[markers[-1].at + 1 :]):  # "A runs before it, and B after"
        yield Doubt("order", f"The order in '{said(sentence.main)}'", words_of(sentence.main))
        return
    for earlier, later in _pairs(sentence, markers):
        text = f"{said(_trimmed(earlier))}, then {said(_trimmed(later))}"
        if any(map(is_negation, (*earlier[-5:], *later[:1]))):
            yield Doubt("order", f"The order in '{said(sentence.main)}'", words_of(sentence.main))
        else:
            yield judge_order(text, event_of(scene, earlier, later), event_of(scene, later, earlier))


def _trimmed(phrase: Terms) -> Terms:
    kept = [at for at, term in enumerate(phrase) if term.word not in ("and", "only", "first", "that", "of", "by", ",")]
    return phrase[kept[0] : kept[-1] + 1] if kept else phrase


def _ranks(sentence: Sentence, term: Term) -> bool:
    """There is an order in "it checks the key first" and "it first checks the key", and none in "the first key"."""
    if term.word not in ("first", "last"):
        return term.word in english.RANKING
    earlier, following = sentence.before(term), sentence.after(term)
    if term.word == "first" and earlier.word.endswith("est"):  # "newest first"
        return True
    ends_a_clause = following.kind == "mark" or following.word in ("and", "then", "of")
    return (ends_a_clause and earlier.word not in english.ARTICLES) or earlier.word == "it" or earlier.kind == "code"


def _is_marker(sentence: Sentence, term: Term) -> bool:
    following, earlier = sentence.after(term), sentence.before(term)
    if term.word in english.EARLIER | english.LATER:
        is_amount = following.kind == "number" or earlier.kind == "number" or earlier.word in english.ARTICLES
        return not is_amount and (term.word != "ahead" or following.word == "of")
    if term.word == "followed":
        return following.word == "by"
    is_consequence = (
        term.word == "then" and sentence.terms[0].word in english.CONDITIONS and sentence.main[0].at >= term.at - 1
    )
    if term.word in ("later", "next") and following.kind != "mark" and earlier.word not in ("and", ","):
        return False  # "for later calls"
    return term.word in english.NEXT and not is_consequence and earlier.word not in english.ARTICLES


def _until_aside(phrase: Terms) -> list[Term]:
    """Without a consequence, as in "checks it, so that nothing is lost"."""
    return list(takewhile(lambda term: term.word not in ("so", "because", "which"), phrase))


def _pairs(sentence: Sentence, markers: Sequence[Term]) -> Iterator[tuple[Terms, Terms]]:
    """Each two phrases that a marker puts in order, the earlier first."""
    bounds = [-1, *(marker.at for marker in markers), len(sentence.terms)]
    phrases = [[term for term in sentence.main if low < term.at < high] for low, high in pairwise(bounds)]
    for marker, left, right in zip(markers, phrases, phrases[1:], strict=False):
        right = _until_aside(right) if words_of(left) else right
        goes_on = marker.word in english.NEXT or sentence.after(marker).word in ("that", "which", "this")
        if not words_of(left):  # "Before it saves, it checks"
            comma = next((at for at, term in enumerate(right) if term.word == ","), len(right))
            left, right = right[comma + 1 :], right[:comma]
        elif not words_of(right):  # "It saves, and checks afterwards"
            commas = [at for at, term in enumerate(left) if term.word == ","]
            comma = max(commas or [at for at, term in enumerate(left) if term.word == "and"], default=0)
            left, right = left[:comma], left[comma:]
        yield (left, right) if goes_on or marker.word in english.EARLIER else (right, left)
