"""Statements about many rows or values at once.

On Postgres each is one statement whose text never varies, so it is parsed and planned once. The driver and the server
both spend more on a statement than on a row.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from fetchyard.store.db.database import Connection, Row, compact_json, is_postgres
from fetchyard.store.db.tables import SafeText, storable

Rows = Sequence[Mapping[str, Any]]
"""All with the same keys."""
Existing = Literal["fail", "skip", "replace"]


def insert(
    connection: Connection, table: sa.Table, rows: Rows, existing: Existing = "fail", returning: tuple[str, ...] = ()
) -> Sequence[Row]:
    """Insert the rows in their order. `existing` says what becomes of one whose key is taken."""
    if not rows:
        return ()
    names = tuple(rows[0])
    statement = _insert(connection.dialect, table, names, existing, returning)
    if is_postgres(connection):
        result = connection.exec_driver_sql(statement, _for_postgres(table, names, rows))
    elif returning:  # The driver's executemany drops what is returned.
        return [found for row in _plain(table, names, rows) for found in connection.exec_driver_sql(statement, row)]
    else:
        result = connection.exec_driver_sql(statement, _plain(table, names, rows))
    return result.all() if returning else ()


def update(connection: Connection, table: sa.Table, rows: Rows) -> None:
    """Set the given columns of the row that each one's `id` names."""
    names = (*(name for name in rows[0] if name != "id"), "id")
    values = _for_postgres(table, names, rows) if is_postgres(connection) else _plain(table, names, rows)
    connection.exec_driver_sql(_update(connection.dialect, table, names), values)


def among(column: sa.ColumnElement[Any], values: Iterable[Any] | None = None) -> sa.ColumnElement[bool]:
    """Like `in_`. Without `values`, they are given on execution, as the parameter `among`."""
    listed = _GIVEN_LATER if values is None else sa.literal(list(values), _Listed)
    return _Among(column, listed).as_comparison(1, 2)


def each_text() -> sa.TableValuedAlias:
    """A table whose column `value` has the texts in the parameter `among`."""
    return _Each(_GIVEN_LATER).table_valued("value")


class _Listed(sa.TypeDecorator[Iterable[Any]]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Iterable[Any] | None, dialect: sa.Dialect) -> str:
        return compact_json([storable(each) if isinstance(each, str) else each for each in value or ()])


_GIVEN_LATER = sa.bindparam("among", type_=_Listed)


class _Each(FunctionElement[str]):
    inherit_cache = True


@compiles(_Each)
def _write_each(element: _Each, compiler: SQLCompiler, **options: Any) -> str:
    listed = compiler.process(element.clauses, **options)
    return f"json_each({listed})" if compiler.dialect.name == "sqlite" else f"json_array_elements_text({listed}::json)"


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _write_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, listed = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({listed}))"
    kind = element.clauses.clauses[0].type.compile(compiler.dialect)
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text({listed}::json)::{kind}))"


def _plain(table: sa.Table, names: tuple[str, ...], rows: Rows) -> list[tuple[Any, ...]]:
    """The rows as the values that their columns' types would give the driver."""
    columns = []
    for name in names:
        kind = table.c[name].type
        convert = storable if isinstance(kind, SafeText) else compact_json if isinstance(kind, sa.JSON) else None
        values = [row[name] for row in rows]
        columns.append([value if value is None else convert(value) for value in values] if convert else values)
    return list(zip(*columns, strict=True))


def _for_postgres(table: sa.Table, names: tuple[str, ...], rows: Rows) -> dict[str, Any]:
    """The rows as JSON. Bytes travel beside it, and it holds their places."""
    binary = [name for name in names if isinstance(table.c[name].type, sa.LargeBinary)]
    records = [dict(zip(names, row, strict=True)) for row in _plain(table, names, rows)]
    blobs = []
    for record in records:
        for name in binary:
            blobs.append(record[name])
            record[name] = len(blobs)
    return {"rows": compact_json(records), "blobs": blobs}


def _postgres_rows(dialect: sa.Dialect, table: sa.Table, names: tuple[str, ...]) -> str:
    declared, selected = [], []
    for name in names:
        kind = table.c[name].type
        if isinstance(kind, sa.LargeBinary):
            sent, value = "integer", f"(%(blobs)b::bytea[])[{name}]"
        elif isinstance(kind, sa.JSON):  # As text, because JSON may hold a NUL that Postgres would not unescape.
            sent, value = "text", f"{name}::json"
        else:
            sent, value = kind.compile(dialect), name
        declared.append(f"{name} {sent}")
        selected.append(f"{value} AS {name}")
    return f"SELECT {', '.join(selected)} FROM json_to_recordset(%(rows)s::json) AS sent ({', '.join(declared)})"


@lru_cache(maxsize=256)
def _insert(
    dialect: sa.Dialect, table: sa.Table, names: tuple[str, ...], existing: Existing, returning: tuple[str, ...]
) -> str:
    sqlite = dialect.name == "sqlite"
    rows = f"VALUES ({', '.join('?' * len(names))})" if sqlite else _postgres_rows(dialect, table, names)
    statement = f"INSERT INTO {table.name} ({', '.join(names)}) {rows}"
    if existing == "skip":
        statement += " ON CONFLICT DO NOTHING"
    elif existing == "replace":
        key = table.primary_key.columns.keys()
        changes = ", ".join(f"{name} = excluded.{name}" for name in names if name not in key)
        statement += f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {changes}"
    return f"{statement} RETURNING {', '.join(returning)}" if returning else statement


@lru_cache(maxsize=256)
def _update(dialect: sa.Dialect, table: sa.Table, names: tuple[str, ...]) -> str:
    if dialect.name == "sqlite":
        return f"UPDATE {table.name} SET {', '.join(f'{name} = ?' for name in names[:-1])} WHERE id = ?"
    changes = ", ".join(f"{name} = given.{name}" for name in names[:-1])
    # The ids are named apart, since a mere join may read the whole table.
    return (
        f"WITH given AS ({_postgres_rows(dialect, table, names)}) UPDATE {table.name} SET {changes} FROM given"
        f" WHERE {table.name}.id = ANY(ARRAY(SELECT id FROM given)) AND {table.name}.id + 0 = given.id"
    )
