"""Read the Library of Congress's subject headings from its N-Triples downloads, MADS or SKOS."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from olclassify.headings.authority import Authority, build_authority, parts_of
from olclassify.headings.kinds import PEOPLE, PLACES, SUBJECTS, TIMES
from olclassify.progress import Progress

_BEGIN = b"# BEGIN"
_TRIPLE = re.compile(
    rb"""\s*(\S+)\s+<[^>#]*\#(type|authoritativeLabel|prefLabel|altLabel|variantLabel|literalForm|hasVariant
      |hasEarlierEstablishedForm|useInstead|seeAlso|deletionNote|changeNote|note|isMemberOfMADSCollection|member)>
      \s+(?:("(?:[^"\\]|\\.)*")(?:@en)?|(<[^>]*>|_:\S+))\s*\.""",
    re.VERBOSE | re.I,
)
_HEADING_URI = re.compile(r"<https?://id\.loc\.gov/authorities/subjects/(sh\w+)>")
_SUCCESSOR_IN_NOTE = re.compile(r"\(DLC\) ?sh ?(\d+)")
_SUBDIVISION_NOTE = re.compile(r"Use as an? [\w ]*subdivision")
_FIELD_OF_TYPE = {
    **dict.fromkeys(("Geographic", "HierarchicalGeographic"), PLACES),
    **dict.fromkeys(("PersonalName", "FamilyName"), PEOPLE),
    "Temporal": TIMES,
    **dict.fromkeys(("Topic", "GenreForm", "CorporateName", "ConferenceName", "Title", "NameTitle"), SUBJECTS),
}
_TAG_OF_TYPE = {"CorporateName": "610", "ConferenceName": "611", "Title": "630"}

Node = defaultdict[str, list[str]]  # the objects of one subject's triples, by predicate


@dataclass
class _Records:
    headings: list[tuple[str, str]] = field(default_factory=list)
    variants: list[tuple[str, str]] = field(default_factory=list)
    subdivision_ids: set[str] = field(default_factory=set)
    fields: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)


def read_triples(lines: Iterable[bytes]) -> Authority:
    """Build an authority from the lines of a download."""
    records = _Records()
    progress = Progress("Reading subject headings")
    for own_id, graph in _graphs(lines):
        for subject, node in graph.items():
            uri = _HEADING_URI.fullmatch(subject)
            # A record repeats the labels of the headings that it links to, and not always rightly.
            if uri and own_id in (None, uri[1]):
                _read_record(uri[1], node, graph, records)
                progress.advance()
            elif subject.endswith("/collection_Subdivisions>"):
                records.subdivision_ids.update(_HEADING_URI.findall(" ".join(node["member"])))
    subdivision_ids = records.subdivision_ids
    if not records.fields:  # it is the SKOS file, which may leave subdivisions unmarked
        subdivision_ids |= _likely_subdivisions(records.headings, subdivision_ids)
    headings = [(id, label) for id, label in records.headings if id not in subdivision_ids]
    subdivisions = [label for id, label in records.headings if id in subdivision_ids]
    return build_authority(headings, records.variants, subdivisions, records.fields, records.tags)


def _graphs(lines: Iterable[bytes]) -> Iterator[tuple[str | None, dict[str, Node]]]:
    """Yield each record's id and its triples by subject. A file with no "# BEGIN" lines is one graph with no id."""
    id = None
    graph = defaultdict[str, Node](lambda: defaultdict(list))
    for line in lines:
        if line.startswith(_BEGIN):
            yield id, dict(graph)
            id = line.decode().strip().rpartition("/")[2]
            graph.clear()
        elif triple := _TRIPLE.match(line):
            subject, predicate, literal, other = triple.groups()
            graph[subject.decode()][predicate.decode()].append(_text(literal.decode()) if literal else other.decode())
    yield id, dict(graph)


def _text(literal: str) -> str:
    # The escapes of N-Triples are all Python's too.
    return ast.literal_eval(literal) if "\\" in literal else literal[1:-1]


def _read_record(id: str, node: Node, graph: dict[str, Node], records: _Records) -> None:
    labels = node["authoritativeLabel"] or node["prefLabel"]
    if not labels or any(kind.endswith("#DeprecatedAuthority>") for kind in node["type"]):
        successors = _HEADING_URI.findall(" ".join(node["useInstead"] + node["seeAlso"]))
        notes = " ".join(node["deletionNote"] + node["changeNote"])
        successors = successors or [f"sh{number}" for number in _SUCCESSOR_IN_NOTE.findall(notes)]
        former = labels + node["variantLabel"] + node["literalForm"]
        records.variants += [(successor, label) for successor in successors for label in former]
        return

    records.headings.append((id, labels[0]))
    linked = (graph[other] for other in node["hasVariant"] + node["hasEarlierEstablishedForm"] if other in graph)
    variants = [label for other in linked for label in other["variantLabel"]]
    variants += [label for label in node["altLabel"] if not label.startswith("_:")]
    records.variants += [(id, variant) for variant in variants]

    collections = " ".join(node["isMemberOfMADSCollection"])
    is_marked = "/collection_Subdivisions>" in collections or any(map(_SUBDIVISION_NOTE.match, node["note"]))
    if is_marked and "/collection_LCSHAuthorizedHeadings>" not in collections:
        records.subdivision_ids.add(id)

    parts = parts_of(labels[0])
    if len(parts) == 1 and _by_type(node, _FIELD_OF_TYPE):
        _note_kind(parts[0], node, records)
    elif node["authoritativeLabel"]:  # its components are nodes of their own
        for other in graph.values():
            label = next(iter(other.get("authoritativeLabel", ())), "")
            if label in parts and label not in records.fields:
                _note_kind(label, other, records)


def _note_kind(label: str, node: Node, records: _Records) -> None:
    if own_field := _by_type(node, _FIELD_OF_TYPE):
        records.fields[label] = own_field
    if tag := _by_type(node, _TAG_OF_TYPE):
        records.tags[label] = tag


def _by_type(node: Node, table: dict[str, str]) -> str | None:
    types = (kind.rpartition("#")[2].removesuffix(">") for kind in node.get("type", ()))
    return next(filter(None, map(table.get, types)), None)


def _likely_subdivisions(headings: list[tuple[str, str]], marked: set[str]) -> set[str]:
    """Return the ids of the records that look like subdivisions.

    The Library began to make such records in 1999. So they are those of that year or later whose label follows other
    headings, and those that start with such a label where no older heading has it.
    """
    split = {id: parts_of(label) for id, label in headings}
    following = {part for parts in split.values() for part in parts[1:]}
    single = {id: parts[0] for id, parts in split.items() if len(parts) == 1}
    found = {id for id, label in single.items() if id in marked or (_is_since_1999(id) and label in following)}
    only_subdivisions = {single[id] for id in found} - {label for id, label in single.items() if id not in found}
    return found | {id for id, parts in split.items() if parts[0] in only_subdivisions}


def _is_since_1999(id: str) -> bool:
    """Tell by the year that starts a record's number: two digits until 2000, and four after it."""
    return len(id) == len("sh2001000001") or (len(id) == len("sh99000001") and id[2:4] in ("99", "00"))
