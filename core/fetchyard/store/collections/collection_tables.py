"""The tables of collections, and of local files on their way to a worker."""

from typing import Any

import sqlalchemy as sa

from fetchyard.store.db.tables import Json, SafeText, Serial, metadata, required


def _collection_id() -> sa.Column[Any]:
    return required("collection_id", sa.BigInteger, sa.ForeignKey("collections.id"), primary_key=True)


collections = sa.Table(
    "collections",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    # NULL once it is gone for callers, while its pages are being removed.
    sa.Column("name", SafeText, unique=True),
    required("created_at", sa.Double),
    required("updated_at", sa.Double),
    sqlite_autoincrement=True,
)

collection_pages = sa.Table(
    "collection_pages",
    metadata,
    _collection_id(),
    # Of the address that answered.
    required("key", primary_key=True),
    # The start of that address, and the key. A whole URL can be longer than an index entry may be.
    required("sort_key"),
    required("snapshot_id", SafeText, sa.ForeignKey("snapshots.id")),
    required("checked_at", sa.Double),
    # Of the last crawl that saw it. The next crawl of that scope asks for it, even if nothing links to it.
    sa.Column("scope_key", SafeText),
    sa.Column("file_digest", SafeText),
    sa.Index("ix_collection_pages_order", "collection_id", "sort_key"),
    sa.Index("ix_collection_pages_snapshot", "snapshot_id", "collection_id"),
)

# What a refresh runs again. It outlasts the jobs that asked for it.
collection_crawls = sa.Table(
    "collection_crawls",
    metadata,
    _collection_id(),
    required("key", primary_key=True),
    required("request", Json),
)

# A file's bytes, compressed, until its step ends. They are written before their job is, so there is no foreign key.
uploads = sa.Table(
    "uploads",
    metadata,
    required("job_id", primary_key=True),
    required("key", primary_key=True),
    required("created_at", sa.Double),
    required("body", sa.LargeBinary),
)
