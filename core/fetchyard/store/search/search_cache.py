"""Replies of web search back ends, kept for a while."""

from typing import Any

import sqlalchemy as sa

from fetchyard.store.db.database import Connection, clock, upsert
from fetchyard.store.search.search_tables import search_cache


def get(connection: Connection, key: str) -> Any:
    live = search_cache.c.expires_at > clock(connection)
    return connection.scalar(sa.select(search_cache.c.reply).where(search_cache.c.key == key, live))


def put(connection: Connection, key: str, reply: Any, seconds: float) -> None:
    values = {"reply": reply, "expires_at": clock(connection) + seconds}
    insert = upsert(connection, search_cache).values(key=key, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=values))


def clear(connection: Connection) -> int:
    return connection.execute(search_cache.delete()).rowcount


def prune(connection: Connection, now: float) -> None:
    connection.execute(search_cache.delete().where(search_cache.c.expires_at <= now))
