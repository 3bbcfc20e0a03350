"""How many catalogued records a model learns from, given the memory and time that training may take."""

from collections.abc import Iterable
from typing import NamedTuple

from olclassify.settings import Settings

# For each record: bytes at the peak of training with two workers, and seconds of one core.
# These leave room above the made-up records of docs/figures.md, which are shorter than real ones.
_COSTS = {"ensemble": (12_000, 0.004), "linear": (7_000, 0.002), "forest": (7_000, 0.002)}


class Budget(NamedTuple):
    records: int
    per_class: int | None = None  # where the operator has set it

    @classmethod
    def of(cls, settings: Settings) -> "Budget":
        size, seconds = _COSTS[settings.model]
        records = min(settings.training_gigabytes * 1e9 / size, settings.training_hours * 3600 / seconds)
        return cls(int(records), settings.records_per_class)

    def cap(self, sizes: Iterable[int]) -> int:
        """Return the most records of one subclass, such that subclasses of these sizes fill the budget."""
        if self.per_class:
            return self.per_class
        ascending, left = sorted(sizes), self.records
        for n, size in enumerate(ascending):
            if size * (len(ascending) - n) > left:
                return max(left // (len(ascending) - n), 1)
            left -= size
        return self.records
