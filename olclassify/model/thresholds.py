"""How sure a model must be to accept a class or to write a heading, and the prediction that follows from that."""

from collections.abc import Sequence

from msgspec import Struct

from lcc_mapping import Node, Outline
from olclassify.headings import SUBJECTS
from olclassify.model.probabilities import LabelProbabilities
from olclassify.model.spec import RECORD, ModelSpec
from olclassify.prediction import PathNode, Prediction, Subclass, Subject

LEVELS = ("class", "subclass", "division", "deeper")
NEVER = 2.0  # a threshold that no probability reaches


class Thresholds(Struct):
    levels: list[float]  # from which a node is accepted
    heading: float  # the share of the likeliest heading's probability from which another is listed
    unattended: float  # from which it may be written with no review
    call_number: float  # from which one is accepted


def level_of(node: Node) -> int:
    if node.span:
        return 3 if node.path[-2].span else 2
    return 1 if node.subclass else 0


def accepted_node(path: Sequence[tuple[str, float]], thresholds: Sequence[float], outline: Outline) -> str | None:
    """Return the deepest node that passes its level's threshold."""
    return next((code for code, p in reversed(path) if p >= thresholds[level_of(outline[code])]), None)


def is_right(node: Node, truth: Sequence[tuple[Node, bool]]) -> bool | None:
    """Tell whether a node holds a book; None where the catalogue gives only the subclass, and cannot judge a range."""
    if any(node in true.path for true, _ in truth):
        return True
    numbered = [has_number for true, has_number in truth if true.subclass == node.subclass]
    return None if node.span and numbered and not any(numbered) else False


def to_prediction(
    spec: ModelSpec, version: str, basis: str, found: LabelProbabilities, thresholds: Thresholds
) -> Prediction:
    """Apply a model's thresholds. A subject that is marked as unattended must still pass the curator."""
    outline = spec.labels.outline
    prediction = Prediction(
        version,
        basis,
        [Subclass(code, p) for code, p in found.subclasses[:5]],
        found.path[-1][0] if found.path else None,
        accepted_node(found.path, thresholds.levels, outline),
        path=[PathNode(code, outline[code].caption, p) for code, p in found.path],
        subjects=[
            Subject(heading, p, p >= thresholds.unattended, spec.fields.get(heading, SUBJECTS))
            for heading, p in found.listed_headings(thresholds.heading)
        ],
    )
    if basis != RECORD:
        listed = {subject.heading for subject in prediction.subjects}
        prediction.unlisted = {heading: p for heading, p in found.headings if heading not in listed}
    if found.call_number:
        prediction.call_number, prediction.call_number_score = found.call_number
        is_sure = prediction.accepted is not None and prediction.call_number_score >= thresholds.call_number
        prediction.call_number_status = "accepted" if is_sure else "suggested"
    return prediction
