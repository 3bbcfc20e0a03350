"""What the process that forks the tests' commands loads first."""

import importlib
import pkgutil

import olclassify
import pipelines
from tests.books import demo_examples, records

for package in (olclassify, pipelines):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if "migrations" not in module.name:
            importlib.import_module(module.name)
for library in ("sklearn.ensemble", "alembic.command", "rich.table"):
    importlib.import_module(library)

# Loading the compiled kernels takes each command that uses a model another second.
books = [*demo_examples(), *records(60)]
olclassify.train(books, olclassify.TrainingConfig(encoder=None)).predict([books[0], books[-1]])
