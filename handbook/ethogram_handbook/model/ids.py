"""Ids of nodes: `path::symbol` for code, and `kind:name` for state that is named by text and for effects."""

from typing import Literal, NamedTuple, get_args

StateKind = Literal["env", "key", "flag", "table", "column", "file", "tag", "route"]
STATE_KINDS: tuple[StateKind, ...] = get_args(StateKind)


class Place(NamedTuple):
    path: str
    name: str


def node(path: str, name: str) -> str:
    return f"{path}::{name}"


def state_node(kind: StateKind, name: str) -> str:
    return f"{kind}:{name}"


def is_named_state(node_id: str) -> bool:
    return "::" not in node_id


def kind_of(node_id: str) -> str:
    """The kind of named state or of effect, such as `flag` or `network`. It is empty for code."""
    return "" if "::" in node_id else node_id.partition(":")[0]


def place(node_id: str) -> Place:
    """Named state has no path."""
    path, found, name = node_id.rpartition("::")
    return Place(path, name) if found else Place("", node_id.partition(":")[2])


def label(node_id: str) -> str:
    """What the code calls it: `Sender.send`, `--max-turns`, `contacts.email`."""
    path, name = place(node_id)
    return name or path


def short_name(node_id: str) -> str:
    path, name = place(node_id)
    return name.rpartition(".")[2] if path or kind_of(node_id) == "column" else name
