"""A file of records that is sent to the server: its results, and the same file with those added."""

import base64
import io
from itertools import islice
from typing import Any, NamedTuple

from olclassify.classify.files import classify_items, result_of
from olclassify.curation.curator import Curator
from olclassify.errors import InputError, TooBig, describe
from olclassify.formats.record_file import Item, RecordFile, Written
from olclassify.model.classifier import Model
from olclassify.prediction import Prediction

MAX_RECORDS = 10_000
_MAX_PARTS = 20 * MAX_RECORDS  # with the rows that are empty, and the elements of an envelope


class Upload(NamedTuple):
    records: RecordFile
    answered: list[tuple[Item, Prediction | None]]

    @staticmethod
    def classified(records: RecordFile, model: Model, curator: Curator) -> "Upload":
        items = []
        count = 0
        for item in islice(records.items(), _MAX_PARTS + 1):
            items.append(item)
            count += bool(item.book or item.problem)
            if count > MAX_RECORDS or len(items) > _MAX_PARTS:
                raise TooBig(f"{records.name} has more than {MAX_RECORDS:,} records; the command takes any number")
        if not count:
            raise InputError(f"{records.name} holds no record")
        return Upload(records, list(classify_items(model, curator, items)))

    def results(self) -> list[dict[str, Any]]:
        return [result for item, said in self.answered if (result := result_of(item, said))]

    def shown(self) -> dict[str, Any]:
        """Return what the page shows, which is just what the download holds. That is in the page, so none is stored."""
        rows = [
            (item, self.records.written(item, said) if said else Written(f"not read: {item.problem}"))
            for item, said in self.answered
            if said or item.problem
        ]
        found = {"rows": rows, "changed": sum(own.is_changed for _, own in rows), "remarks": self.records.remarks}
        try:
            self.records.write(self.answered, output := io.BytesIO())
        except InputError as error:
            return found | {"download": None, "refusal": describe(error)}
        return found | {"download": base64.b64encode(output.getvalue()).decode()}
