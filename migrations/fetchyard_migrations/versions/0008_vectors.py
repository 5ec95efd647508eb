"""The vectors of passages, and their codes. Nothing here depends on pgvector."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import BIT

revision = "0008"
down_revision = "0007"

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_index("ix_passage_sets_sizes", "passage_sets", ["text_id", "passages"])
    op.create_table(
        "vector_models",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("centre", sa.LargeBinary(), nullable=False),
        sa.Column("centred_on", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("used_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_vector_models"),
        sa.UniqueConstraint("name", name="uq_vector_models_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "vector_sets",
        sa.Column("id", Serial, nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("text_id", sa.BigInteger(), nullable=False),
        sa.Column("passages", sa.Integer(), nullable=False, server_default="0"),
        sa.PrimaryKeyConstraint("id", name="pk_vector_sets"),
        sa.UniqueConstraint("text_id", "model_id", name="uq_vector_sets_text_id_model_id"),
        sa.ForeignKeyConstraint(["model_id"], ["vector_models.id"], name="fk_vector_sets_model_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["text_id"], ["passage_sets.text_id"], name="fk_vector_sets_text_id", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    _create_table_of_passages("passage_vectors", sa.Column("vector", sa.LargeBinary(), nullable=False))
    _create_table_of_passages(
        "passage_codes",
        sa.Column("radius", sa.REAL(), nullable=False),
        sa.Column("code", BIT(varying=True).with_variant(sa.LargeBinary(), "sqlite"), nullable=False),
    )


def _create_table_of_passages(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("text_id", sa.BigInteger(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        *columns,
        sa.PrimaryKeyConstraint("text_id", "model_id", "number", name=f"pk_{name}"),
        sa.ForeignKeyConstraint(
            ["text_id", "model_id"],
            ["vector_sets.text_id", "vector_sets.model_id"],
            name=f"fk_{name}_text_id",
            ondelete="CASCADE",
        ),
    )
