"""Turns every failure into `{error: {code, message}}` with the fitting status."""

import math

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from fetchyard.failures import FetchyardError, invalid
from fetchyard.results import Error, Model

_STATUSES = {
    "invalid_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "conflict": 409,
    "too_large": 413,
    "unknown_host": 421,
    "rate_limited": 429,
    "internal_error": 500,
    "bad_setting": 500,
    "database_unavailable": 503,
    "disk_full": 507,
}
_RETRY_SECONDS = 5


class ErrorReply(Model):
    error: Error


def status_of(error: FetchyardError) -> int:
    return _STATUSES.get(error.code, 400)


def error_json(error: FetchyardError) -> str:
    return ErrorReply(error=Error(code=error.code, message=error.message)).model_dump_json()


def error_reply(error: FetchyardError) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if error.code == "unauthorized" else {}
    if error.transient:
        headers["Retry-After"] = str(math.ceil(error.retry_after or _RETRY_SECONDS))
    return Response(error_json(error), status_of(error), headers, "application/json")


def as_own_error(request: Request, error: Exception) -> FetchyardError:
    if isinstance(error, FetchyardError):
        return error
    if isinstance(error, RequestValidationError):
        return invalid(" ".join(f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors()[:3]))
    if not isinstance(error, HTTPException):
        return FetchyardError("internal_error", "The server failed. Its log has the details.", blame="us")
    if error.status_code == 404:
        return FetchyardError("not_found", "There is nothing at this path. See /docs for the routes.", blame="us")
    if error.status_code == 405:
        message = f"This path takes no {request.method}. See /docs for the routes."
        return FetchyardError("method_not_allowed", message, blame="us")
    return invalid(f"The request cannot be read: {error.detail}")
