"""Library of Congress classes and subject headings for books, learned from catalogued ones.

model = olclassify.train(olclassify.read("catalogue.mrc"))
model.save(path)
olclassify.load(path).predict([olclassify.Book(title="...", text="...")])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from olclassify.book import Book, Example
    from olclassify.evaluation.trial import evaluate
    from olclassify.model.classifier import Model, load
    from olclassify.model.config import TrainingConfig
    from olclassify.prediction import Prediction
    from olclassify.registry.sources import read
    from olclassify.training.train import train

__version__ = "0.3.0"
__all__ = ["Book", "Example", "Model", "Prediction", "TrainingConfig", "evaluate", "load", "read", "train"]

_MODULES = {
    "Book": "book",
    "Example": "book",
    "Model": "model.classifier",
    "Prediction": "prediction",
    "TrainingConfig": "model.config",
    "evaluate": "evaluation.trial",
    "load": "model.classifier",
    "read": "registry.sources",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    """Import a public name when it is first used, so that the command line starts quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module 'olclassify' has no attribute '{name}'")
    return getattr(import_module(f"olclassify.{_MODULES[name]}"), name)
