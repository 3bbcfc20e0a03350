"""How alike books are, by the model's own vectors, their authors and their classes. A shared word alone is little."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lcc_mapping import subclass_letters
from olclassify.arrays import l2_normalize
from olclassify.book import Book
from olclassify.features.bags import bags_of, count_features
from olclassify.features.fields import read_cells
from olclassify.features.identity import author_key
from olclassify.kernels import NONE, Floats
from olclassify.model import inputs
from olclassify.model.labels import SUBCLASSES, whole_number
from olclassify.model.lines import Line
from olclassify.model.parts import FEATURES, TERMS
from olclassify.model.shortlists import HIDDEN_FOR_CLASSES, Shortlister
from olclassify.model.spec import NETWORK, WORDS
from olclassify.prediction import Prediction

_OF_VECTORS, _OF_NUMBER, _OF_AUTHOR, _OF_WORDS = 0.45, 0.2, 0.15, 0.2
_OF_ANY_SUBCLASS = 0.1  # what is left of the likeness of a book in a subclass that this one cannot be in
_LEANING = 6  # to a book's own subclass, in the search for its precedents
_MOST_PRECEDENTS = 60


def chances_of(book: Book, said: Prediction | None) -> tuple[dict[str, float], dict[str, float]]:
    """Return how likely a book is to be in each subclass, and to have each whole class number."""
    if book.classes or not said:
        numbers = filter(None, map(whole_number, book.classes))
        return dict.fromkeys(map(subclass_letters, book.classes), 1.0), dict.fromkeys(numbers, 1.0)
    return {own.code: own.score for own in said.subclasses}, {
        str(whole_number(n.number)): n.score for n in said.numbers
    }


def precedents_of(shortlister: Shortlister, book: Book, said: Prediction | None) -> list[Line]:
    """Return the training books that the searches find nearest to a record, in its likely subclasses first."""
    names = shortlister.spec.label_names[SUBCLASSES]
    catalogue = shortlister.catalogue
    subclasses, _ = chances_of(book, said)
    chances = np.array([subclasses.get(name, 0) for name in names], np.float32)
    voters = shortlister.find([book], {}, _LEANING * chances[None]).ballot.voters(SUBCLASSES)
    nearness: defaultdict[int, float] = defaultdict(float)
    for neighbours, _ in voters.values():
        for row, score in zip(neighbours.ids[0].tolist(), neighbours.scores[0].tolist(), strict=True):
            nearness[row] += score
    nearness.pop(NONE, None)
    rows = np.array(list(nearness), np.int32)
    given = catalogue.given.subclasses
    scores = np.array(list(nearness.values())) * (_OF_ANY_SUBCLASS + chances[given.items[given.starts[rows]]])
    return catalogue.first_lines_of(rows[np.argsort(-scores, kind="stable")[:_MOST_PRECEDENTS]])


def likeness(shortlister: Shortlister, book: Book, said: Prediction | None, others: Sequence[Book]) -> Floats:
    """Return how alike a record is to each of some others, from 0 to 1."""
    design = shortlister.spec.design
    vocabularies = shortlister.catalogue.vocabularies
    cells = read_cells([book, *others])
    bags = bags_of(cells, inputs.without(design.fields, HIDDEN_FOR_CLASSES), vocabularies[FEATURES]).bags
    vectors = shortlister.members.networks[NETWORK].vectors(bags, np.empty((cells.books, 0), np.float32))
    if exemplars := shortlister.members.exemplars.get(NETWORK):
        vectors -= exemplars.projection.mean
    vectors = l2_normalize(vectors)

    fields = design.searches[WORDS].fields
    terms = count_features(cells, fields).with_counts_of(vocabularies[TERMS])  # they may share words that it never saw
    words = inputs.as_rows(bags_of(cells, fields, terms, unit_length=True).bags, len(terms))

    subclasses, numbers = chances_of(book, said)
    author = author_key(book)
    best = max(subclasses.values(), default=0)
    in_subclass = [max((subclasses.get(subclass_letters(c), 0) for c in own.classes), default=0) for own in others]
    in_number = [max((numbers.get(str(whole_number(c)), 0) for c in own.classes), default=0) for own in others]
    is_by_author = np.array([bool(author) and author_key(own) == author for own in others])
    closeness = (
        _OF_VECTORS * (vectors[1:] @ vectors[0]).clip(0) + _OF_WORDS * (words[1:] @ words[:1].T).toarray().ravel()
    )
    closeness += _OF_NUMBER * np.sqrt(in_number) + _OF_AUTHOR * is_by_author
    # The likeliest subclass leads, however unsure it is; but then no book is very alike.
    fit = (np.array(in_subclass) / best) ** 2 * best**0.5 if best else np.ones(len(others))
    return (closeness * (_OF_ANY_SUBCLASS + (1 - _OF_ANY_SUBCLASS) * fit)).astype(np.float32).clip(max=1)
