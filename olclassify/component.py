"""What views and estimators share: parameters that are saved as JSON, and fitted arrays that are saved beside them."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from olclassify.arrays import load_arrays, save_arrays
from olclassify.errors import ModelError


@dataclass
class Component:
    """A dataclass of parameters. As in scikit-learn, what it learns goes in attributes that end in an underscore."""

    _classes: ClassVar[dict[str, type["Component"]]] = {}

    def __init_subclass__(cls) -> None:
        Component._classes[cls.__name__] = cls

    def to_json(self) -> dict[str, Any]:
        return {"type": type(self).__name__, **asdict(self)}

    @staticmethod
    def from_json(values: dict[str, Any]) -> Any:
        if values["type"] not in Component._classes:
            raise ModelError(f"The model needs the class {values['type']}; import the module that defines it")
        return msgspec.convert(values, Component._classes[values["type"]])

    def clone(self) -> Self:
        """Return an unfitted copy."""
        return replace(self)

    def save(self, path: Path) -> None:
        save_arrays(path, {name: value for name, value in vars(self).items() if name.endswith("_")})

    def load(self, path: Any) -> Self:
        """Return a copy with the fitted arrays that `save` wrote."""
        loaded = self.clone()
        vars(loaded).update(load_arrays(path))
        return loaded
