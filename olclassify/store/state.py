"""Single values: the loaded dump, the watermark, the current model."""

import json
from typing import Any

from sqlalchemy import select

from olclassify.store.database import Database, replace
from olclassify.store.schema import state


def get(db: Database, name: str) -> Any:
    return db.value(select(state.c.value).where(state.c.name == name))


def put(db: Database, **values: Any) -> None:
    with db.begin() as connection:
        replace(connection, state, [(name, json.dumps(value)) for name, value in values.items()])
