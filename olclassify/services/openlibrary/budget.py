"""How many catalogued records a model learns from, given the time that training may take."""

from collections.abc import Iterable
from typing import NamedTuple

from olclassify.settings import Settings

# Of one core, to read a record, index it and pass over it once, with room for a slower machine.
_SECONDS_A_RECORD = 4e-4


class Budget(NamedTuple):
    records: int
    per_class: int | None = None  # where the operator has set it

    @classmethod
    def of(cls, settings: Settings) -> "Budget":
        return cls(int(settings.training_hours * 3600 / _SECONDS_A_RECORD), settings.records_per_class)

    def cap(self, sizes: Iterable[int]) -> int:
        """Return the most records of one subclass, such that subclasses of these sizes fill the budget."""
        if self.per_class:
            return self.per_class
        ascending = sorted(sizes)
        left = self.records
        for n, size in enumerate(ascending):
            if size * (len(ascending) - n) > left:
                return max(left // (len(ascending) - n), 1)
            left -= size
        return self.records
