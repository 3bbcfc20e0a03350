"""The captions that ship with the package."""

from functools import cache
from importlib.resources import files


@cache
def captions(table: str) -> dict[str, str]:
    """Return code to caption, from `classes` or `divisions`."""
    lines = files(__package__).joinpath(f"{table}.txt").read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines if not line.startswith("#"))
