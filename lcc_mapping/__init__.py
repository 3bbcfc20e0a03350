"""Library of Congress call numbers, and the outline that gives them their meaning."""

from lcc_mapping.call_numbers import CallNumber, WholeCallNumber, class_number, parse, parse_whole, subclass_letters
from lcc_mapping.outline import Node, Outline
from lcc_mapping.tables import OutlineError, builtin_outline, read_outline

__all__ = [
    "CallNumber",
    "Node",
    "Outline",
    "OutlineError",
    "WholeCallNumber",
    "builtin_outline",
    "class_number",
    "parse",
    "parse_whole",
    "read_outline",
    "subclass_letters",
]
