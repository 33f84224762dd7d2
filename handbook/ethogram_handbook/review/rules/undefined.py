"""Names that a change uses and that nothing defines. A finding stands where the definition belongs."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.checks import DeadEnd, Offered, is_nowhere
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import FLAG, MEMBER
from ethogram_handbook.model.ids import kind_of
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.uses import Use, UseKind
from ethogram_handbook.model.values import OPAQUE, UNKNOWN, ClassId, Instance, Module, Type
from ethogram_handbook.model.words import stems
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import OWN, Role, names_in
from ethogram_handbook.review.rules.names import line_of
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import folder_of, stem_of

_LIKELIEST = 8  # files


def undefined_names(survey: Survey, edit: Edit) -> Iterator[Finding]:
    if not edit.is_deleted and not edit.new.facts.problem:
        yield from _Uses(survey, edit).findings()


class _Uses:
    """Those that one edit added."""

    def __init__(self, survey: Survey, edit: Edit) -> None:
        self._survey, self._graph, self._edit, self._file = survey, survey.graph, edit, edit.new
        self._resolver, self._checks = survey.graph.resolver(edit.path), edit.new.language.checks
        self._had = {pair for use in edit.old.facts.uses for pair in pairwise(["", *use.names])}
        """Each name that the file used before, with what it was taken from."""

    def findings(self) -> Iterator[Finding]:
        seen = set()
        for use in self._file.facts.uses:
            is_added = use.line in self._edit.added
            if is_added or not self._had.issuperset(pairwise(["", *use.names])):
                for end in self._checks.dead_ends(self._resolver, use, inherited=True):
                    is_new = (end.holder, end.name) not in self._had or (is_added and use.kind is UseKind.IMPORT)
                    if end.before is None and (use.owner, end.name) not in seen:
                        seen.add((use.owner, end.name))
                        yield from self._unbound(use, end.name)
                    elif end.before and is_new and use.kind is not UseKind.DECORATE and not end.name.startswith("__"):
                        yield from self._lacking(use, end)
            if use.arguments and use.owner in self._edit.symbols:
                yield from self._unknown_fields(use, use.arguments.keywords)
        yield from self._exported_in_vain()

    def _finding(self, use: Use, name: str, why: str, left: Line) -> Finding:
        user = self._file.facts.symbols[use.owner].name or self._file.path
        why = f"{why} `{name}`, which `{user}` now uses"
        return Finding(Rule.UNDEFINED_NAME, why, left, line_of(self._file, use, name))

    def _unbound(self, use: Use, name: str) -> Iterator[Finding]:
        facts, used = self._file.facts, line_of(self._file, use, name)
        was_global = ("", name) in self._had and not _binds(self._edit.old, name)
        if was_global or used.number not in self._edit.added or facts.home_of(use.scope, name) is not None:
            return
        is_spelled = any(one.name == name for one in names_in(self._file).on(used.number))
        if self._file.path not in self._survey.code or not is_spelled:
            return
        homes = {one.path for one in self._graph.definitions(name) if one.name == name} & self._survey.code
        binding = [edit for edit in self._survey.edits if _binds(edit.new, name) > _binds(edit.old, name)]
        is_taken = any(
            one.role is Role.PARAMETER or (one.role is Role.MEMBER and not one.holder)
            for edit in binding
            for one in names_in(edit.new).of(name)
        )
        is_ours = bool(homes or binding) and not any(
            self._checks.is_ambient(self._graph.files[path], name) for path in homes
        )
        if self._checks.is_unbound(self._resolver, use, name, is_ours=is_ours):
            if homes and (line := self._import_beside(name, homes)):
                yield self._finding(use, name, "does not import", line)
            elif is_taken and facts.symbols[use.owner].kind == "function":
                taken = [one.line for one in names_in(self._file).within(use.owner) if one.role is Role.PARAMETER]
                start = defining_line(self._file, facts.symbols[use.owner].start)
                last = max((line for at, line in enumerate(taken) if line <= start + 2 * at + 2), default=start)
                yield self._finding(use, name, "does not take or set", Line.of(self._file, last))
            else:
                yield self._finding(use, name, "nothing defines", used)

    def _import_beside(self, name: str, homes: set[str]) -> Line | None:
        """The import that a name would follow: of one from the same file, if there is such."""
        imports = [one for one in names_in(self._file).within(0) if one.role is Role.IMPORT]
        alike = [one for one in imports if any(self._graph.files[home].symbol(one.name) for home in homes)]
        earlier = [one for one in alike if one.name < name] or alike[:1] or imports
        return Line.of(self._file, earlier[-1].line) if earlier else None

    def _exported_in_vain(self) -> Iterator[Finding]:
        file, bound = self._file, self._file.facts.scopes.get("")
        if bound is None or "__all__" not in bound.names or "__getattr__" in bound.names:
            return
        listed = (one for each in file.facts.enumerations if each.name == "__all__" for one in each.members)
        for one in (one for one in listed if one.line in self._edit.added and one.name not in bound.names):
            use = next(use for use in file.facts.uses if "__all__" in use.names)
            is_module = any(stem_of(path) == one.name for path in self._graph.files if folder_of(file.path) in path)
            if one.is_text and not is_module and self._checks.is_unbound(self._resolver, use, one.name, is_ours=False):
                homes = {found.path for found in self._graph.definitions(one.name)}
                left = (self._import_beside(one.name, homes) if homes else None) or Line.of(file, one.line)
                why = f"has no `{one.name}`, which `__all__` now lists"
                yield Finding(Rule.UNDEFINED_NAME, why, left, self._edit.came(one.line))

    def _lacking(self, use: Use, end: DeadEnd) -> Iterator[Finding]:
        graph, resolver, name = self._graph, self._resolver, end.name
        holder = end.receivers[0] if len(end.receivers) == 1 else UNKNOWN
        if isinstance(holder, Module):
            module = resolver.file_of(holder) or holder.location
            if module != self._file.path and use.kind is not UseKind.WRITE and resolver.lacks(holder, name):
                home = likeliest_home(self._survey, self._file, module, name) or self._file.path
                why = "has no" if home == module else f"{module or 'its package'} has no"
                yield self._finding(use, name, why, nearest_in_name(graph.files[home], "", name))
        elif isinstance(holder, Instance | Type):
            if graph.symbol(holder.klass.node) and self._class_lacks(use, holder, name):
                left = self._beside_its_siblings(holder.klass, use, name)
                yield self._finding(use, name, f"`{holder.klass.name}` has no", left)
        elif use.kind is not UseKind.WRITE and self._checks.passes_by_name and not graph.declared(FLAG, name):
            flag = _other_flag(graph, self._file.path, end) if end.holder and use.names[-1] == name else None
            if flag and name not in resolver.conventions.everyday and not _is_set_from_outside(graph, name):
                file = graph.files[flag.path]
                if not any(one.role is Role.TEXT and one.name == name for one in names_in(file).of(name)):
                    yield self._finding(use, name, "defines no flag for", Line.of(file, flag.line))

    def _class_lacks(self, use: Use, holder: Instance | Type, name: str) -> bool:
        resolver, klass = self._resolver, holder.klass
        if not self._checks.passes_by_name:  # it is compiled, so its classes are closed
            return self._checks.misses(resolver, use, Offered(klass.name, name), klass.path, self._file.lines)
        if use.kind is UseKind.WRITE or _is_set_from_outside(self._graph, name):
            return False
        if not is_nowhere(resolver, name):  # a subclass, a mixin or a narrowed type may be the one that has it
            having = (ClassId(*found) for found in self._graph.declared(MEMBER, name))
            is_related = any(klass in resolver.lineage(other) for other in having)
            if holder.is_self or is_related or self._checks.narrows(self._file, use):
                return False
        is_field = use.kind is UseKind.READ and use.names[-1] == name and not name.startswith(("_", "model_"))
        return resolver.lacks(holder, name) or (is_field and self._is_a_record_without(klass, name))

    def _is_a_record_without(self, klass: ClassId, name: str) -> bool:
        """A library's base for records gives methods and its own settings, but no field."""
        own = {one: found for one in self._resolver.lineage(klass) if (found := self._graph.symbol(one.node))}
        files, classes = self._graph.files, {one.name for one in own}
        return all(
            not any(symbol.start <= line <= symbol.end for line in names_in(files[one.path]).lines_with(name))
            and self._checks.declares_every_field(files[one.path], symbol, classes)
            for one, symbol in own.items()
        )

    def _unknown_fields(self, use: Use, keywords: tuple[str, ...]) -> Iterator[Finding]:
        """A record with no constructor of its own takes just its fields."""
        resolver = self._resolver
        for name in (one for one in keywords if line_of(self._file, use, one).number in self._edit.added):
            match resolver.evaluate(self._file.path, use.scope, use.chain) if use.chain else []:
                case [Type(klass) as made] if self._graph.symbol(klass.node) and not name.startswith("_"):
                    found = (resolver.member(made, one) for one in (name, resolver.constructor, "__new__"))
                    if all(one in ([UNKNOWN], [OPAQUE]) for one in found) and self._is_a_record_without(klass, name):
                        left = self._beside_its_siblings(klass, use, name)
                        yield self._finding(use, name, f"`{klass.name}` has no", left)

    def _beside_its_siblings(self, klass: ClassId, use: Use, name: str) -> Line:
        """Where the class declares the member that is used nearest to the missing one, and in the same way."""
        home, names, line = self._graph.files[klass.path], names_in(self._file), line_of(self._file, use, name).number
        symbol, ways = home.symbol(klass.name), {(one.role, one.holder) for one in names.of(name) if one.line == line}
        others = [
            one for one in names.within(use.owner) if (one.role, one.holder) in ways and one.role is not Role.CALL
        ]
        for other in sorted(others, key=lambda one: abs(one.line - line))[:8]:
            for found in names_in(home).of(other.name):
                if symbol and found.role in (Role.FIELD, Role.WRITE) and symbol.start <= found.line <= symbol.end:
                    return Line.of(home, found.line)
        return nearest_in_name(home, klass.name, name)


def _binds(file: File, name: str) -> int:
    return sum(name in scope.names for scope in file.facts.scopes.values())


def likeliest_home(survey: Survey, user: File, module: str, name: str) -> str:
    """A module's own file, unless it is a folder or passes on all that its folder has. With no module, any file.

    Of several, it is the one that defines names with the same words, and better still others that the user has.
    """
    graph, file = survey.graph, survey.graph.files.get(module)
    passes_on = file is not None and any(Slot.STAR_IMPORTS in scope.slots for scope in file.facts.scopes.values())
    if file and (not passes_on or graph.definitions(name)):
        return module
    folder, scores = folder_of(module) if file else module, dict[str, float]()
    words = {word: (1 + len(graph.postings[word])) ** -0.5 for word in stems(name)}
    held = defaultdict[str, float](float)
    for word, worth in words.items():
        for path in survey.code.intersection(graph.postings[word]):
            is_inside = folder_of(path) == folder if module and not file else path.startswith(folder)
            if is_inside and path != user.path and graph.files[path].language is user.language:
                held[path] += worth * (2 - 1 / graph.postings[word][path])
    for path in sorted(held, key=lambda path: (-held[path], path))[:_LIKELIEST]:
        defined = graph.files[path].terms.in_names
        scores[path] = sum(worth * (1 if word in defined else 0.2) for word, worth in words.items())
    for path in sorted(scores, key=lambda path: -scores[path])[:5]:
        others = (one.name for one in graph.files[path].facts.symbols if not one.parent and stems(one.name)[1:])
        scores[path] *= 1 + any(user.path in graph.mentioning(other) for other in others)
    return max(scores, key=scores.__getitem__, default=module if file else "")


def nearest_in_name(file: File, klass: str, name: str) -> Line:
    """Where a module or a class defines what is most like a name, or else where its last definition is."""
    words = set(stems(name))
    members = [symbol for symbol in file.facts.symbols[1:] if symbol.parent == klass]
    nearest = max(
        reversed(members), key=lambda one: len(words.intersection(stems(one.short))), default=file.symbol(klass)
    )
    return Line.of(file, defining_line(file, nearest.start) if nearest else 1)


def _is_set_from_outside(graph: Graph, name: str) -> bool:
    """Whether any code sets an attribute of this name on another object, or probes for one."""
    files = [graph.files[path] for path in sorted(graph.mentioning(name))]
    written = (use.names for file in files for use in file.facts.uses if use.kind is UseKind.WRITE)
    is_set = any(names[-1:] == [name] and names[:-1] not in ([own] for own in OWN) for names in written)
    quoted = (one for file in files for one in names_in(file).of(name) if one.role is Role.TEXT)
    return is_set or any(one.name == name and one.passed_to.endswith("attr") for one in quoted)


def _other_flag(graph: Graph, reader: str, end: DeadEnd) -> Edge | None:
    """Where the other flags that are read from the same holder are defined.

    If a class has the name too, most of what is read from the holder has to be flags.
    """
    names = {use.names[-1] for use in graph.files[reader].facts.uses if use.names[-2:-1] == [end.holder]}
    if not any(graph.declared(FLAG, name) for name in names):
        return None
    reads = (edge for edge in graph.links(reader).edges if edge.kind == "reads" and kind_of(edge.target) == "flag")
    flags = sorted({edge.target for edge in reads if (use := graph.use_of(edge)) and end.holder in use.names})
    flags = flags[:5] if 2 * len(flags) >= len(names) or is_nowhere(graph.resolver(reader), end.name) else []
    definitions = [
        edge for flag in flags for edge in graph.incoming(flag, {"defines"}, graph.mentioning(flag.partition(":")[2]))
    ]
    counts = Counter((edge.path, edge.owner) for edge in definitions)
    return max(definitions, key=lambda edge: counts[edge.path, edge.owner], default=None)
