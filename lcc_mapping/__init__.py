"""Library of Congress call numbers, and the outline that gives them their meaning."""

from lcc_mapping.call_numbers import CallNumber, parse, subclass_letters
from lcc_mapping.outline import Node, Outline
from lcc_mapping.tables import OutlineError, builtin_outline, read_outline

__all__ = [
    "CallNumber",
    "Node",
    "Outline",
    "OutlineError",
    "builtin_outline",
    "parse",
    "read_outline",
    "subclass_letters",
]
