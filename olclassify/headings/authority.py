"""The authority: which headings are current, how they are spelled, and what replaced the former ones."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, msgpack

from olclassify.headings.filing import infer_fields
from olclassify.headings.kinds import FIELDS, PEOPLE, PLACES, is_generic
from olclassify.headings.spelling import heading_key, headings_in, variant_key

_URI = "http://id.loc.gov/authorities/subjects/"


class Term(NamedTuple):
    """A current heading, or a part of one."""

    heading: str
    field: str | None  # None where it is unsure
    uri: str | None  # None for a part that is no heading by itself
    only_narrows: bool  # it is an aspect or a form that never comes first in a heading


@lru_cache(maxsize=100_000)
def _term(packed: str, heading: str) -> Term:
    rows = [line.split("\t") for line in packed.split("\n")]
    spelling, field, id, only_narrows = next((row for row in rows if row[0] == heading), rows[0])
    return Term(spelling, FIELDS[int(field)] if field else None, _URI + id if id else None, bool(only_narrows))


class Authority(Struct):
    """With no terms, nothing is authorised. Values are packed as text, so that 300,000 of them load at once."""

    terms: dict[str, str] = {}  # by key; a line for each heading that has the key
    successors: dict[str, str] = {}  # by the key of a former or variant form; a line for each heading that it leads to
    rules: dict[str, str] = {}  # the operator's replacement by key, or nothing for a heading that is denied
    held: set[str] = set()  # the keys of the headings that the operator wants reviewed
    version: str = ""  # changes with the terms and the successors
    tags: dict[str, str] = {}  # by key, the MARC tag of each body, meeting and title, if the source tells them

    def find(self, heading: str) -> Term | None:
        """Return the current heading that this is a spelling of."""
        packed = self.terms.get(heading_key(heading))
        return _term(packed, heading) if packed else None

    def choices(self, heading: str) -> list[list[str]]:
        """Return the ways to write a heading today, each as its parts.

        That is one way for most, none for a denied heading, and several for a former one that was split.
        """
        key = heading_key(heading)
        if key in self.rules:
            ways = [self.rules[key]]
        elif key in self.terms or key not in self.successors:
            return [[self._spelling(heading)]]
        else:
            ways = [self.rules.get(heading_key(way), way) for way in self.successors[key].split("\n")]
        return [list(map(self._spelling, headings_in([way]))) for way in ways if way]

    def replaces(self, heading: str) -> bool:
        """Tell whether a heading is a former one, or one that a rule denies or replaces."""
        return heading_key(heading) in self.successors or heading_key(heading) in self.rules

    def _spelling(self, heading: str) -> str:
        term = self.find(heading)
        return term.heading if term else heading

    def current(self, headings: Iterable[str]) -> list[str]:
        """Return headings as they are written today, less the denied. One with several successors stays as it is."""
        found: list[str] = []
        for heading in headings:
            ways = self.choices(heading)
            found += [heading] if len(ways) > 1 else [part for way in ways for part in way]
        return list(dict.fromkeys(found))

    def is_generic(self, heading: str) -> bool:
        """Tell whether a heading says next to nothing alone."""
        term = self.find(heading)
        return is_generic(heading) or bool(term and term.only_narrows)

    def is_among(self, heading: str, others: Iterable[str]) -> bool:
        """Tell whether any of the others is this heading, if only as a former form or a loose plural."""
        key = heading_key(heading)
        variant = variant_key(heading)
        for other in others:
            if key in map(heading_key, [other, *self.current([other])]):
                return True
            if variant_key(other) == variant and not (self.find(other) and self.find(heading)):
                return True
        return False

    def headings(self) -> list[str]:
        return [packed.partition("\t")[0] for packed in self.terms.values()]

    def subset(self, headings: Iterable[str]) -> "Authority":
        """Return what this authority says of some headings, and of their successors."""
        keys = {heading_key(part) for h in headings for way in [[h], *self.choices(h)] for part in way}
        tables = self.terms, self.successors, self.rules, self.tags
        terms, successors, rules, tags = ({key: table[key] for key in sorted(keys & table.keys())} for table in tables)
        return Authority(terms, successors, rules, self.held & keys, tags=tags)


def build_authority(
    headings: Sequence[tuple[str, str]],
    variants: Iterable[tuple[str, str]] = (),
    subdivisions: Sequence[str] = (),
    stated_fields: Mapping[str, str] | None = None,
    stated_tags: Mapping[str, str] | None = None,
) -> Authority:
    """Build an authority.

    `headings` are pairs of an id and a heading, and `variants` of a heading's id and a former or variant form.
    `subdivisions` may only follow a heading. `stated_fields` and `stated_tags` are what the Library's own data says.
    """
    split = [parts_of(heading) for _, heading in headings]
    ids = {parts[0]: id for (id, _), parts in zip(headings, split, strict=True) if len(parts) == 1}
    leading = {parts[0] for parts in split}
    uses = Counter(part for parts in [*split, *map(parts_of, subdivisions)] for part in parts)
    fields = infer_fields(split, uses) | dict(stated_fields or {})
    terms = defaultdict[str, list[str]](list)
    for part in sorted(uses, key=lambda part: (part not in ids, -uses[part], part)):
        key = heading_key(part)
        field = fields[part]
        if key and (part in leading or key not in terms):  # a rarer spelling of a subdivision is a slip
            only_narrows = "1" if part not in leading and field not in (PLACES, PEOPLE) else ""
            terms[key].append(f"{part}\t{FIELDS.index(field) if field else ''}\t{ids.get(part, '')}\t{only_narrows}")
    by_id = dict(headings)
    successors = defaultdict[str, list[str]](list)
    for id, variant in variants:
        if id in by_id and "--" not in variant and (key := heading_key(variant)) not in terms:
            successors[key].append(by_id[id])
    authority = Authority(
        {key: "\n".join(lines) for key, lines in terms.items()},
        {key: "\n".join(sorted(set(lines))) for key, lines in successors.items()},
        tags={heading_key(heading): tag for heading, tag in (stated_tags or {}).items()},
    )
    authority.version = hashlib.sha256(msgpack.encode(authority)).hexdigest()[:16]
    return authority


def parts_of(heading: str) -> list[str]:
    return [" ".join(part.split()) for part in heading.split("--")]
