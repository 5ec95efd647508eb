"""The tables of passage vectors. Their rows go with the text or the model that they belong to."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import BIT

from fetchyard.store.db.tables import Serial, counter, metadata, required
from fetchyard.store.search.search_tables import passage_sets

vector_models = sa.Table(
    "vector_models",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    required("name", unique=True),
    # The mean of the model's first vectors, as 32-bit floats, and how many those were.
    required("centre", sa.LargeBinary),
    counter("centred_on"),
    required("created_at", sa.Double),
    required("used_at", sa.Double),
    sqlite_autoincrement=True,
)

# One row for each text that a model has embedded.
vector_sets = sa.Table(
    "vector_sets",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    required("model_id", sa.Integer, sa.ForeignKey(vector_models.c.id, ondelete="CASCADE")),
    required("text_id", sa.BigInteger, sa.ForeignKey(passage_sets.c.text_id, ondelete="CASCADE")),
    counter("passages"),
    sa.UniqueConstraint("text_id", "model_id"),
    sqlite_autoincrement=True,
)


def _table_of_passages(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        required("text_id", sa.BigInteger, primary_key=True),
        required("model_id", sa.Integer, primary_key=True),
        required("number", sa.Integer, primary_key=True),
        *columns,
        sa.ForeignKeyConstraint(
            ["text_id", "model_id"], [vector_sets.c.text_id, vector_sets.c.model_id], ondelete="CASCADE"
        ),
    )


# As 16-bit floats.
passage_vectors = _table_of_passages("passage_vectors", required("vector", sa.LargeBinary))

# Apart from the vectors, so that a scan reads less. `vectors_codes.py` says what they are.
passage_codes = _table_of_passages(
    "passage_codes",
    required("radius", sa.REAL),
    required("code", BIT(varying=True).with_variant(sa.LargeBinary, "sqlite")),
)
