"""Short numbers for the URLs that searches returned, so that a caller can ask for `ref:12`."""

from collections.abc import Iterable

import sqlalchemy as sa

from fetchyard import urls
from fetchyard.store.db.database import Connection, Database, upsert
from fetchyard.store.search.search_tables import refs


def url_of(connection: Connection, ref: int) -> str | None:
    if not 0 < ref < 2**63:
        return None
    url: str | None = connection.scalar(sa.select(refs.c.url).where(refs.c.id == ref))
    return url


def refs_for(database: Database, addresses: Iterable[str]) -> dict[str, int]:
    """Each URL's number, made where it has none."""
    by_key = {urls.digest(url): url for url in addresses}
    known = sa.select(refs.c.url_key, refs.c.id).where(refs.c.url_key.in_(list(by_key)))
    with database.read() as connection:
        rows = connection.execute(known).all()
    if missing := sorted(by_key.keys() - {row.url_key for row in rows}):
        with database.write(durable=False) as connection:
            new = [{"url_key": key, "url": by_key[key]} for key in missing]
            connection.execute(upsert(connection, refs).on_conflict_do_nothing(), new)
            rows = connection.execute(known).all()
    return {by_key[row.url_key]: row.id for row in rows}
