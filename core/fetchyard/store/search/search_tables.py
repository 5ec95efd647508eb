"""The tables of search. `passage_index` itself differs between the databases, and is made by its migration."""

import sqlalchemy as sa

from fetchyard.store.db.tables import Json, SafeText, Serial, counter, metadata, required

# The passages of one text: offsets, headings and terms, compressed.
passage_sets = sa.Table(
    "passage_sets",
    metadata,
    sa.Column("text_id", Serial, primary_key=True, autoincrement=False),
    counter("passages"),
    required("body", sa.LargeBinary),
    # It lets passages be counted without reading them.
    sa.Index("ix_passage_sets_sizes", "text_id", "passages"),
)

# The texts that are next to get vectors. A priority is the time of the search that asked for the text, 0 if none did,
# or minus the time at which it failed.
embedding_queue = sa.Table(
    "embedding_queue",
    metadata,
    required("text_id", sa.BigInteger, sa.ForeignKey(passage_sets.c.text_id, ondelete="CASCADE"), primary_key=True),
    required("model", primary_key=True),
    required("passages", sa.Integer),
    required("priority", sa.Double),
    sa.Column("worker", SafeText),
)

search_cache = sa.Table(
    "search_cache",
    metadata,
    required("key", primary_key=True),
    required("reply", Json),
    required("expires_at", sa.Double),
    sa.Index("ix_search_cache_expiry", "expires_at"),
)

# A short number for each URL that a search returned.
refs = sa.Table(
    "refs",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    required("url_key", unique=True),
    required("url"),
    sqlite_autoincrement=True,
)
