"""Read the Library of Congress's download, a table of headings, and an operator's rules."""

from itertools import chain
from pathlib import Path

from isal import igzip, isal_zlib

from lcc_mapping.delimited import decode, read_table
from olclassify.errors import BadSetting
from olclassify.headings.authority import Authority, build_authority
from olclassify.headings.spelling import heading_key
from olclassify.headings.triples import read_triples

MAX_TABLE_BYTES = 200_000_000  # unpacked; the whole list is a tenth of this
_MAX_LINE = 1_000_000


def read_authority(path: Path, name: str = "") -> Authority:
    """Read N-Triples, or a table with a `heading` column and perhaps an `id`. Either may be gzipped."""
    try:
        with path.open("rb") as raw, igzip.open(raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw as file:
            first = file.readline(_MAX_LINE)
            if first.lstrip().startswith((b"<http", b"_:", b"# BEGIN")):
                authority = read_triples(chain([first], iter(lambda: file.readline(_MAX_LINE), b"")))
            else:
                authority = _from_table(first + file.read(MAX_TABLE_BYTES))
        if not authority.terms:
            raise ValueError("it holds no headings")
    except (OSError, EOFError, ValueError, SyntaxError, isal_zlib.error) as error:  # type: ignore[misc]
        cause = getattr(error, "strerror", None) or error
        raise BadSetting(f"Cannot read the subject headings in {name or path}: {cause}") from error
    return authority


def _from_table(data: bytes) -> Authority:
    if len(data) > MAX_TABLE_BYTES:
        raise ValueError(f"it is larger than {MAX_TABLE_BYTES // 10**6} MB")
    rows = read_table(decode(data), ["heading"], ["id"], bare_tabs=True)
    return build_authority([(row["id"].rpartition("/")[2].lower(), row["heading"]) for _, row in rows])


def read_rules(path: Path) -> dict[str, str]:
    """Read a table of `heading` and `replacement`. A heading with no replacement is denied."""
    rules: dict[str, str] = {}
    try:
        for line, row in read_table(decode(path.read_bytes()), ["heading", "replacement"]):
            if not row["heading"] or "--" in row["heading"]:
                raise ValueError(f"line {line} needs one heading, with no subdivisions")
            if rules.setdefault(heading_key(row["heading"]), row["replacement"]) != row["replacement"]:
                raise ValueError(f"line {line} gives '{row['heading']}' a second replacement")
    except (OSError, ValueError) as error:
        raise BadSetting(f"Cannot read the rules in {path}: {getattr(error, 'strerror', None) or error}") from error
    return rules
