"""Figures from held-out books, and how far each can be trusted."""

import math
from collections.abc import Sequence

import numpy as np

from lcc_mapping import Outline
from olclassify.model.held_out import HeldOut
from olclassify.model.labels import nodes_of
from olclassify.model.thresholds import is_right, level_of

ONE_SIDED_95 = 1.645


def summary(books: Sequence[HeldOut], outline: Outline) -> dict[str, float]:
    """Return the few figures that a model's manifest keeps."""
    accepted = [(outline[book.accepted], nodes_of(book.classes, outline)) for book in books if book.accepted]
    judged = [right for node, truth in accepted if (right := is_right(node, truth)) is not None]
    shares = {
        "main_class": sum(book.has_subclass(letters=1) for book in books) / len(books),
        "subclass": sum(book.has_subclass() for book in books) / len(books),
        "subclass_top3": sum(book.has_subclass(top=3) for book in books) / len(books),
        "accepted": len(accepted) / len(books),
        "accepted_subclass": sum(level_of(node) > 0 for node, _ in accepted) / len(books),
        "accepted_right": sum(judged) / max(len(judged), 1),
    }
    return {"held_out": len(books), **{name: round(share, 4) for name, share in shares.items()}}


def is_real_loss(new: Sequence[float], old: Sequence[float], paired: bool) -> bool:
    """Tell whether the mean of `new` is lower than chance can explain. Paired scores are of the same books."""
    if min(len(new), len(old)) < 2:
        return False
    variance = np.var(np.subtract(new, old)) / len(new) if paired else np.var(new) / len(new) + np.var(old) / len(old)
    return bool(np.mean(old) - np.mean(new) > ONE_SIDED_95 * math.sqrt(variance) + 1e-9)


def wilson_interval(right: float, total: float, z: float = 1.96) -> tuple[float, float]:
    """Return the bounds within which a true share is likely to lie; by default, 95 times in 100."""
    spread = z * math.sqrt(right * (total - right) / max(total, 1) + z * z / 4)
    return (right + z * z / 2 - spread) / (total + z * z), (right + z * z / 2 + spread) / (total + z * z)
