"""The words, headings and numbers of a book that speak most for a label."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from olclassify.analysis.identifiers import dewey_number
from olclassify.analysis.stop_words import STOP_WORDS
from olclassify.book import Book
from olclassify.estimators.network import Network, Vectors, add_scaled, dot
from olclassify.features.bags import Described
from olclassify.features.fields import SOURCES, Source, values_of
from olclassify.kernels import NONE, Flags, Ints, Ranking, insert, kernel, new_ranking
from olclassify.model.shortlists import Reading

# How a whole value of each source is shown. The others, such as a period, would tell a reader nothing.
_SHOWN: dict[Source, str] = {
    "subjects": "subject: {}",
    "dewey": "Dewey {}",
    "authors": "other books by {}",
    "series": "series: {}",
    "classes": "class {}",
}
_WORDY: tuple[Source, ...] = ("title", "other_titles", "description", "keywords")
_LEAST_SHARE = 0.25  # of what the best evidence weighs


def evidence_for(
    network: Network, reading: Reading, books: Sequence[Book], wanted: Sequence[tuple[int, ...]], count: int
) -> list[list[str]]:
    """Return the evidence for each wanted label.

    That is a book's place in the reading, and then the network's row of each label on the way down the tree.
    """
    if not wanted:
        return []
    rows, cells, fields, described, *_ = reading
    is_wordy = [field.cut in ("words", "bigrams") and field.source in _WORDY for field in fields]
    is_whole = [field.cut in ("values", "names") and field.source in _SHOWN for field in fields]
    owners, labels = (part.copy() for part in np.hsplit(np.array(wanted, np.int32), [1]))
    places = _weightiest(
        network.features, network.labels, described, np.logical_or(is_wordy, is_whole), owners.ravel(), labels, count
    ).ids
    pairs, ranks = np.nonzero(places != NONE)
    chosen = places[pairs, ranks]
    text = cells.text.tobytes()
    found: list[dict[str, str]] = [{} for _ in wanted]
    for pair, field, (start, stop) in zip(
        pairs.tolist(), described.fields[chosen].tolist(), described.spans[chosen].tolist(), strict=True
    ):
        if is_wordy[field]:
            phrase = text[start:stop].decode(errors="ignore")
            if not STOP_WORDS.issuperset(phrase.split()):
                found[pair][phrase] = phrase if phrase.isascii() else unicodedata.normalize("NFC", phrase)
            continue
        source = fields[field].source
        owner = wanted[pair][0]
        line = text.count(b"\n", cells.starts[SOURCES.index(source) * cells.books + owner], start)
        book = books[rows[owner]]
        # A number speaks through its prefixes, but is shown once, and whole.
        if source in ("dewey", "classes"):
            found[pair][source] = _SHOWN[source].format(_number_with(book, source, values_of(book, source)[line]))
        else:
            phrase = _SHOWN[source].format(values_of(book, source)[line].strip(" ,"))
            found[pair][phrase] = phrase
    return [list(own.values()) for own in found]


def _number_with(book: Book, source: Source, prefix: str) -> str:
    numbers = list(filter(None, map(dewey_number, book.dewey))) if source == "dewey" else book.classes
    return next((number for number in numbers if number.startswith(prefix)), numbers[0])


@kernel
def _weightiest(
    features: Vectors, labels: Vectors, described: Described, is_shown: Flags, books: Ints, rows: Ints, count: int
) -> Ranking:
    """Rank each book's features by what they add to a label's logit, past the hidden layer."""
    bags = described.bags
    best = new_ranking(len(books), count)
    label = np.empty(labels.values.shape[1], np.float32)
    for n, book in enumerate(books):
        label[:] = 0
        for row in rows[n]:
            add_scaled(label, labels.values[row], labels.scales[row])
        for place in range(bags.starts[book], bags.starts[book + 1]):
            if is_shown[described.fields[place]]:
                feature = bags.features[place]
                weight = dot(label, features.values[feature]) * features.scales[feature] * bags.weights[place]
                if weight > best.scores[n, -1]:
                    insert(best.ids[n], best.scores[n], place, weight)
        for rank in range(count):
            if best.scores[n, rank] < _LEAST_SHARE * best.scores[n, 0]:
                best.ids[n, rank] = NONE
    return best
