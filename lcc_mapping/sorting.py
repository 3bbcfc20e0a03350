"""Call numbers and nodes as strings that sort in shelf order."""

from lcc_mapping.call_numbers import CallNumber
from lcc_mapping.outline import Node, Outline


def _number(subclass: str, number: float) -> str:
    return f"{subclass:-<3}{number:014.9f}".rstrip("0").removesuffix(".")


def shelf_key(call_number: CallNumber) -> str:
    """Return a call number's place in shelf order."""
    return f"{_number(call_number.subclass, call_number.number or 0)},{call_number.cutter[:20]}+"


def first_key(node: Node) -> str:
    """Return where a node starts: after any wider node that starts there too, and before every call number in it."""
    if node.span:
        start = f"{_number(node.span.subclass, node.span.low[0])},{node.span.low[1]}"
    else:
        start = f"{node.subclass:-<3}" if node.parent else node.code
    return f"{start}#{min(len(node.path), 9)}"


def key_range(node: Node, outline: Outline) -> tuple[str, str]:
    """Return the first and the last key of all that stands under a node."""
    if node.span:
        return first_key(node), f"{_number(node.span.subclass, node.span.high[0])},{node.span.high[1]}"
    below = [f"{other.subclass:-<3}" for other in outline if other.subclass and not other.span and node in other.path]
    return first_key(node), max(below, default=node.code) + "~"


def openlibrary_sortable(node: Node) -> str | None:
    """Return a node's first number as Open Library's search index writes it; None for a main class, which has none."""
    return f"{node.subclass:-<3}{node.span.low[0] if node.span else 0:013.8f}" if node.subclass else None
