"""Checks what a claim says a list, a set, a table or an enumeration holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ethogram_handbook.analysis.constants import Known
from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate import english
from ethogram_handbook.claims.gate.comparing import is_same
from ethogram_handbook.claims.gate.findings import Contradiction, Doubt, Finding, Shown
from ethogram_handbook.claims.gate.prose import Sentence
from ethogram_handbook.claims.gate.qualifiers import changed_elsewhere
from ethogram_handbook.claims.gate.scene import Scene, is_called
from ethogram_handbook.claims.gate.terms import Term, said, topic_of
from ethogram_handbook.claims.gate.values import Values
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model import trees
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.words import listing, parts

_LINKS = english.COPULAS | english.ARTICLES | english.HOLDING | english.EXHAUSTIVE | {"", ")", "—", "have", "namely"}


class Collection:
    def __init__(self, names: Sequence[str], known: Known, path: str, line: int, changed: str = "") -> None:
        self.names, self.path, self.line, self.is_open = names, path, line, known.is_open or bool(changed)
        self.changed = changed  # as for a `Given`
        self.members = known.value if isinstance(known.value, tuple) else ()

    @property
    def is_literal(self) -> bool:
        """Whether each member stands once, as it does not in an enumeration, which has both names and values."""
        return len({member.is_name for member in self.members}) == 1

    def has(self, term: Term) -> bool:
        return any(_is_member(term, member) for member in self.members)

    def is_named(self, name: str) -> bool:
        return any(parts(own) == parts(name.rpartition(".")[2]) for own in self.names if own)

    def __str__(self) -> str:
        return f"`{self.names[0]}`" if self.names and self.names[0] else "the list"


def _is_member(term: Term, member: Known) -> bool:
    """People write a command with its slash, and a flag with its dashes."""
    if isinstance(member.value, tuple):  # a row of a table
        return any(_is_member(term, cell) for cell in member.value)
    if term.kind == "number" and member.number is not None:
        return member.number == term.value
    if any(source.name == term.name.rpartition(".")[2] for source in member.sources):
        return True
    if member.is_name and is_called(str(member.value), term.name):
        return True
    spelled = str(member.value).rpartition(".")[2] if member.is_name else str(member.value)
    is_prose = (term.kind == "word" or member.is_name) and parts(spelled) == parts(term.text)
    return is_prose or spelled.casefold().strip("/- ") == term.text.casefold().strip("/- ")


def collections_in(values: Values) -> list[Collection]:
    held = (one for one in values.given if isinstance(one.known.value, tuple))
    found = [Collection(one.names, one.known, *one.place, one.changed) for one in held]
    for span in values.scene.spans:
        facts = values.scene.graph.files[span.path].facts
        for one in (one for one in facts.enumerations if span.meets(one.start, one.end)):
            if one.kind not in ("list", "keys"):
                spelled = (
                    Known(text, is_name=not m.is_text) for m in one.members for text in (m.name, m.value) if text
                )
                known = Known(tuple(spelled), is_open=one.kind == "cases")
                found.append(Collection((one.name, facts.symbols[one.owner].short), known, span.path, one.start))
        found += _fields_in(facts, span)
    return [*found, *_arguments_in(values.scene)]


def _fields_in(facts: FileFacts, span: Span) -> Iterator[Collection]:
    """The fields of each class that is cited from its first line."""
    for owner in (one for one in facts.symbols if one.kind == "class" and span.start <= one.start <= span.end):
        fields = (one.short for one in facts.symbols if one.parent == owner.name and one.kind == "variable")
        yield Collection(
            (owner.short,), Known(tuple(Known(name, is_name=True) for name in fields)), span.path, owner.start
        )


def _arguments_in(scene: Scene) -> Iterator[Collection]:
    """Those of a call that takes nothing but a list of strings."""
    for step in scene.steps:
        if step.operation.kind == "call" and type(call := step.operation.value) is trees.Call:
            texts = [trees.text_of(one) for one in call.arguments]
            if len(texts) > 2 and all(texts):
                yield Collection((trees.last_name(call.callee),), Known(tuple(map(Known, texts))), step.path, step.line)


def check_members(values: Values, sentence: Sentence) -> Iterator[Finding]:
    runs = list(_runs(sentence))
    collections = collections_in(values) if runs else []
    names = [term for term in sentence.terms if term.name and any(one.is_named(term.name) for one in collections)]
    for run in ([term for term in run if term not in names] for run in runs):
        subject = min(names, key=lambda name: abs(name.at - run[0].at)) if names and run else None
        pool = [one for one in collections if subject is None or one.is_named(subject.name)]
        best = max(pool, key=lambda one: sum(map(one.has, run)), default=None)
        if best is None or not run:
            continue
        held = sum(map(best.has, run))
        says_holds = any(one.word in english.HOLDING - {"in"} for one in sentence.terms[: run[0].at][-5:])
        is_plain = subject is not None and _links(sentence, subject, run)
        if is_plain or (held and 2 * held >= len(run) and (len(run) > 1 or says_holds)):
            is_denied = sentence.is_denied(run[0]) or (subject is not None and sentence.is_denied(subject))
            is_excepted = sentence.before(run[0], 2).word == "other"  # "anything other than these" names the members
            is_denied = is_denied and sentence.is_main(run[0]) and not is_excepted
            finding = judge_members(values, best, run, is_denied=is_denied, is_plain=is_plain)
            if isinstance(finding, Shown) and not is_denied:
                finding = _as_listed(sentence, subject, run, best, finding)
            yield finding


def _as_listed(sentence: Sentence, subject: Term | None, run: list[Term], held: Collection, found: Shown) -> Finding:
    """These are members. The sentence may also say that there are no others, or something else of them altogether."""
    lead = sentence.lead(run[0])
    is_closed = lead.word in english.EXHAUSTIVE
    others = [member for member in held.members if not any(_is_member(term, member) for term in run)]
    links = {term.word for term in _between(sentence, subject, run)} if subject else set()
    if is_closed and others and subject and _links(sentence, subject, run) and held.is_literal:
        return Contradiction(
            f"it says that {held} has {lead} {listing(map(str, run))}, "
            f"but it also has {listing(map(str, others))} ({held.path}:{held.line})"
        )
    if (is_closed or lead.word in ("is", "are")) and (held.is_open or (others and held.is_literal)):
        found = replace(found, caveat=f"That {held} has nothing else")
    elif sentence.is_main(run[0]) and not links <= _LINKS:
        found = replace(found, caveat=f"What it says of {held} and {listing(map(str, run))}")
    if is_closed or english.HOLDING.isdisjoint(term.word for term in sentence.terms):
        found = replace(found, proof=replace(found.proof, reading=f"{found.proof.reading} {len(others)} others"))
    return replace(found, terms=(*found.terms, lead)) if is_closed else found


def _between(sentence: Sentence, subject: Term, run: list[Term]) -> Sequence[Term]:
    start, stop = (subject.at, run[0].at) if subject.at < run[0].at else (run[-1].at, subject.at)
    return sentence.terms[start + 1 : stop]


def _links(sentence: Sentence, subject: Term, run: list[Term]) -> bool:
    """Whether the words between them say that the one holds the others."""
    between = _between(sentence, subject, run)
    is_stated = sentence.is_main(run[0]) and sentence.is_main(subject) and not any(term.is_value for term in between)
    verbs = english.HOLDING - {"also", "one"} - ({"in"} if subject.at < run[0].at else set())
    if [term.word for term in between if term.word not in english.EXHAUSTIVE] == ["has"] and subject.at < run[0].at:
        return is_stated and run[0].kind != "code"
    is_all = len(run) > 1 or sentence.lead(run[0]).word in english.EXHAUSTIVE
    is_are = is_all and subject.at < run[0].at and any(term.word in ("is", "are") for term in between)
    if "in" in verbs and subject.at > run[0].at and any(term.word in english.SWITCHES for term in between):
        return False
    return is_stated and len(between) < 6 and (is_are or any(term.word in verbs for term in between))


def judge_members(values: Values, held: Collection, run: Sequence[Term], *, is_denied: bool, is_plain: bool) -> Finding:
    wrong = [term for term in run if held.has(term) == is_denied]
    place, verb = f"({held.path}:{held.line})", "lacks" if is_denied else "has"
    if not wrong and not (is_denied and held.is_open and not held.changed):
        found = f"{held} {verb} {listing(map(str, run), 8)}"
        proof = Proof(said(run), found, held.path, held.line, next(iter(held.names), ""), reading=f" {held.changed}")
        return Shown(proof, tuple(run), caveat=changed_elsewhere(held.changed))
    if wrong and is_denied and not held.changed:
        return Contradiction(f"it says that {held} lacks {wrong[0]}, but it has it {place}")
    is_elsewhere = not is_plain and any(is_same(term, one) for term in wrong for one in values.given)
    spelled = [str(member.value).casefold() for member in held.members]
    is_piece = any(term.text.casefold() in member for term in wrong for member in spelled) and not is_plain
    is_paraphrase = any(term.kind == "word" and " " in term.text for term in wrong)
    if held.is_open or is_elsewhere or is_piece or is_paraphrase:
        return Doubt("member", f"That {held} {verb} {listing(map(str, wrong or run))}", topic_of(wrong or run))
    members = listing(dict.fromkeys(map(str, held.members)), 12)
    return Contradiction(f"it says that {held} has {listing(map(str, wrong))}, but its members are {members} {place}")


def _runs(sentence: Sentence) -> Iterator[list[Term]]:
    """Three plain words are a list too. One number before a noun, as in "3 members", is a count."""
    for run in sentence.lists:
        following = sentence.after(run[0])
        is_before_a_noun = following.kind == "word" and following.word.endswith("s") and following.word != "is"
        if not (len(run) == 1 and run[0].kind == "number" and is_before_a_noun):
            yield run
    yield from filter(None, [_plain_list(sentence)])


def _plain_list(sentence: Sentence) -> list[Term]:
    """As in "png, jpeg and gif". The first item is the word before the first comma."""
    commas = [term for term in sentence.terms if term.word == ","]
    for comma in commas:
        items: list[list[Term]] = [[sentence.before(comma)], []]
        for term in sentence.terms[comma.at + 1 :]:
            if term.word in english.JOINERS:
                items += [[]] if items[-1] else []
            else:
                items[-1].append(term)
        if len(items) > 2 and all(0 < len(item) < 3 and all(one.kind == "word" for one in item) for item in items):
            return [replace(item[0], text=" ".join(one.text for one in item)) for item in items]
    return []
