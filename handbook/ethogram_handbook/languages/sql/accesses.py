"""The tables and columns that one parsed statement defines, reads and writes."""

from collections.abc import Iterator
from typing import Final

from sqlglot import exp

from ethogram_handbook.model.uses import Named, TextUse, UseKind

HOLE: Final = "__hole__"
"""The name that stands wherever the program fills something in."""
_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Drop)
_STATEMENTS = (*_CHANGES, exp.Select, exp.Create, exp.Alter)


def accesses_of(tree: exp.Expr) -> Iterator[TextUse]:
    nodes = list(tree.walk(bfs=False))
    temporary = {node.alias.lower() for node in nodes if isinstance(node, exp.CTE)}
    labels = {node.alias.lower() for node in nodes if isinstance(node, exp.Alias)}
    tables = [node for node in nodes if isinstance(node, exp.Table) and _is_stored(node, temporary)]
    by_alias = {alias.lower(): _name(table) for table in tables for alias in (table.name, table.alias) if alias}
    everywhere = tuple(dict.fromkeys(map(_name, tables)))
    by_statement: dict[int, list[str]] = {}
    for table in tables:
        by_statement.setdefault(id(table.find_ancestor(*_STATEMENTS)), []).append(_name(table))
        yield TextUse(_done_to_table(table), _offset(table.this), Named("table", _name(table)))

    for node in nodes:
        if not isinstance(node, exp.Identifier) or HOLE in node.name or not node.name.isidentifier():
            continue
        kind, column = _done_to_column(node), node.name.lower()
        qualifier = node.parent.table.lower() if isinstance(node.parent, exp.Column) else ""
        if kind is None or qualifier == "excluded":
            continue
        if not qualifier and column in labels and node.find_ancestor(exp.Order, exp.Group, exp.Having):
            continue  # it names a column of the result
        if qualifier in by_alias:
            owners: tuple[str, ...] = (by_alias[qualifier],)
        elif (listed_for := _table_of_list(node)) or kind is not UseKind.READ:
            subject = listed_for or _subject(node.find_ancestor(*_STATEMENTS))
            owners = (_name(subject),) if subject and _is_stored(subject, temporary) else ()
        else:
            owners = tuple(dict.fromkeys(by_statement.get(id(node.find_ancestor(*_STATEMENTS)), everywhere)))
        if owners:
            yield TextUse(kind, _offset(node), Named("column", column, tables=owners))


def _name(table: exp.Table) -> str:
    return table.name.lower()


def _offset(name: exp.Expr) -> int:
    return int(name.meta.get("line", 1)) - 1


def _is_stored(table: exp.Table, temporary: set[str]) -> bool:
    if not isinstance(table.this, exp.Identifier) or HOLE in table.name or _name(table) in temporary:
        return False
    return not isinstance(table.parent, exp.Drop | exp.Create) or table.parent.kind in ("TABLE", "VIEW")


def _subject(statement: exp.Expr | None) -> exp.Table | None:
    """The table that a statement makes or changes."""
    if statement is None or isinstance(statement, exp.Select):
        return None
    subject = statement.this or next(iter(statement.args.get("tables") or ()), None)
    if isinstance(subject, exp.Schema):
        subject = subject.this
    if isinstance(statement, exp.Update) and subject is None:  # the update of an upsert or a merge
        return _subject(statement.find_ancestor(*_CHANGES))
    return subject if isinstance(subject, exp.Table) else None


def _table_of_list(name: exp.Identifier) -> exp.Table | None:
    """The table in `contacts (email, name)`."""
    holder = name.parent
    return holder.this if isinstance(holder, exp.Schema) and isinstance(holder.this, exp.Table) else None


def _done_to_table(table: exp.Table) -> UseKind:
    statement = table.find_ancestor(*_STATEMENTS)
    if _subject(statement) is not table:
        return UseKind.READ
    return UseKind.WRITE if isinstance(statement, _CHANGES) else UseKind.DEFINE


def _done_to_column(name: exp.Identifier) -> UseKind | None:
    """None if the name is not a column's."""
    holder = name.parent
    if isinstance(holder, exp.ColumnDef):
        return UseKind.DEFINE
    if isinstance(holder, exp.Schema) and name.arg_key == "expressions":
        if isinstance(holder.parent, exp.Create):
            return UseKind.DEFINE
        return UseKind.WRITE if isinstance(holder.parent, exp.Insert) else UseKind.READ
    if isinstance(holder, exp.PrimaryKey | exp.ForeignKey | exp.Join):
        return UseKind.READ
    if not isinstance(holder, exp.Column) or name.arg_key != "this":
        return None
    if isinstance(holder.parent, exp.RenameColumn):
        return UseKind.DEFINE if holder.arg_key == "to" else UseKind.WRITE
    if isinstance(holder.parent, exp.Drop):
        return UseKind.READ
    is_left = isinstance(holder.parent, exp.EQ) and holder.arg_key == "this"
    if is_left and holder.parent and isinstance(holder.parent.parent, exp.Update | exp.OnConflict):
        return UseKind.WRITE
    return UseKind.READ
