"""The one traversal. It reaches every child of every node, at any depth, without recursion."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from cypherguard.syntax.nodes import Node

N = TypeVar("N", bound=Node)


def walk(root: Node, skip: type[Node] | tuple[type[Node], ...] = ()) -> list[Node]:
    """`root` and every node below it, parents first. A node of a class in `skip` is listed but not entered."""
    found: list[Node] = []
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind is not str:  # some fields mix words with nodes
            found.append(node)
            push_children = kind._push_children
            if push_children is not None and not (skip and issubclass(kind, skip)):
                push_children(node, pending)
    return found


def children(node: Node) -> list[Node]:
    """The nodes directly below `node`."""
    values = [item for value in node.fields().values() for item in (value if type(value) is tuple else (value,))]
    return [value for value in values if isinstance(value, Node)]


def transform(root: N, change: Callable[[Node], Node]) -> N:
    """Rebuild a tree from its leaves up. `change` gets each node with its children already changed."""
    done: dict[int, Any] = {}
    for node in reversed(walk(root)):
        changes = {}
        for key, old in node.fields().items():
            if type(old) is tuple:
                if any(done.get(id(item), item) is not item for item in old):
                    changes[key] = tuple(done.get(id(item), item) for item in old)
            elif done.get(id(old), old) is not old:
                changes[key] = done[id(old)]
        done[id(node)] = change(node.replace(**changes) if changes else node)
    return done[id(root)]  # type: ignore[no-any-return]
