"""Stores the vectors of a text, and their codes."""

import numpy as np
import sqlalchemy as sa

from fetchyard.store.db import bulk
from fetchyard.store.db.database import Connection, Row, clock, is_postgres, upsert
from fetchyard.store.search import vectors_codes
from fetchyard.store.search.search_tables import passage_sets
from fetchyard.store.search.vectors_codes import Floats
from fetchyard.store.search.vectors_tables import passage_codes, passage_vectors, vector_models, vector_sets

_SETTLED = 8192
"""A model's centre follows its vectors until it is the mean of this many."""


def add(connection: Connection, name: str, text_id: int, matrix: Floats) -> None:
    size = sa.select(passage_sets.c.passages).where(passage_sets.c.text_id == text_id)
    passages = connection.scalar(size.with_for_update(read=True, key_share=True))
    if not passages:
        return
    if matrix.ndim != 2 or len(matrix) != passages or not np.isfinite(matrix).all():
        raise ValueError(f"Text {text_id} needs one vector of finite numbers for each of its {passages} passages.")
    model = _lock_model(connection, name, matrix)
    check_dimensions(model, matrix.shape[1])
    text = {"model_id": model.id, "text_id": text_id}
    if not bulk.insert(connection, vector_sets, [{**text, "passages": passages}], "skip", returning=("id",)):
        return
    rows = [{**text, "number": number, "vector": vector} for number, vector in enumerate(vectors_codes.pack(matrix))]
    bulk.insert(connection, passage_vectors, rows)
    if model.centred_on < _SETTLED and _passages_of(connection, model.id) >= 2 * model.centred_on:
        _move_centre(connection, model.id)
    else:
        _write_codes(connection, model.id, [(text_id, number) for number in range(passages)], matrix, model.centre)


def check_dimensions(model: Row, dimensions: int) -> None:
    if dimensions != (stored := len(model.centre) // 4):
        raise ValueError(f"The stored vectors of {model.name} have {stored} dimensions, but this has {dimensions}.")


def _lock_model(connection: Connection, name: str, matrix: Floats) -> Row:
    """The lock keeps the centre still until this transaction's codes are committed."""
    now = clock(connection)
    use = vector_models.update().where(vector_models.c.name == name).values(used_at=now).returning(vector_models)
    if model := connection.execute(use).first():
        return model
    new = upsert(connection, vector_models).values(name=name, centre=_mean(matrix), created_at=now, used_at=now)
    connection.execute(new.on_conflict_do_nothing())
    return connection.execute(use).one()


def _passages_of(connection: Connection, model_id: int) -> int:
    total = sa.select(sa.func.sum(vector_sets.c.passages)).where(vector_sets.c.model_id == model_id)
    return connection.scalar(total) or 0


def _move_centre(connection: Connection, model_id: int) -> None:
    columns = passage_vectors.c
    stored = sa.select(columns.text_id, columns.number, columns.vector).where(columns.model_id == model_id)
    rows = connection.execute(stored.with_for_update(read=True, key_share=True)).all()
    matrix = vectors_codes.unpack([row.vector for row in rows])
    centre = _mean(matrix)
    connection.execute(
        vector_models.update().where(vector_models.c.id == model_id).values(centre=centre, centred_on=len(rows))
    )
    _write_codes(connection, model_id, [(row.text_id, row.number) for row in rows], matrix, centre)


def _mean(matrix: Floats) -> bytes:
    return bytes(matrix.mean(axis=0).astype("<f4").tobytes())


def _write_codes(
    connection: Connection, model_id: int, passages: list[tuple[int, int]], matrix: Floats, centre: bytes
) -> None:
    bits, radii = vectors_codes.encode(matrix, centre)
    codes = [f"x{row.tobytes().hex()}" for row in bits] if is_postgres(connection) else [row.tobytes() for row in bits]
    rows = [
        {"text_id": text_id, "model_id": model_id, "number": number, "radius": radius, "code": code}
        for (text_id, number), radius, code in zip(passages, radii.tolist(), codes, strict=True)
    ]
    bulk.insert(connection, passage_codes, rows, "replace")
