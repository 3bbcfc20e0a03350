"""The outline as a tree: classes, subclasses, then numeric ranges nested by containment."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from lcc_mapping.call_numbers import CallNumber, parse
from lcc_mapping.ranges import Range, parse_range

# Three-letter law subclasses that are no part of the subclass that their first two letters name.
_OWN_BRANCH = {"KDZ", "KWX"}


@dataclass(frozen=True, eq=False)
class Node:
    code: str
    caption: str
    parent: "Node | None" = field(repr=False)
    subclass: str | None  # None for a main class, except E and F, which are their own subclass
    span: Range | None = None  # set below the subclass only

    @cached_property
    def path(self) -> tuple["Node", ...]:
        """From the main class down to this node."""
        return (*self.parent.path, self) if self.parent else (self,)


class Outline:
    """Built from two tables of code to caption: the lettered classes, and the numeric ranges."""

    def __init__(self, classes: Mapping[str, str], ranges: Mapping[str, str]) -> None:
        self.classes, self.ranges = dict(classes), dict(ranges)
        self._nodes: dict[str, Node] = {}
        self._subclasses: dict[str, Node] = {}
        self._spans: dict[str, list[tuple[Range, Node]]] = {}  # by subclass, widest first
        self._near: dict[tuple[str, int], list[tuple[Range, Node]]] = {}  # by whole number, narrowest first
        for code in sorted(classes):
            self._add_class(code, classes[code])
        spans = {span: code for code in reversed(self.ranges) if (span := parse_range(code))}
        for span in sorted(spans, key=lambda span: (-span.width, span.low, span.high[1] != "~")):
            if span.subclass in self._subclasses and spans[span] not in self._nodes:
                self._add_range(spans[span], span)

    def _add_class(self, code: str, caption: str) -> None:
        letters = code.rstrip("0123456789-")
        if len(code) == 1:
            node = Node(code, caption, None, code if code in "EF" else None)
        else:
            jurisdiction = len(letters) == 3 and letters[0] == "K" and letters not in _OWN_BRANCH
            node = Node(code, caption, self._nodes[letters[:2] if jurisdiction else letters[0]], letters)
        self._nodes[code] = node
        if node.subclass:
            self._subclasses[node.subclass] = node

    def _add_range(self, code: str, span: Range) -> None:
        wider = self._spans.setdefault(span.subclass, [])
        parent = next((node for other, node in reversed(wider) if other.covers(span)), self.subclass(span.subclass))
        self._nodes[code] = Node(code, self.ranges[code], parent, span.subclass, span)
        wider.append((span, self._nodes[code]))

    def __getitem__(self, code: str) -> Node:
        return self._nodes[code]

    def __contains__(self, code: str) -> bool:
        return code in self._nodes

    def __iter__(self) -> Iterator[Node]:
        return iter(self._nodes.values())

    def subclass(self, letters: str) -> Node:
        return self._subclasses[letters]

    def locate(self, call_number: CallNumber) -> Node:
        """Return the narrowest node that holds a call number."""
        letters = call_number.subclass
        whole = int(call_number.number or 0)
        if (letters, whole) not in self._near:
            spans = reversed(self._spans.get(letters, []))
            self._near[letters, whole] = [(s, node) for s, node in spans if s.low[0] < whole + 1 and whole <= s.high[0]]
        held = (node for span, node in self._near[letters, whole] if span.holds(call_number))
        return next(held, self.subclass(call_number.subclass))

    def node(self, text: str) -> Node | None:
        """Return the node with a code, in any case, or else the one that holds a call number; None for junk."""
        return self._nodes.get(text.strip().upper()) or self.lookup(text)

    def lookup(self, text: str) -> Node | None:
        """Return the node for a call number or for one of the outline's own ranges; None for junk."""
        node = self._nodes.get(text.strip().upper())
        if node and (node.code == "A" or "-" in node.code):
            return node
        call_number = parse(text)
        return self.locate(call_number) if call_number else None

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr((self.classes, self.ranges)).encode()).hexdigest()[:16]
