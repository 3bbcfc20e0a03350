"""What a caller may choose about training."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, structs

from olclassify.errors import InputError

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"

Precision = Annotated[float, Meta(ge=0.5, lt=1)]
Positive = Annotated[int, Meta(ge=1)]


class TrainingConfig(Struct, frozen=True, kw_only=True):
    """Each is a setting of the same name, and is explained in config/olclassify.toml."""

    model: Literal["ensemble", "linear", "forest"] = "ensemble"
    encoder: str | None = DEFAULT_ENCODER  # a name on Hugging Face, a folder, or None; only the ensemble uses it
    records: bool = True  # whether it is meant for books with no text too, which takes longer to train
    precision: Precision = 0.95
    subject_precision: Precision = 0.9
    subjects_per_work: Positive = 3
    ngram_order: Annotated[int, Meta(ge=1, le=3)] = 2
    min_books: Positive = 4
    ensemble_forests: bool = False
    selector: Literal["gain", "l1"] = "gain"
    node_features: Positive = 1_000
    trees: Positive = 100
    training_gigabytes: Annotated[float, Meta(gt=0)] = 8
    training_hours: Annotated[float, Meta(gt=0)] = 4

    def __post_init__(self) -> None:
        if isinstance(self.encoder, str) and self.encoder.lower() in ("", "none", "off", "false"):
            structs.force_setattr(self, "encoder", None)
        for field in structs.fields(self):
            try:
                structs.force_setattr(self, field.name, msgspec.convert(getattr(self, field.name), field.type))
            except msgspec.ValidationError as error:
                raise InputError(f"Bad option '{field.name}': {error}") from None

    def as_used(self) -> "TrainingConfig":
        """Return it with the options that its kind of model ignores at their defaults, so that they change nothing."""
        used = self if self.model == "ensemble" else structs.replace(self, encoder=None, ensemble_forests=False)
        if used.model == "forest" or used.ensemble_forests:
            return used
        default = TrainingConfig()
        return structs.replace(
            used, selector=default.selector, node_features=default.node_features, trees=default.trees
        )
