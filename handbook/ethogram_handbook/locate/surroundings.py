"""What stands outside a symbol, or beside its statements, and decides whether they count."""

from collections.abc import Iterable, Iterator

from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.languages.lines import is_build_condition
from ethogram_handbook.locate.pieces import Piece, heads_of, pieces_of
from ethogram_handbook.model.trees import Fork, Name, Statement


def pieces_with_surroundings(file: File, owner: int) -> list[Piece]:
    """Its own come first. The others are the branches that it is defined in, and what changes a variable later."""
    own = pieces_of(file, owner)
    if not own or not owner:
        return own
    symbol, facts = file.facts.symbols[owner], file.facts
    outer = facts.named.get(symbol.parent, 0)
    heads = _heads_around(file, owner, facts.code.get(outer, ()), symbol.start)
    for piece in (piece for piece in own if heads and piece.under is None):
        piece.under = heads[-1]
    changes = list(_later_changes(file, own[0], outer)) if symbol.kind == "variable" else []
    return [*own, *heads, *changes, *_build_conditions(file, own)]


def _heads_around(file: File, owner: int, code: Iterable[Statement], line: int) -> list[Piece]:
    """Outermost first."""
    found: list[Piece] = []
    while fork := next((one for one in code if type(one) is Fork and _spans(one, line)), None):
        reached = [arm for arm in fork.arms if arm.line <= line]
        if reached[-1].line == line:  # it is written on the head's own line
            break
        heads = heads_of(file.path, owner, fork, found[-1] if found else None)[: len(reached)]
        found += heads[-2:] if reached[-1].kind == "else" else heads[-1:]
        code = reached[-1].code
    return found


def _spans(fork: Fork, line: int) -> bool:
    return bool(fork.arms) and fork.arms[0].line <= line <= fork.arms[-1].end


def _later_changes(file: File, definition: Piece, outer: int) -> Iterator[Piece]:
    """As `RATE *= 60` is of `RATE = 1`."""
    facts = file.facts
    targets = (one.target for one in facts.operations(definition.owner) if one.kind == "store")
    name = next((target for target in targets if type(target) is Name), None)
    for store in facts.body(definition.owner).assignments(name) if name else ():
        if store.owner == outer and store.start > definition.end:
            heads = _heads_around(file, definition.owner, facts.code.get(outer, ()), store.start)
            change = Piece(file.path, definition.owner, store.start, store.end, "write", heads[-1] if heads else None)
            definition.inside.append(change)
            yield from (*heads, change)


def _build_conditions(file: File, own: list[Piece]) -> Iterator[Piece]:
    """Rust's `#[cfg]`, above the symbol or above one of its statements."""
    symbol = file.facts.symbols[own[0].owner]
    if file.facts.dialect != "rust" or symbol.kind != "function":
        return
    signature = defining_line(file, symbol.start)
    for line in (line for line in range(symbol.start, symbol.end) if is_build_condition(file.lines[line - 1])):
        following = [piece for piece in own if piece.start > line]
        held = [piece for piece in following if piece.under not in own] if line < signature else following[:1]
        if held:
            head = Piece(file.path, held[0].owner, line, line, "guard", held[0].under)
            for piece in held:
                piece.under = head
            yield head
