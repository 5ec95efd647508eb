"""Holds the public surface to a file of lines, one for each thing that docs/compatibility.md promises to keep."""

import json
from pathlib import Path

_BOUNDS = ("minimum", "exclusiveMinimum", "maximum", "maxItems", "maxLength")


def assert_pinned(lines, file):
    """`file` is relative to tests/."""
    pinned, lines = set((Path(__file__).parents[1] / file).read_text("utf-8").splitlines()), set(lines)
    assert not pinned - lines, "This was released, and must be kept:\n" + "\n".join(sorted(pinned - lines))
    assert not lines - pinned, f"If this is to be kept for ever, add it to {file}:\n" + "\n".join(
        sorted(lines - pinned)
    )


def fields(owner, schema, *, nested=False):
    """A line for each property of a JSON Schema."""
    for name, field in schema.get("properties", {}).items():
        yield f"{owner}.{name}: {described(field)}" + ", required" * (name in schema.get("required", ()))
        if nested:
            yield from fields(f"{owner}.{name}", field.get("items", field), nested=True)


def described(schema):
    default = f" = {json.dumps(schema['default'])}" if schema.get("default") not in (None, [], {}, "") else ""
    return _type(schema) + default


def _type(schema):
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    name = schema.get("$ref", "").rpartition("/")[2] or schema.get("format") or schema.get("type", "any")
    bounds = "".join(f" ({bound} {schema[bound]:g})" for bound in _BOUNDS if bound in schema)
    return (f"[{_type(schema['items'])}]" if "items" in schema else str(name)) + bounds
