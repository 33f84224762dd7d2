"""Short ways to get about a syntax tree."""

from tree_sitter import Node


def row(node: Node) -> int:
    line, _ = node.start_point
    return line + 1


def last_row(node: Node) -> int:
    line, column = node.end_point
    return line + 1 if column else max(line, row(node))


def rows(node: Node) -> tuple[int, int]:
    (start, _), (end, column) = node.start_point, node.end_point
    return start + 1, end + 1 if column else max(end, start + 1)


def parts_of(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def first_part(node: Node | None) -> Node | None:
    child = node.named_child(0) if node and node.named_child_count else None
    while child and child.is_extra:
        child = child.next_named_sibling
    return child


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def has_child(node: Node, *types: str) -> bool:
    return any(child.type in types for child in node.children)


def source_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
