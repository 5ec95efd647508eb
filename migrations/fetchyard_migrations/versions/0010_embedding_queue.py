"""The texts that are next to get vectors, and what each research worker indexes with."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("workers", sa.Column("index_plan", sa.JSON()))
    op.create_table(
        "embedding_queue",
        sa.Column("text_id", sa.BigInteger(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("passages", sa.Integer(), nullable=False),
        sa.Column("priority", sa.Double(), nullable=False),
        sa.Column("worker", sa.Text()),
        sa.PrimaryKeyConstraint("text_id", "model", name="pk_embedding_queue"),
        sa.ForeignKeyConstraint(
            ["text_id"], ["passage_sets.text_id"], name="fk_embedding_queue_text_id", ondelete="CASCADE"
        ),
    )
