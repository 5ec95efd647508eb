"""The latest time that the clock has shown, by which workers notice that it was set back."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    table = op.create_table(
        "clock_mark",
        sa.Column("id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_clock_mark"),
    )
    op.bulk_insert(table, [{"id": 1, "seen_at": 0}])
