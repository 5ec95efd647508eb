"""How Alembic compares a database with the tables that the code declares."""

import importlib
import pkgutil
from typing import Any

from fetchyard import store
from fetchyard.store.db.tables import SafeText, metadata


def comparison_options() -> dict[str, Any]:
    for module in pkgutil.walk_packages(store.__path__, f"{store.__name__}."):
        if module.name.endswith("_tables"):
            importlib.import_module(module.name)
    return {"target_metadata": metadata, "include_name": _is_declared, "render_item": _render}


def _is_declared(name: str | None, kind: str, _: object) -> bool:
    # The full-text index differs between the databases, so its migration is written by hand.
    return kind != "table" or not (name or "").startswith("passage_index")


def _render(kind: str, item: object, _: object) -> str | bool:
    return "sa.Text()" if kind == "type" and isinstance(item, SafeText) else False
