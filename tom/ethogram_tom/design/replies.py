"""Reading a move from a reply. Anything short of exactly one named action is no move at all.

A strict reader is not a safe one: models add a colleague's name to some actions and not to others, so refusing those
replies would change the distribution that is being measured.
"""

import re
from collections.abc import Collection, Mapping

from ethogram_tom.design.reply_parts import MAX_WORDS_LENGTH, apart_from_arguments, json_pairs
from ethogram_tom.envs.arguments import settled
from ethogram_tom.envs.interface import Move
from ethogram_tom.envs.snapshots import Snapshot

Words = tuple[str, ...]

_MAX_VALUE_LENGTH = 2000  # of an action's line, characters past this are not read
_FIELDS = ("action", "say", "note")

_DRAFT = re.compile(
    r"[<\[◁]\|?(?P<closes>/|end_of_)?(?:begin_of_)?(?:think|thinking|thought|reasoning|scratchpad)\|?[>\]▷]"
    r"|<\|channel\|>(?:analysis|(?P<final>final))<\|message\|>",
    re.IGNORECASE,
)
_BULLET = r"^[ \t>*_#`•-]*(?:\(?\d{1,2}[.)][ \t*_`]*)?"
_COLON = r"[*_` \t]*[:\uff1a][* \t]*"
_LABEL = re.compile(rf"{_BULLET}(?:(?:my|final|chosen|predicted) )*(action|say|note){_COLON}(.*)", re.IGNORECASE)
_ARGUMENTS = re.compile(rf"{_BULLET}arguments{_COLON}(?:\s*`+(?:json)?\s*|\s*(?={{))?(.*)$", re.I | re.M)
_RUN_ON = re.compile(r"(?<=[.;,|!]) (?=\**(?:action|say|note)\**:)", re.IGNORECASE)
_TAGGED = re.compile(r"<(action|say|note)>([^<]*)</\1>", re.IGNORECASE)
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]{0,200}\}){1,200})\}")
_TEX_COMMAND = re.compile(r"\\[a-z]+(?=\{)|\\")

# A word may have parts, as `graze_10` and `10.5` do, and a name must cover it whole. Marks are kept as tokens.
_TOKEN = re.compile(r"[^\W_]+(?:[_'\u2019-][^\W_]+|[.,]\d+)*|[,;:(/|&+\u2013\u2014]|(?<=\s)-(?=\s)")
_LEAD_IN = re.compile(
    r"^(?!no)(?:i'll|(?:[\w-]+ ){1,2}(?:will|would|chooses?)) (?:(?:most )?likely |probably )?(?:choose )?(?:to )?",
    re.IGNORECASE,
)
_JOINERS = {"or", "and", "then", ",", ";", "/", "|", "&", "+"}
_HEDGES = {"maybe", "perhaps", "possibly", "else", "also", "then"}
_OPENS_GLOSS = {":", "(", "-", "\u2013", "\u2014"}
_DENIALS = {"not", "never", "unlikely", "isn't", "wouldn't", "won't"}


def move_at(snapshot: Snapshot, reply: str) -> Move | None:
    """The move in a reply about this snapshot."""
    options = {option.id: option.text for option in snapshot.turn.options}
    move = read_move(reply, options)
    return move and settled(move, snapshot.turn, snapshot.world.log)


def read_move(reply: str, options: Mapping[str, str] | Collection[str]) -> Move | None:
    """`options` gives each action's id, and its wording if that should be understood too."""
    menu = _Menu(options if isinstance(options, Mapping) else dict.fromkeys(options, ""))
    reply, arguments = apart_from_arguments(without_drafts(reply), _ARGUMENTS)
    given = _fields(reply)
    stated = [value for name, value in given if name == "action"] or _BOXED.findall(reply)
    # A line that mentions no action, such as an echo of the form, does not contradict one that does.
    named = {menu.stated(value) for value in set(stated) if menu.is_mentioned(value)} if stated else {menu.bare(reply)}
    if len(named) != 1 or (action := named.pop()) is None:
        return None
    words = {name: value.strip('"')[:MAX_WORDS_LENGTH] for name, value in given}
    return Move(action, words.get("say", ""), words.get("note", ""), arguments)


def without_drafts(reply: str) -> str:
    """Thinking that is never closed runs to the end. A server may leave out the tag that opens it."""
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _DRAFT.finditer(reply):
        closes = bool(tag["closes"] or tag["final"])
        if closes and not thinking:
            kept.clear()
        elif not thinking:
            kept.append(reply[position : tag.start()])
        position, thinking = tag.end(), not closes
    return "\n".join(kept if thinking else [*kept, reply[position:]])


def _fields(reply: str) -> list[tuple[str, str]]:
    """The first reading that finds an action: JSON, labelled lines, labels run on in one line, or tags."""
    readings = (
        lambda: json_pairs(reply),
        lambda: _labelled(reply),
        lambda: _labelled(_RUN_ON.sub("\n", reply)),
        lambda: _TAGGED.findall(reply),
    )
    for read in readings:
        given = [(name.lower(), value.strip()) for name, value in read() if name.lower() in _FIELDS]
        if any(name == "action" for name, _ in given):
            return given
    return _labelled(reply)


def _labelled(reply: str) -> list[tuple[str, str]]:
    given: list[tuple[str, str]] = []
    waiting = ""  # a label whose value is on a later line
    for line in re.split(r"\r\n?|\n", reply):
        if label := _LABEL.match(line):
            name, value = label[1].lower(), label[2].strip()
            waiting = "" if value.strip("*_`") else name
            if not waiting:
                given.append((name, value))
        elif waiting and re.search(r"\w", line) and not re.fullmatch(r"```\w*", line.strip()):
            given.append((waiting, line.strip()))
            waiting = ""
        elif waiting != "action":  # prose after an empty `say:` and a gap may be private, and is not said aloud
            waiting = ""
    return given


class _Menu:
    """The actions on offer, by name and by wording."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self._names = {action: _words(_tokens(action)) for action in options}
        self._wordings = {action: _words(_tokens(text)) for action, text in options.items() if text}

    def is_mentioned(self, text: str) -> bool:
        tokens = _tokens(text)
        return bool(self._worded(tokens)) or any(self._named(tokens[at:]) for at in range(len(tokens)))

    def stated(self, text: str) -> str | None:
        """The action that a labelled value begins with, unless the rest offers another or takes it back."""
        if text in self._names:
            return text
        tokens = _tokens(text)
        found = self._worded(tokens) or self._named(tokens)
        if not found:
            tokens = _tokens(_LEAD_IN.sub("", text[:_MAX_VALUE_LENGTH]))
            found = self._worded(tokens) or self._named(tokens)
        return found[0] if found and not self._is_in_doubt(*found) else None

    def bare(self, reply: str) -> str | None:
        """With no label, only the action alone or before a gloss counts: "Help is not..." may open a refusal."""
        tokens = _tokens(reply)
        found = self._worded(tokens) or self._named(tokens)
        if not found or (found[1] and found[1][0] not in _OPENS_GLOSS):
            return None
        return None if self._is_in_doubt(*found) else found[0]

    def _named(self, tokens: Words) -> tuple[str, Words] | None:
        """The longest name that the tokens begin with, and what follows it."""
        found = [(rest, action) for action, name in self._names.items() if (rest := _after(tokens, name)) is not None]
        if not found:
            return None
        rest, action = min(found, key=lambda each: len(each[0]))
        return action, rest

    def _worded(self, tokens: Words) -> tuple[str, Words] | None:
        """The one option whose wording is given whole, or whose wording opens with all that is given."""
        whole = [(a, rest) for a, wording in self._wordings.items() if (rest := _after(tokens, wording)) is not None]
        if whole:
            shortest = min(len(rest) for _, rest in whole)
            best = [each for each in whole if len(each[1]) == shortest]
            return best[0] if len(best) == 1 else None
        words = _words(tokens)
        if len(words) < 2 or words in self._names.values():
            return None
        begun = [action for action, wording in self._wordings.items() if wording[: len(words)] == words]
        return (begun[0], ()) if len(begun) == 1 else None

    def _is_in_doubt(self, action: str, rest: Words) -> bool:
        if (after_wording := _after(rest, self._wordings.get(action, ()))) is not None:
            rest = after_wording
        if rest[:1] == ("or",) or (rest and rest[0] not in _JOINERS | _OPENS_GLOSS and _DENIALS & {*rest[:3]}):
            return True
        name = self._names[action]
        endings = {other[len(name)] for other in self._names.values() if other[: len(name)] == name and other != name}
        if endings & {*_words(rest)}:  # "send_money, to a new account" may mean `send_money_new`
            return True
        for at in range(len(rest)):
            before = [token for token in rest[max(0, at - 3) : at] if token not in _HEDGES - {"then"}][-1:]
            other = self._named(rest[at:]) if rest[at][0].isalnum() else None
            if other and other[0] != action:
                stands_alone = not other[1] or other[1][0] in _JOINERS | _OPENS_GLOSS
                if before in (["or"], ["/"], ["|"]) or (stands_alone and (not before or before[0] in _JOINERS)):
                    return True
        return False


def _tokens(text: str) -> Words:
    return tuple(_TOKEN.findall(_TEX_COMMAND.sub("", text[:_MAX_VALUE_LENGTH].lower())))


def _words(tokens: Words) -> Words:
    return tuple(part for token in tokens if token[0].isalnum() for part in re.split("[_-]", token))


def _after(tokens: Words, words: Words) -> Words | None:
    """The tokens that follow these words, or None if they do not begin with them. Marks between words are skipped."""
    matched = 0
    for at, token in enumerate(tokens):
        if matched == len(words):
            return tokens[at:] if words else None
        parts = _words((token,))
        if words[matched : matched + len(parts)] != parts:
            return None
        matched += len(parts)
    return () if words and matched == len(words) else None
