"""Copies a store's rows into another database: for a move, a backup and a restore."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

# For its imports, which declare every table.
import pharynx.store.store  # noqa: F401
from pharynx.store.database.engine import is_postgresql
from pharynx.store.tables import AnalysisRow, Base, KeyRow
from pharynx.store.trail import AuditRow

BATCH = 500
# These describe one database and of the processes on it.
LOCAL = frozenset({"sites", "tries", "workers"})
# A secret that was used up or withdrawn after a backup must not work again after a restore.
SHORT_LIVED = frozenset({"sign_ins", "links"})


def is_empty(connection: sa.Connection) -> bool:
    """Every user has a key's row."""
    tables = KeyRow, AnalysisRow, AuditRow
    return not any(connection.scalar(sa.select(sa.exists().select_from(row))) for row in tables)


def copy_tables(source: sa.Connection, target: sa.Connection, without: Collection[str]) -> None:
    for table in Base.metadata.sorted_tables:
        if table.name not in without:
            copy_rows(source, target, table)
            if is_postgresql(target.engine) and (counter := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, counter.name)
                target.execute(sa.select(sa.func.setval(sequence, sa.func.max(counter))))


def copy_rows(
    source: sa.Connection, target: sa.Connection, table: sa.Table, *where: sa.ColumnElement[bool]
) -> None:
    query = table.select().where(*where).order_by(*table.primary_key)
    as_stored = _without_nul if is_postgresql(target.engine) else dict
    for rows in source.execute(query.execution_options(yield_per=BATCH)).mappings().partitions():
        target.execute(table.insert(), [as_stored(row) for row in rows])


def _without_nul(row: Mapping[Any, Any]) -> dict[str, object]:
    """A note in SQLite may hold a NUL, which PostgreSQL cannot."""
    return {
        name: value.replace("\0", "\N{SYMBOL FOR NULL}") if isinstance(value, str) else value
        for name, value in row.items()
    }
