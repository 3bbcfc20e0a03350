"""What a caller may choose about training."""

from typing import Literal

from msgspec import Struct, structs

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"


class TrainingConfig(Struct, frozen=True, kw_only=True):
    """Each is a setting of the same name, and is explained in config/olclassify.toml."""

    model: Literal["ensemble", "linear", "forest"] = "ensemble"
    encoder: str | None = DEFAULT_ENCODER  # a name on Hugging Face, a folder, or None; only the ensemble uses it
    records: bool = True  # whether it is meant for books with no text too, which takes longer to train
    precision: float = 0.95
    subject_precision: float = 0.9
    subjects_per_work: int = 3
    ngram_order: int = 2
    min_books: int = 4
    ensemble_forests: bool = False
    selector: Literal["gain", "l1"] = "gain"
    node_features: int = 1_000
    trees: int = 100

    @property
    def learns_from_records(self) -> bool:
        return self.records or self.model != "forest"

    def as_used(self) -> "TrainingConfig":
        """Return it with the options that its kind of model ignores at their defaults, so that they change nothing."""
        used = self if self.model == "ensemble" else structs.replace(self, encoder=None, ensemble_forests=False)
        if used.model == "forest" or used.ensemble_forests:
            return used
        default = TrainingConfig()
        return structs.replace(
            used, selector=default.selector, node_features=default.node_features, trees=default.trees
        )
