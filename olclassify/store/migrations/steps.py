"""Changes to the schema that may be made twice. MySQL commits each statement by itself, so a crash leaves some made."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
LONG_TEXT = sa.Text().with_variant(mysql.MEDIUMTEXT, "mysql")
BLOB = sa.LargeBinary().with_variant(mysql.MEDIUMBLOB, "mysql")


def create_table(name: str, *parts: Any, **options: Any) -> None:
    for part in parts:
        if isinstance(part, sa.Column) and part.autoincrement == "auto":
            part.autoincrement = False
    op.create_table(name, *parts, if_not_exists=True, mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin", **options)


def create_index(name: str, table: str, *columns: str, **options: Any) -> None:
    if not sa.inspect(op.get_bind()).has_index(table, name):
        op.create_index(name, table, list(columns), **options)


def has_table(name: str) -> bool:
    return sa.inspect(op.get_bind()).has_table(name)


def has_column(table: str, name: str) -> bool:
    return any(column["name"] == name for column in sa.inspect(op.get_bind()).get_columns(table))


def add_column(table: str, column: sa.Column[Any]) -> None:
    if not has_column(table, column.name):
        op.add_column(table, column)
