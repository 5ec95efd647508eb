"""JSON Schemas in the small dialect that every model provider accepts: no references, unions or formats."""

from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "enum", "description", "minimum", "maximum", "required")


def input_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return _plain({**schema, "description": None}, schema.get("$defs", {}), nulls=False)


def output_schema(model: type[BaseModel], names: tuple[str, ...] = (), *, nulls: bool = False) -> dict[str, Any]:
    """Of the fields in `names`, or all. Without `nulls`, a field that has no value is absent."""
    schema = model.model_json_schema()
    if names:
        schema["properties"] = {name: schema["properties"][name] for name in names}
    return _plain({**schema, "description": None}, schema.get("$defs", {}), nulls=nulls)


def _plain(schema: dict[str, Any], definitions: dict[str, Any], *, nulls: bool) -> dict[str, Any]:
    # Of a union, the first member is declared. Here that is the value of an optional field, or the one of one-or-many.
    first, *others = schema.get("anyOf", [{}])
    schema = {**first, **schema}
    if "$ref" in schema:
        schema = {**definitions[schema["$ref"].rpartition("/")[2]], "description": schema.get("description")}
    plain = {key: schema[key] for key in _KEPT if schema.get(key) is not None}
    if nulls and {"type": "null"} in others:
        plain["type"] = [plain["type"], "null"]
    if schema.get("default"):
        plain["default"] = schema["default"]
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            plain[key] = _plain(schema[key], definitions, nulls=nulls)
    if "properties" in schema:
        fields = schema["properties"].items()
        plain["properties"] = {name: _plain(field, definitions, nulls=nulls) for name, field in fields}
    return plain
