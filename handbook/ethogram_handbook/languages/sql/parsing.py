"""Parses SQL with sqlglot, although it is often a fragment with holes in it, and its dialect is not known."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Final

from sqlglot import Dialect, ErrorLevel, TokenType, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token

from ethogram_handbook.languages.sql.accesses import HOLE, accesses_of
from ethogram_handbook.model.uses import TextUse

_DIALECTS: Final = ("sqlite", "postgres", "mysql")
_MOST_TOKENS: Final = 4000  # of one statement. Beyond that it is rows of data
_MOST_REPAIRS: Final = 6
_HOLE = re.compile(r"\{\{[^{}\n]*\}\}|\$?\{[^{}\n]*\}|%(?:\(\w+\))?[sdv]|\?\d*|(?<![:\w])[:@$]\w+(?![\w$])")
_VERBS = frozenset({"SELECT", "INSERT", "REPLACE", "UPDATE", "DELETE", "WITH", "MERGE", "CREATE", "ALTER", "DROP"})
# sqlglot raises these too on a half-written statement, and on one nested deeper than the stack.
_PARSER_FAULTS = (ParseError, TokenError, RecursionError, AttributeError, IndexError, TypeError, ValueError)

# It warns of each statement that it does not know. A host that sets up logging still decides for itself.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())
logging.getLogger("sqlglot").propagate = False


def accesses_in(text: str) -> Iterator[TextUse]:
    """What is done to each table and column, and how many lines into the text that stands."""
    text = re.sub(r"(?i)\breplace(\s+into\b)", r"INSERT\1", _HOLE.sub(HOLE, text))
    for tokens in _statements(_tokens(text, _DIALECTS[0])):
        tree: exp.Expr | None
        try:
            tree, above = _tree(tokens, text, _DIALECTS[0]), 0
        except _PARSER_FAULTS:
            tree, above = _parsed(text[tokens[0].start : tokens[-1].end + 1]), tokens[0].line - 1
        if tree is not None:
            yield from (access._replace(offset=access.offset + above) for access in accesses_of(tree))


def _tokens(text: str, dialect: str) -> list[Token]:
    tokenizer = Dialect.get_or_raise(dialect).tokenizer()
    with suppress(TokenError):  # a fragment may end inside a quotation, and what comes before that still counts
        tokenizer.tokenize(text)
    return tokenizer.tokens


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """Those that can touch a table. The statements in the body of a trigger or a procedure count as their own."""
    for is_end, group in groupby(tokens, lambda token: token.token_type in (TokenType.SEMICOLON, TokenType.BEGIN)):
        statement = list(group)
        if not is_end and statement[0].text.upper() in _VERBS:
            yield statement[:_MOST_TOKENS]


def _parsed(statement: str) -> exp.Expr | None:
    """In another dialect, or else without the tokens that are in the way, or else in part."""
    for dialect in _DIALECTS[1:]:
        with suppress(*_PARSER_FAULTS):
            return _tree(_tokens(statement, dialect), statement, dialect)
    dialect = "mysql" if "`" in statement else _DIALECTS[0]
    tokens = _tokens(statement, dialect)
    for _ in range(_MOST_REPAIRS):
        try:
            return _tree(tokens, statement, dialect)
        except _PARSER_FAULTS as error:
            if not _repair(tokens, error):
                break
    with suppress(*_PARSER_FAULTS):
        return _tree(tokens, statement, dialect, ErrorLevel.IGNORE)
    return None


def _tree(tokens: list[Token], text: str, dialect: str, level: ErrorLevel = ErrorLevel.IMMEDIATE) -> exp.Expr:
    tree = next(iter(Dialect.get_or_raise(dialect).parser(error_level=level).parse(tokens, text)), None)
    if tree is None or isinstance(tree, exp.Command):
        raise ParseError("The parser does not know this kind of statement.")
    return tree


def _repair(tokens: list[Token], error: Exception) -> bool:
    """Drop the token that the parser stopped at. If it names none, drop the last hole, which may stand for a clause."""
    if isinstance(error, ParseError) and error.errors:
        place = error.errors[0]["line"], error.errors[0]["col"]
        suspects = [at for at, token in enumerate(tokens) if (token.line, token.col) == place]
    else:
        suspects = [at for at, token in enumerate(tokens) if token.text == HOLE]
    if not suspects or suspects[-1] == 0:
        return False
    del tokens[suspects[-1]]
    return True
