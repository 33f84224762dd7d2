"""Code that went into a new variable or function, or came out of a removed one, and does what it did."""

from ethogram_handbook.model import trees
from ethogram_handbook.review.behaviour.acts import Act, Tokens, Version
from ethogram_handbook.review.behaviour.cancelling import cancel
from ethogram_handbook.review.behaviour.comparing import Comparison
from ethogram_handbook.review.behaviour.matching import Spelling


def drop_extractions(
    comparisons: list[Comparison], whole: dict[Version, list[Act]], spelling: Spelling
) -> set[Version]:
    """Takes their acts away. `whole` has those of what is new or gone. Returns the functions that hold nothing else."""
    _drop_inlined(comparisons, whole)
    return _drop_extracted(comparisons, whole, spelling) | _spent_predicates(comparisons)


def _drop_inlined(comparisons: list[Comparison], whole: dict[Version, list[Act]]) -> None:
    """A variable that only one side has is no change, if all that read it do what they did."""
    unchanged, changed = set[Act](), set[Act]()
    for one in comparisons:
        unchanged.update(found for acts in one.same for act in acts for found in one.spelling.definitions_in(act))
    for one in comparisons:
        readers = (act for act in one.old + one.new if act not in unchanged)
        changed.update(found for act in readers for found in one.spelling.definitions_in(act))
    for acts in (*whole.values(), *(side for one in comparisons for side in (one.old, one.new))):
        acts[:] = [act for act in acts if act not in unchanged or act in changed]


def _spent_predicates(comparisons: list[Comparison]) -> set[Version]:
    """A function that only names a condition is no change, if every guard that calls it tests what it did."""
    every = (act for one in comparisons for version in one.pair if version.predicates for act in version.acts)
    changed = (act for one in comparisons for act in one.old + one.new)
    used, altered = ({one for act in acts for one in act.version.predicates_in(act)} for acts in (every, changed))
    return used - altered


def _drop_extracted(comparisons: list[Comparison], whole: dict[Version, list[Act]], spelling: Spelling) -> set[Version]:
    """Code that moved into a function is no change, and nor is the call of that function, if it stands in its place."""
    functions = {f"@{one.symbol.short}": one for one in whole if one.symbol.kind == "function" and one.acts}
    emptied = set()
    for comparison in comparisons:
        for calling, other in ((comparison.new, comparison.old), (comparison.old, comparison.new)):
            for call, helper in [(act, functions[name]) for act in calling for name in act.value if name in functions]:
                is_plain = call.kind != "guard" and call in calling and call.value.count("call") == 1
                moved = _moved_into(helper, call, other, comparison, spelling) if is_plain else []
                if moved and comparison.stands_for(call, moved, helper):
                    other[:] = [act for act in other if act not in moved]
                    calling.remove(call)
                    emptied.add(helper)
    return emptied


def _moved_into(helper: Version, call: Act, others: list[Act], comparison: Comparison, spelling: Spelling) -> list[Act]:
    """Those of the others that a function does when it is called so. There are none if it does anything more."""
    given = _arguments(helper, call, comparison)

    def key(act: Act) -> Tokens:
        is_result = act.kind == "local" or act.head in (("return",), ("do ",), ("do await",))
        tokens = act.value if is_result else act.tokens
        if act.version is helper:
            return spelling.of(tuple(given.get(one, "$") if one[0] == "$" else one for one in tokens))
        tokens = spelling.of(comparison.spelling.names(tokens))
        return tuple("$" if one[0] == "$" and one not in given.values() else one for one in tokens)

    rest = list(helper.acts)
    moved = [act for _, act in cancel(rest, list(others), key)]
    does_more = any(act.head != ("return",) or any(one[0] != "$" for one in act.value) for act in rest)
    return [] if does_more else moved


def _arguments(helper: Version, call: Act, comparison: Comparison) -> dict[str, str]:
    """The local that each parameter is given."""
    nodes = trees.walk(getattr(call.source, "value", None))
    node = next((one for one in nodes if isinstance(one, trees.Call)), None)
    names = (parameter.name for parameter in helper.symbol.parameters)
    values = dict(zip(names, node.arguments, strict=False)) | trees.by_name(node) if node else {}
    tokens = {name: comparison.spelling.names(call.version.tokens(value)) for name, value in values.items()}
    return {f"${name}": one[0] for name, one in tokens.items() if len(one) == 1 and one[0][0] == "$"}
