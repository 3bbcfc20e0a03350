"""Which settings rebuild a model that an earlier release trained."""

from olclassify.model.config import TrainingConfig
from olclassify.registry import home_models
from olclassify.settings import Settings
from olclassify.store import Database


def settings_to_rebuild(db: Database, settings: Settings) -> Settings | None:
    """Return the settings that the current model was trained with, or None if it needs no rebuilding."""
    current = home_models.current_files(db, settings.home)
    if current.is_usable or not (given := home_models.trained_with(current)):
        return None
    kept = {name: given[name] for name in (*TrainingConfig.__struct_fields__, "books_per_class") if name in given}
    return settings.model_copy(update=kept | {"encoder": given.get("encoder") or "none", "scheduler": None})
