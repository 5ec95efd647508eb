"""Replies, and how the OpenAPI description names them."""

from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel

from fetchyard_api.errors import ErrorReply

Cursor = Annotated[str, Query(description="The `next` value of the previous page.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most entries on this page.")]

_MEANINGS = {
    400: "The request is not valid. The message names the field.",
    401: "The token is missing or wrong.",
    403: "The request came from a web page of another origin.",
    404: "There is no such thing, or it was deleted.",
    409: "The request conflicts with the job's state, or with an earlier use of its idempotency key.",
    413: "The body is over FETCHYARD_MAX_REQUEST_BYTES.",
    421: "The Host header is not in FETCHYARD_SERVER_NAMES.",
    429: "FETCHYARD_MAX_QUEUED_JOBS jobs are unfinished. Try again after `Retry-After` seconds.",
    503: "The database is unreachable. Try again after `Retry-After` seconds.",
    507: "The disk that holds the database is full.",
}


def failures(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": ErrorReply, "description": _MEANINGS[status]} for status in statuses}


def media(media_type: str, description: str, schema: dict[str, Any] | None = None) -> dict[int | str, dict[str, Any]]:
    return {200: {"description": description, "content": {media_type: {"schema": schema or {"type": "string"}}}}}


def reply(model: BaseModel, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """The client has validated the model, so FastAPI need not do so again."""
    return Response(model.model_dump_json(), status, headers, "application/json")
