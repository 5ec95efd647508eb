"""Fetchyard's Python client. The names in `__all__` are the public surface; every submodule is private."""

from importlib import import_module
from typing import TYPE_CHECKING

from fetchyard._version import VERSION as __version__
from fetchyard.failures import FetchyardError

if TYPE_CHECKING:
    from fetchyard.async_client import AsyncClient
    from fetchyard.client import Client
    from fetchyard.settings import Settings

# Loaded on first use, so that `fetchyard --help` does not wait for SQLAlchemy.
_HOMES = {"AsyncClient": "async_client", "Client": "client", "Settings": "settings"}

__all__ = ["AsyncClient", "Client", "FetchyardError", "Settings", "__version__"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
