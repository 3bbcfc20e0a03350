"""Predictions as JSON Lines, CSV or MARCXML, written as they are read."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec

from olclassify.curator import Curator
from olclassify.formats.spreadsheet import safe_cell
from olclassify.prediction import Prediction
from olclassify.records import Edition, edition_key, work_key
from olclassify.store import Database, labels, predictions
from olclassify.store.database import batches

Predicted = Iterable[tuple[Edition, Prediction]]

_CSV_COLUMNS = [
    "edition",
    "work",
    "title",
    "model",
    "basis",
    "subclass",
    "score",
    "best",
    "accepted",
    "accepted_caption",
    "subjects",
    "evidence",
    "reason",
    "reviewed",
    "reviewed_subjects",
    "unattended_subjects",
]


def stored(db: Database, curator: Curator, classed_too: bool = False) -> Iterator[tuple[Edition, Prediction]]:
    for batch in batches(predictions.current(db, classed_too)):
        known = labels.of_works(db, (edition.work for edition, _ in batch))
        yield from ((e, curator.curate(msgspec.json.decode(body, type=Prediction), known[e.work])) for e, body in batch)


def as_object(edition: Edition, prediction: Prediction) -> dict[str, Any]:
    keys = {"edition": edition_key(edition.id), "work": work_key(edition.work), "title": edition.title}
    return keys | msgspec.to_builtins(prediction)


def write_predictions(predicted: Predicted, format: str, file: BinaryIO) -> None:
    {"jsonl": _write_jsonl, "csv": _write_csv, "marcxml": _write_marcxml}[format](predicted, file)
    file.flush()


def _write_jsonl(predicted: Predicted, file: BinaryIO) -> None:
    for pair in predicted:
        file.write(msgspec.json.encode(as_object(*pair)).replace("\u2028".encode(), b"\\u2028") + b"\n")


def _write_csv(predicted: Predicted, file: BinaryIO) -> None:
    import pandas as pd

    def row(edition: Edition, said: Prediction) -> dict[str, Any]:
        return as_object(edition, said) | {
            "subclass": said.subclasses[0].code if said.subclasses else None,
            "score": said.subclasses[0].score if said.subclasses else None,
            "accepted_caption": " / ".join(step.caption for step in said.accepted_path),
            "subjects": "; ".join(subject.heading for subject in said.subjects),
            "reviewed_subjects": "; ".join(subject.heading for subject in said.subjects if subject.reviewed),
            "unattended_subjects": "; ".join(subject.heading for subject in said.subjects if subject.unattended),
            "evidence": "; ".join(said.evidence),
        }

    pd.DataFrame(columns=_CSV_COLUMNS).to_csv(file, index=False)
    for batch in batches(predicted):
        pd.DataFrame([row(*pair) for pair in batch])[_CSV_COLUMNS].map(safe_cell).to_csv(
            file, index=False, header=False
        )


def _write_marcxml(predicted: Predicted, file: BinaryIO) -> None:
    """Only what is accepted, unattended or reviewed is written, since a catalogue shows no doubt."""
    from pymarc import Field, Indicators, Record, Subfield, XMLWriter

    def field(tag: str, indicators: str, *subfields: tuple[str, str]) -> Field:
        return Field(tag, Indicators(*indicators), [Subfield(*subfield) for subfield in subfields if subfield[1]])

    writer = XMLWriter(file)
    for edition, said in predicted:
        record = Record(force_utf8=True, leader="00000nam a22000005u 4500")
        record.add_field(Field("001", data=f"OL{edition.id}M"))
        record.add_field(field("245", "00", ("a", edition.title), ("b", edition.subtitle)))
        # An 050's second indicator 4 says that the Library of Congress did not assign it.
        made = [("050", " 4", step.code, step.score, said.reviewed) for step in said.accepted_path[-1:]]
        made += [("653", "  ", s.heading, s.score, s.reviewed) for s in said.subjects if s.unattended or s.reviewed]
        for number, (tag, indicators, value, score, reviewed) in enumerate(made, 1):
            link = (
                "8",
                f"{number}\\p",
            )  # ties the field to its 883, whose indicator is "fully" or "partially" generated
            process = ("a", f"olclassify {said.model}" + (", reviewed" if reviewed else ""))
            record.add_ordered_field(field(tag, indicators, link, ("a", value)))
            record.add_ordered_field(field("883", "1 " if reviewed else "0 ", link, process, ("c", f"{score:.2f}")))
        writer.write(record)
    writer.close(close_fh=False)
    file.write(b"\n")
