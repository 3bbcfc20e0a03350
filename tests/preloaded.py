"""What the process that forks the tests' commands imports first."""

import importlib
import pkgutil

import olclassify
import pipelines

for package in (olclassify, pipelines):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if "migrations" not in module.name:
            importlib.import_module(module.name)
for library in ("sklearn.ensemble", "alembic.command", "rich.table"):
    importlib.import_module(library)
