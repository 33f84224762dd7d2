"""Keywords that name something other than a parameter: a template's variables, or the fields of an ORM's model."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.languages.conventions import Orm
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.link.fields import Fields
from ethogram_handbook.model.edges import EdgeKind, Manner
from ethogram_handbook.model.ids import state_node
from ethogram_handbook.model.trees import OMITTED, Call, Record, text_of, walk
from ethogram_handbook.model.uses import Use
from ethogram_handbook.model.values import ClassId, External, Function, Instance, Rows, State, Value


class Access(NamedTuple):
    kind: EdgeKind
    target: str
    line: int
    resolved: bool = True
    manner: Manner = ""


class _Name(NamedTuple):
    text: str
    line: int
    is_written: bool


class Keywords:
    """Serves one file."""

    def __init__(self, resolver: Resolver, fields: Fields) -> None:
        self.resolver, self._fields = resolver, fields

    def _call(self, index: int, use: Use) -> Call:
        return self.resolver.lookup.home_facts.body(use.owner).calls.get(index) or Call(OMITTED)

    def line_of(self, use: Use, keyword: str) -> int:
        assert use.arguments is not None
        offsets = use.arguments.offsets
        return use.line + (offsets[use.arguments.keywords.index(keyword)] if offsets else 0)

    def accesses(self, call: int, use: Use, callees: list[Value], receivers: list[Value]) -> Iterator[Access]:
        assert use.chain is not None and use.arguments is not None
        conventions, method = self.resolver.conventions, use.chain.last_name
        ours = [callee for callee in callees if type(callee) is Function]
        if method in conventions.renderers:
            parameters = (self.resolver.lookup.parameters(callee.path, callee.name) or () for callee in ours)
            taken = {parameter.name for each in parameters for parameter in each}
            for keyword in use.arguments.keywords:
                if keyword not in taken and len(keyword) > 1:
                    yield Access("writes", state_node("key", keyword), self.line_of(use, keyword), manner="fills")
        models = [one.model for one in receivers if type(one) is Rows]
        if not models and (ours or any(type(one) is External for one in receivers)):
            return
        for orm in conventions.orms:
            if method not in orm.methods or (models and self.resolver.orm_of(models[0]) is not orm):
                continue
            # Dictionaries and clients have `update` and `create` too, so there a keyword of one word says too little.
            is_evident = bool(models) or (method not in conventions.everyday and method not in orm.creating)
            for name in self._names(orm, call, use, with_strings=bool(models) or method in orm.expressions):
                if is_evident or "_" in name.text:
                    yield from self._of_model(orm, models, name, is_new=method in orm.creating)

    def _names(self, orm: Orm, call: int, use: Use, *, with_strings: bool) -> Iterator[_Name]:
        assert use.chain is not None and use.arguments is not None
        method = use.chain.last_name
        is_writing = method in orm.writing or method in orm.creating
        for keyword in use.arguments.keywords if is_writing or method in orm.reading else ():
            yield _Name(keyword, self.line_of(use, keyword), is_writing)
        if not with_strings or not (is_writing or method in orm.naming | orm.expressions):
            return
        tree = self._call(call, use)
        for argument in (*tree.arguments, *(keyword.value for keyword in tree.keywords if is_writing)):
            for one in walk(argument) if not isinstance(argument, Call) else ():
                if is_writing and type(one) is Record:
                    yield from (_Name(entry.name, entry.line, is_written=True) for entry in one.entries if entry.name)
                elif not is_writing and text_of(one):
                    yield _Name(text_of(one).lstrip("-"), one.line, is_written=False)

    def _of_model(self, orm: Orm, models: list[ClassId], name: _Name, *, is_new: bool) -> Iterator[Access]:
        """`author__name__startswith` reads `author`, and then the `name` of whatever model that leads to."""
        first, *further = name.text.split(orm.separator) if orm.separator else [name.text]
        kind: EdgeKind = "writes" if name.is_written else "reads"
        manner: Manner = "fills" if is_new and name.is_written else ""
        for model in models:
            for field in self.resolver.member(Instance(model), first):
                if type(field) is State:
                    yield Access(kind, self.resolver.state_home(field).node, name.line, len(models) == 1, manner)
        for part in further if models else [first, *further]:
            for field in self._fields.sole(part):
                if self.resolver.orm_of(ClassId(field.path, field.scope)) is orm:
                    yield Access(kind, field.node, name.line, resolved=False, manner=manner)
