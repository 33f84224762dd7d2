"""The facts of a Python file."""

import ast
import warnings

from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.python import calls, closures, control, expressions, frameworks, statements
from ethogram_handbook.languages.python.state import Python
from ethogram_handbook.model.facts import FileFacts

_HANDLERS = {**expressions.HANDLERS, **calls.HANDLERS, **closures.HANDLERS, **control.HANDLERS, **statements.HANDLERS}


def extract(text: str) -> FileFacts:
    tree, problem = parse(text)
    if tree is None:
        return FileFacts.refused(problem)
    out = Python(_HANDLERS, text, statements.first_sentence(tree))
    out.run(tree.body)
    frameworks.module(out)
    return code.finish(out, problem)


def parse(text: str) -> tuple[ast.Module | None, str]:
    """The tree, of as much of the file as can be read, and what was wrong with the rest."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the analysed code's bad escapes are not ours to report
        try:
            return ast.parse(text), ""
        except SyntaxError as error:
            if "too many" in error.msg:
                return None, "nested too deeply to parse"
            from ethogram_handbook.languages.python.repair import repaired

            tree, fault = repaired(text)
            if fault is None:
                return tree, ""
            problem = f"syntax error at line {fault.lineno} ({fault.msg})"
            return tree, f"{problem}; the rest of the file is indexed" if tree else problem
