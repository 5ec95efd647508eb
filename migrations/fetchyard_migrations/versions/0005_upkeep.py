"""Marks for a job that is being deleted and a worker whose disk is full. Only items are indexed in order."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("workers", sa.Column("disk_full", sa.Boolean()))
    op.add_column("jobs", sa.Column("deleted", sa.Boolean()))
    marked = sa.text("deleted IS NOT NULL")
    op.create_index("ix_jobs_deleted", "jobs", ["id"], sqlite_where=marked, postgresql_where=marked)
    op.drop_index("ix_steps_order", "steps")
    op.create_index(
        "ix_steps_order",
        "steps",
        ["job_id", "id"],
        sqlite_where=sa.text("is_item = 1"),
        postgresql_where=sa.text("is_item"),
    )
