import io

import pytest

import olclassify
from olclassify.classify.files import classify_items
from olclassify.curation.curator import Curator
from olclassify.curation.slurs import Blocklist
from olclassify.formats.detection import open_records
from olclassify.formats.fields import column_names
from olclassify.formats.record_file import Options
from olclassify.headings.authority import build_authority
from tests.books import LINEAR, TOPICS, records


@pytest.fixture(scope="session")
def enrich():
    """Returns a file with results added. It keeps the books that it read, and each one's subclass or problem."""
    model = olclassify.train(records(1_000), LINEAR)
    authority = build_authority([(f"sh{n}", heading) for n, (_, heading, _) in enumerate(TOPICS.values())])
    curator = Curator(authority, Blocklist(), model.spec.labels.outline, 3, 0.9)

    def enrich(data, name, columns=(), **options):
        file = open_records(io.BytesIO(data), name, Options(column_names(columns), **options))
        answered = list(classify_items(model, curator, file.items()))
        enrich.books, enrich.remarks = [item.book for item, _ in answered if item.book], file.remarks
        enrich.said = [
            item.problem or said.reason or said.subclasses[0].code for item, said in answered if said or item.problem
        ]
        file.write(answered, output := io.BytesIO(), unsure := io.BytesIO())
        enrich.unsure = unsure.getvalue()
        return output.getvalue()

    return enrich
