"""Puts the routes together."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from fetchyard import FetchyardError, __version__
from fetchyard_api import job_routes, store_routes
from fetchyard_api.errors import as_own_error, error_reply
from fetchyard_api.service import Service


def create_app(service: Service) -> FastAPI:
    app = FastAPI(title="Fetchyard", version=__version__, docs_url=None, redoc_url=None)
    app.state.service = service
    for router in (job_routes.router, store_routes.router, store_routes.open_router):
        app.include_router(router)
    for kind in (FetchyardError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _on_error)
    return app


async def _on_error(request: Request, error: Exception) -> Response:
    return error_reply(as_own_error(request, error))
