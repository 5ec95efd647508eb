"""The passage index, the search cache and the numbers of search results."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "passage_sets",
        sa.Column("text_id", serial, autoincrement=False, nullable=False),
        sa.Column("passages", sa.Integer(), server_default="0", nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("text_id", name=op.f("pk_passage_sets")),
    )
    op.create_table(
        "search_cache",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("reply", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_search_cache")),
    )
    op.create_index("ix_search_cache_expiry", "search_cache", ["expires_at"])
    op.create_table(
        "refs",
        sa.Column("id", serial, nullable=False),
        sa.Column("url_key", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_refs")),
        sa.UniqueConstraint("url_key", name=op.f("uq_refs_url_key")),
        sqlite_autoincrement=True,
    )
    # The index says only which passages hold a term. Terms are made, and scores reckoned, outside the database.
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE TABLE passage_index (id bigint PRIMARY KEY, terms tsvector NOT NULL)")
        op.execute("ALTER TABLE passage_index ALTER terms SET STATISTICS 0")
        op.execute(
            "CREATE INDEX passage_index_terms ON passage_index USING gin (terms) WITH (gin_pending_list_limit = 2048)"
        )
    else:
        op.execute(
            "CREATE VIRTUAL TABLE passage_index USING fts5"
            "(terms, content='', detail=none, columnsize=0, tokenize=\"ascii tokenchars '_.+#*^'\")"
        )
        # Each commit writes a segment, and merging them less eagerly makes a crawl's commits cheaper.
        op.execute("INSERT INTO passage_index (passage_index, rank) VALUES ('automerge', 8)")
