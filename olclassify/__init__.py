"""Library of Congress classes and subject headings for books, learned from catalogued ones.

model = olclassify.train(examples, olclassify.TrainingConfig())
model.save(path)
olclassify.load(path).predict([olclassify.Book(title="...", text="...")])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from olclassify.book import Book, Example
    from olclassify.model.classifier import Model, load
    from olclassify.model.config import TrainingConfig
    from olclassify.prediction import Prediction
    from olclassify.training.train import train

__version__ = "0.2.0"
__all__ = ["Book", "Example", "Model", "Prediction", "TrainingConfig", "load", "train"]

_MODULES = ("book", "prediction", "model.config", "model.classifier", "training.train")  # the lightest first


def __getattr__(name: str) -> Any:
    """Import a public name when it is first used, so that the command line starts quickly."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"olclassify.{module}"), name, None):
            return found
    raise AttributeError(f"module 'olclassify' has no attribute '{name}'")
