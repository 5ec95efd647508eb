"""/docs: the OpenAPI description as a page. The usual viewers load their scripts from other hosts."""

import json
from typing import Any

from fastapi import APIRouter, Request, Response
from markupsafe import Markup

from fetchyard_api.dashboard.rendering import page

router = APIRouter()

_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "maxItems": "at most", "maxLength": "length ≤"}


@router.get("/docs")
async def reference_page(request: Request) -> Response:
    return page(request, "reference", api=request.app.openapi(), type_of=_type_of, limits_of=_limits_of)


def _type_of(schema: dict[str, Any]) -> Markup:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return Markup('<a href="#{}">{}</a>').format(name, _title(name))
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return Markup(" | ").join(map(_type_of, choices))
    if values := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return Markup(" | ").join(map(json.dumps, values))
    if schema.get("type") == "array":
        return Markup("[{}]").format(_type_of(schema["items"]))
    return Markup.escape(schema.get("format") or schema.get("type", "any"))


def _limits_of(schema: dict[str, Any]) -> str:
    ranges = {name: value for choice in (schema, *schema.get("anyOf", ())) for name, value in choice.items()}
    limits = [f"{sign} {ranges[name]:g}" for name, sign in _BOUNDS.items() if name in ranges]
    default = [f"default {json.dumps(schema['default'])}"] if schema.get("default") else []
    return ", ".join([*limits, *default])


def _title(name: str) -> str:
    """Listing_Job_ is how OpenAPI spells Listing[Job]."""
    return name.replace("_", "[", 1).replace("_", "]")
