"""What a model said of the books that it held out. Every reported figure comes from these."""

from msgspec import Struct

from lcc_mapping import subclass_letters
from olclassify.headings import heading_key
from olclassify.model.probabilities import LabelProbabilities


class HeldOut(Struct, gc=False):
    id: str
    title: str
    classes: list[str]
    headings: list[str]
    kinds: list[str]  # of record, such as "Bare title" and "Known author"
    fold: int
    predicted: LabelProbabilities
    supported: list[str] = []  # the headings that enough of its precedents have
    # By thresholds that were chosen on the other folds:
    accepted: str | None = None
    unattended_from: float = 2.0

    def has_subclass(self, top: int = 1, letters: int = 3) -> bool:
        """Tell whether any of its classes is among the likeliest subclasses; with `letters=1`, its main class."""
        said = {subclass[:letters] for subclass, _ in self.predicted.subclasses[:top]}
        return any(subclass_letters(call_number)[:letters] in said for call_number in self.classes)

    def heading_f1(self, share: float) -> float:
        wanted = set(map(heading_key, self.headings))
        given = {heading_key(heading) for heading, _ in self.predicted.listed_headings(share)}
        return 2 * len(wanted & given) / max(len(wanted) + len(given), 1)
