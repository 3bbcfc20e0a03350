"""The collection by class: which state has the most history, which science is best covered."""

from collections.abc import Iterable

import pandas as pd

from lcc_mapping import Node, Outline, builtin_outline
from olclassify.errors import InputError
from olclassify.listing.shelves import WITH_TEXT, shelf_outline, work_counts
from olclassify.store import Database
from olclassify.store.listings import CATALOGUED, PREDICTED

_HAWAII = "DU620-629"  # the one state whose history is not in F


def tables_of(db: Database, outline: Outline, code: str | None) -> dict[str, tuple[str, pd.DataFrame]]:
    """Return by name each table's title and rows, the largest first."""
    outline = shelf_outline(db, outline) if code else builtin_outline()  # in which the states are known
    parent = outline.node(code) if code else None
    if code and not parent:
        raise InputError(f"'{code}' is no class of the outline")

    def table(nodes: Iterable[Node]) -> pd.DataFrame:
        nodes = list(nodes)
        counts = work_counts(db, (node.code for node in nodes), builtin=not code)
        rows = [
            (n.code, n.caption, *(counts[n.code][kind] for kind in (CATALOGUED, PREDICTED, WITH_TEXT))) for n in nodes
        ]
        frame = pd.DataFrame(rows, columns=["code", "caption", CATALOGUED, PREDICTED, WITH_TEXT])
        frame.insert(2, "works", frame[CATALOGUED] + frame[PREDICTED])
        return frame[frame.works > 0].sort_values("works", ascending=False, kind="stable")

    if parent:
        return {
            "within": (f"{parent.code} {parent.caption}", table([parent, *(n for n in outline if n.parent is parent)]))
        }
    law = [node for node in outline if node.span and node.code[:2] == "KF" and node.subclass != "KF"]
    states = {node.caption for node in law}
    history = [node for node in outline if node.caption in states and (node.subclass == "F" or node.code == _HAWAII)]
    return {
        "classes": ("Works by class", table(node for node in outline if not node.parent)),
        "state_history": ("States with the most history", table(history)),
        "state_law": ("States with the most law", table(law)),
        "sciences": (
            "Sciences, the best covered first",
            table(node for node in outline if node.parent is outline["Q"]),
        ),
    }
