"""Follows the chains in a macro's arguments, which have no grammar."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from ethogram_handbook.languages.old.rust.conventions import CONVENTIONS, PANICS, WRAPPING_VARIANTS
from ethogram_handbook.languages.old.rust.types import Types
from ethogram_handbook.languages.old.syntax.control import Condition, Ending
from ethogram_handbook.languages.old.syntax.nodes import field, parts_of, row
from ethogram_handbook.languages.old.syntax.walker import ANY_ARGUMENTS, item_of
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, named
from ethogram_handbook.model.facts import Member
from ethogram_handbook.model.flows import CONSUMED, NO_USE, TESTED, Argument, Entry, Sink, computed
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.uses import UseKind

_CAPTURE = re.compile(r"(?<!\{)\{([^\W\d]\w*)[:}]")
_LONGEST_CHAIN = 40


@dataclass
class _Run:
    """Tokens that may yet grow into a longer chain, such as `self.model.name()`."""

    chain: Chain
    line: int
    awaits_name: bool = False
    value: Chain | None = None  # what it gives, once it has been called
    use: int = NO_USE


class Macros(Types):
    def on_macro_invocation(self, node: Node, sink: Sink) -> Chain:
        name, tree = self.text(field(node, "macro")).rpartition("::")[2], parts_of(node)[-1]
        self.use(UseKind.CALL, row(node), named(f"{name}!"), ANY_ARGUMENTS)
        first = self.tokens(tree, _sink_inside(name, sink))
        if not self.in_function:
            self.bind(self.scope, Slot.OPEN)
        if name in ("env", "option_env"):
            self.carry(row(node), self.keyed(UseKind.READ, "env", row(node), first), sink)
        elif name == "vec":
            self.collection("list", node, self._members_among(tree.children, ","), sink)
        elif name == "matches":
            subject, _, _ = self.quote(tree).removeprefix("(").partition(",")
            self.enumeration("cases", node, self._members_among(tree.children, "|"), subject, has_default=True)
        elif name in PANICS:
            self.raised(node, name)
        elif name == "ensure":
            condition, *_ = re.split(r',\s*"', self.quote(tree)[1:].removesuffix(")"))
            self.note("guard", row(node), node, f"!({condition})", Ending("fail"))
        elif name == "bail" and not any(note.start <= row(node) <= note.end for note in self.facts.notes[-3:]):
            start, test = self.condition or Condition(row(node), None)
            self.note("guard", start, node, self.quote(test), Ending("fail"))
        return OPAQUE_CHAIN if name == "format" else UNKNOWN_CHAIN

    def _members_among(self, tokens: list[Node], separator: str) -> list[Member]:
        """The last string or capitalised name before each separator."""
        members, latest = [], None
        for token in tokens:
            if token.type in self.nodes.strings or (token.type == "identifier" and self.text(token)[:1].isupper()):
                latest = self.member_of(token)
            elif token.type in (separator, ")", "]") and latest:
                members.append(latest)
                latest = None
        return members

    def tokens(self, tree: Node, sink: Sink, call: int = NO_USE) -> Chain:
        """Read tokens whose values go to a sink, or are the arguments of a call. Returns the first string."""
        first, position = UNKNOWN_CHAIN, 0
        target = sink if call == NO_USE else Argument(call, position)
        run: _Run | None = None
        for token in tree.children[1:]:
            kind = token.type
            if run and self._extends(run, token, target):
                continue
            if run and kind not in (":", "!", "="):
                self._end(run, target)
            run = None
            if kind == ".":
                run = _Run(UNKNOWN_CHAIN, row(token), awaits_name=True)
            elif kind in ("identifier", "self", "crate", "super") and (name := self.text(token)):
                is_path = self.source.startswith(b"::", token.end_byte)
                run = _Run(self.segment(None, name) if is_path else self.meaning(name), row(token))
            elif kind == ",":
                position += 1
                target = sink if call == NO_USE else Argument(call, position)
            elif kind in self.nodes.strings:
                is_key = self.source.startswith(b":", token.end_byte)
                text = self._format_string(token, CONSUMED if is_key else target)
                first = text if first == UNKNOWN_CHAIN else first
                if is_key and (key := self.keyed(UseKind.WRITE, "key", row(token), text)):
                    target = Entry(text.name, sink, key.use)
            elif kind in ("token_tree", "token_repetition"):
                self.tokens(token, target)
            elif kind in self.nodes.numbers or kind in self.nodes.truths:
                self.visit(token, target)
        if run:
            self._end(run, target)
        return first

    def _extends(self, run: _Run, token: Node, target: Sink) -> bool:
        kind = token.type
        if run.awaits_name:
            if kind != "identifier":
                return False
            start = run.chain if len(run.chain.steps) < _LONGEST_CHAIN else UNKNOWN_CHAIN
            run.chain, run.line, run.awaits_name = start.then(self.text(token)), row(token), False
        elif kind in (".", "::"):
            run.awaits_name = True
        elif kind == "token_tree" and self.source.startswith(b"(", token.start_byte):
            self._call(run, token, target)
        else:
            return kind == "?"
        return True

    def _call(self, run: _Run, arguments: Node, target: Sink) -> None:
        callee = run.chain
        call = self.use(UseKind.CALL, run.line, callee, ANY_ARGUMENTS)
        run.chain = callee.then(Op.CALLED)
        is_keeper = bool(callee.steps) and callee.last in CONVENTIONS.keepers
        if not is_keeper:
            run.value, run.use = run.chain, call
        elif callee.receiver.last_name:
            run.value, run.use = callee.receiver, call
        if callee.last in WRAPPING_VARIANTS:
            self.tokens(arguments, target)
        else:
            self.tokens(arguments, CONSUMED, call)

    def _end(self, run: _Run, target: Sink) -> None:
        if run.chain.last is not Op.CALLED:
            self.read(run.line, run.chain, target)
        elif run.value:
            self.flow(run.line, run.value, target, run.use)

    def _format_string(self, token: Node, target: Sink) -> Chain:
        """`"{name}"` reads the variable or the constant of that name."""
        for name in _CAPTURE.findall(self.content(token)):
            if name in self.locals or name.isupper():
                self.read(row(token), self.meaning(name), computed(target))
        return self.string(token, target)


def _sink_inside(macro: str, sink: Sink) -> Sink:
    """Where the values among a macro's tokens go, when its result goes to this sink."""
    if macro == "json":
        return sink
    if macro == "vec":
        return item_of(sink)
    return TESTED if macro == "matches" or macro.startswith("assert") else computed(sink)
