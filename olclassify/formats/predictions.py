"""Editions' predictions as JSON Lines, CSV, Parquet, MARCXML or a search index's fields, written as they are read."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from os.path import commonprefix
from typing import IO, Any, NamedTuple

import msgspec

from lcc_mapping import Outline
from lcc_mapping.sorting import openlibrary_sortable
from olclassify.book import Book
from olclassify.formats.marc.brief import brief_record
from olclassify.formats.marc.xml import NAMESPACE
from olclassify.formats.spreadsheet import safe_cell
from olclassify.prediction import Prediction
from olclassify.records import Edition, details_of, edition_key, is_work, work_key

_CSV_COLUMNS = """edition work title model basis subclass score best accepted accepted_caption subjects evidence
    reason reviewed reviewed_subjects unattended_subjects subject_scores numbers isbns authors year
    call_number call_number_score call_number_status note""".split()


class Predicted(NamedTuple):
    edition: Edition
    authors: list[str]
    prediction: Prediction

    def to_dict(self) -> dict[str, Any]:
        edition = self.edition
        keys = {"edition": edition_key(edition.id), "work": work_key(edition.work), "title": edition.title}
        return (
            keys
            | self.prediction.to_dict()
            | {"isbns": details_of(edition).isbns, "authors": self.authors, "year": edition.year}
        )


def write_predictions(predicted: Iterator[Predicted], format: str, file: IO[bytes], outline: Outline) -> None:
    if format == "solr":
        write_lines(_index_fields(predicted, outline), file)
    elif format == "jsonl":
        write_lines(map(Predicted.to_dict, predicted), file)
    else:
        {"csv": _write_csv, "parquet": _write_parquet, "marcxml": _write_marcxml}[format](predicted, file)
    file.flush()


def write_lines(objects: Iterable[Any], file: IO[bytes]) -> None:
    for one in objects:
        file.write(msgspec.json.encode(one).replace("\u2028".encode(), b"\\u2028") + b"\n")


def _index_fields(predicted: Iterable[Predicted], outline: Outline) -> Iterator[dict[str, Any]]:
    """Yield each work with the narrowest accepted class that its editions share, if that is a subclass or narrower."""
    for work, own in groupby(predicted, lambda row: row.edition.work):
        paths: Any = [[node.code for node in row.prediction.accepted_path] for row in own if row.prediction.accepted]
        shared = commonprefix(paths)
        if is_work(work) and shared and (node := outline.node(shared[-1])) and (code := openlibrary_sortable(node)):
            yield {"key": work_key(work), "lcc": [code], "lcc_sort": code}


def _write_csv(predicted: Iterator[Predicted], file: IO[bytes]) -> None:
    import pandas as pd

    def row(one: Predicted) -> dict[str, Any]:
        said = one.prediction
        plain = one.to_dict()
        return plain | {
            "subclass": said.subclasses[0].code if said.subclasses else None,
            "score": said.subclasses[0].score if said.subclasses else None,
            "accepted_caption": " / ".join(step.caption for step in said.accepted_path),
            "subjects": "; ".join(subject.heading for subject in said.subjects),
            "subject_scores": "; ".join(str(subject.score) for subject in said.subjects),
            "reviewed_subjects": "; ".join(subject.heading for subject in said.subjects if subject.reviewed),
            "unattended_subjects": "; ".join(subject.heading for subject in said.subjects if subject.unattended),
            "numbers": "; ".join(number.number for number in said.numbers),
            "year": str(one.edition.year or ""),
            **{name: "; ".join(plain[name]) for name in ("evidence", "isbns", "authors")},
        }

    pd.DataFrame(columns=_CSV_COLUMNS).to_csv(file, index=False)
    while rows := list(map(row, islice(predicted, 2_000))):
        pd.DataFrame(rows)[_CSV_COLUMNS].map(safe_cell).to_csv(file, index=False, header=False)


def _write_parquet(predicted: Iterator[Predicted], file: IO[bytes]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    text = pa.string()
    texts = pa.list_(pa.string())
    score = pa.float64()
    flag = pa.bool_()

    def items(**fields: Any) -> Any:
        return pa.list_(pa.struct(fields))

    schema = pa.schema(
        {
            **dict.fromkeys(("edition", "work", "title", "model", "basis", "best", "accepted", "reason", "note"), text),
            **dict.fromkeys(("isbns", "authors", "evidence", "given_classes"), texts),
            **dict.fromkeys(("call_number", "call_number_status"), text),
            "call_number_score": score,
            "year": pa.int16(),
            "reviewed": flag,
            "subclasses": items(code=text, score=score),
            "path": items(code=text, caption=text, score=score),
            "numbers": items(number=text, score=score, precedents=items(edition=text, title=text, call_number=text)),
            "subjects": items(
                heading=text,
                score=score,
                unattended=flag,
                field=text,
                uri=text,
                reviewed=flag,
                evidence=texts,
                precedents=texts,
            ),
        }
    )
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        while rows := [one.to_dict() for one in islice(predicted, 20_000)]:
            writer.write_table(pa.Table.from_pylist(rows, schema))


def _write_marcxml(predicted: Iterator[Predicted], file: IO[bytes]) -> None:
    file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{NAMESPACE}">\n'.encode())
    for edition, authors, said in predicted:
        languages = edition.languages.split()
        isbns = details_of(edition).isbns
        book = Book(edition.full_title, authors=authors, year=edition.year, languages=languages, isbns=isbns)
        file.write(f"{brief_record(f'OL{edition.id}M', book, said)}\n".encode())
    file.write(b"</collection>\n")
