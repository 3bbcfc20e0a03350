"""Subject headings: their spelling, their kinds, and the authority that says which are current."""

from olclassify.headings.kinds import FIELDS, SUBJECTS, is_generic, is_subdivision
from olclassify.headings.spelling import filed_headings, heading_key, headings_in, variant_key, with_prefix

__all__ = [
    "FIELDS",
    "SUBJECTS",
    "filed_headings",
    "heading_key",
    "headings_in",
    "is_generic",
    "is_subdivision",
    "variant_key",
    "with_prefix",
]
