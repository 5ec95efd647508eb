"""Collections, and local files on their way to a worker."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "collections",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_collections"),
        sa.UniqueConstraint("name", name="uq_collections_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "collection_pages",
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("sort_key", sa.Text(), nullable=False),
        sa.Column("snapshot_id", sa.Text(), nullable=False),
        sa.Column("checked_at", sa.Double(), nullable=False),
        sa.Column("scope_key", sa.Text()),
        sa.Column("file_digest", sa.Text()),
        sa.PrimaryKeyConstraint("collection_id", "key", name="pk_collection_pages"),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], name="fk_collection_pages_collection_id"),
        sa.ForeignKeyConstraint(["snapshot_id"], ["snapshots.id"], name="fk_collection_pages_snapshot_id"),
    )
    op.create_index("ix_collection_pages_order", "collection_pages", ["collection_id", "sort_key"])
    op.create_index("ix_collection_pages_snapshot", "collection_pages", ["snapshot_id", "collection_id"])
    op.create_table(
        "collection_crawls",
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("collection_id", "key", name="pk_collection_crawls"),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], name="fk_collection_crawls_collection_id"),
    )
    op.create_table(
        "uploads",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "key", name="pk_uploads"),
    )
