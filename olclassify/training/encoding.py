"""Ask the pretrained encoder for the embeddings of the training books, and of the labels' names."""

import numpy as np

from olclassify.arrays import slices
from olclassify.book import Book
from olclassify.estimators.embeddings import Embeddings
from olclassify.estimators.exemplars import Projection
from olclassify.features import encoder
from olclassify.files import atomic
from olclassify.model import inputs
from olclassify.model.labels import HEADINGS, NUMBERS, RANGES, SUBCLASSES
from olclassify.model.persistence import save_part
from olclassify.progress import Progress
from olclassify.training.workspace import ENCODING_PARTS, Workspace

_DIMENSIONS, _WHITENING = 192, 0.5
_AT_ONCE = 8_000  # books. A heading that several of them have is encoded once


def copy_encoder(workspace: Workspace) -> None:
    """Put the encoder's files into the model, which then needs nothing else."""
    folder = workspace.find_encoder(str(workspace.spec.config.encoder))
    for name, content in encoder.files_in(folder).items():
        with atomic(workspace / name) as file:
            file.write(content)


def encode_books(workspace: Workspace, part: int) -> None:
    """Write the embeddings of one part of the books."""
    books = workspace.examples(np.arange(part, workspace.books, ENCODING_PARTS, dtype=np.int32))
    progress = Progress("Asking the encoder", len(books))
    found = []
    for some in slices(len(books), _AT_ONCE) or [slice(0, 0)]:
        found.append(inputs.encode(books[some], workspace.spec.design, workspace.encoder, together=True))
        progress.advance(len(books[some]))
    save_part(workspace.root, f"work/encoded/{part}", np.concatenate(found))


def index_embeddings(workspace: Workspace) -> None:
    """Write a short embedding of each book, and of each label's name."""
    design, labels = workspace.spec.design, workspace.spec.labels
    rows = np.arange(workspace.books, dtype=np.int32)
    books = np.concatenate(
        [inputs.book_embeddings(workspace.encoded(rows[some]), design) for some in slices(len(rows), 10_000)]
    )
    projection = Projection.fit(books, _DIMENSIONS, _WHITENING)

    def of_names(names: list[str]) -> np.ndarray:
        encoded = inputs.encode(list(map(Book, names)), design, workspace.encoder, together=True)
        return projection.apply(inputs.book_embeddings(encoded, design))

    # A caption such as "History" means little without the one above it.
    captions = [
        " ".join(step.caption for step in node.path[-2:])
        for kind in (SUBCLASSES, RANGES)
        for node in labels.nodes[kind]
    ]
    short = projection.apply(books)
    nameless = np.zeros((labels.size(NUMBERS), short.shape[1]), np.int8)
    names = np.vstack([of_names(captions), nameless, of_names(labels.names[HEADINGS])])
    save_part(workspace.root, "catalogue/embeddings", Embeddings(projection, short, names))
