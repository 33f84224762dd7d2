"""Describes the guards, raises and handlers of Python code in the code's own words."""

import ast

from ethogram_handbook.languages.old.python.shapes import last_name
from ethogram_handbook.model.facts import Action, Note
from ethogram_handbook.model.words import clip

_LONGEST = 110


class Exits:
    def __init__(self, text: str) -> None:
        self._lines = text.encode().split(b"\n")  # `ast` counts columns in UTF-8 bytes

    def text(self, node: ast.expr | ast.pattern) -> str:
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        if len(lines) == 1:
            source = lines[0][node.col_offset : node.end_col_offset]
        else:
            lines[-1] = lines[-1][: node.end_col_offset]
            lines[0] = lines[0][node.col_offset :]
            source = b" ".join(line.partition(b"  # ")[0].strip() for line in lines[:12] if line.strip()[:1] != b"#")
            source = source.replace(b"( ", b"(").replace(b", )", b")").replace(b" )", b")")
        return clip(source.decode(errors="replace").replace("`", "'"), _LONGEST)

    def line_spelling(self, name: str, first: int, last: int) -> int:
        """The first of these lines that has a name. A string's own lines differ from the file's when it is in parts."""
        spelt = name.encode()
        return next((at for at in range(first, min(last, first + 200) + 1) if spelt in self._lines[at - 1]), first)

    def guard(self, node: ast.If, test: str, owner: int) -> Note | None:
        """A short branch that ends the function or the current item."""
        action, detail = self._ending(node.body[-1])
        if action is None or action == "raise" or len(node.body) > 5:
            return None
        end = node.body[-1].end_lineno or node.lineno
        return Note("guard", owner, node.lineno, end, test, action, detail, _message(node.body))

    def raised(self, node: ast.Raise, branch: ast.If | ast.ExceptHandler | None, owner: int) -> Note:
        condition = self.text(branch.test) if isinstance(branch, ast.If) else ""
        cause = self._caught(branch) if isinstance(branch, ast.ExceptHandler) else ""
        start, end = (branch or node).lineno, node.end_lineno or node.lineno
        _, error = self._ending(node)
        error = "" if isinstance(branch, ast.ExceptHandler) and error == branch.name else error
        return Note("raise", owner, start, end, condition, "raise", error, _message([node]), cause)

    def handler(self, node: ast.Try | ast.TryStar, handler: ast.ExceptHandler, owner: int, *, retries: bool) -> Note:
        last = handler.body[-1]
        action, detail = self._ending(last)
        detail = "" if action == "raise" and detail == handler.name else detail
        if retries and action in (None, "skip") and any(_is_sleep(part) for part in ast.walk(handler)):
            action = "retry"
        elif action is None:
            action = "ignore" if len(handler.body) == 1 and isinstance(last, ast.Pass) else "continue"
        values = (getattr(statement, "value", None) for statement in node.body)
        calls = (value.value if isinstance(value, ast.Await | ast.YieldFrom) else value for value in values)
        attempts = [self.text(call.func) for call in calls if isinstance(call, ast.Call)]
        attempt = attempts[0] if len(attempts) == 1 else ""
        end, caught = handler.end_lineno or handler.lineno, self._caught(handler)
        return Note("handler", owner, node.lineno, end, caught, action, detail, _message(handler.body), attempt)

    def _caught(self, handler: ast.ExceptHandler) -> str:
        if isinstance(handler.type, ast.Tuple):
            return ", ".join(self.text(error) for error in handler.type.elts)
        return self.text(handler.type) if handler.type else ""

    def _ending(self, statement: ast.stmt) -> tuple[Action | None, str]:
        if type(statement) is ast.Return:
            return "return", self.text(statement.value) if statement.value else ""
        if type(statement) is ast.Raise:
            error = statement.exc.func if isinstance(statement.exc, ast.Call) else statement.exc
            return "raise", self.text(error) if error else ""
        if isinstance(statement, ast.Continue | ast.Break):
            return "skip" if type(statement) is ast.Continue else "stop", ""
        call = statement.value if type(statement) is ast.Expr else None
        return ("exit", "") if type(call) is ast.Call and last_name(call.func) == "exit" else (None, "")


def _is_sleep(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) == "sleep"


def _message(body: list[ast.stmt]) -> str:
    """The first sentence that these statements pass to a call."""
    for statement in body:
        call = statement.exc if type(statement) is ast.Raise else getattr(statement, "value", None)
        if type(call) is not ast.Call or not call.args:
            continue
        first = call.args[0].left if type(call.args[0]) is ast.BinOp else call.args[0]
        pieces = first.values if type(first) is ast.JoinedStr else [first]
        text = "".join(p.value if type(p) is ast.Constant and isinstance(p.value, str) else "…" for p in pieces)
        if " " in text.strip("… "):
            return clip(text.replace("`", "'").encode(errors="replace").decode(), 80)
    return ""
