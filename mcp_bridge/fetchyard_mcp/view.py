"""Which part of a job's result a caller wants.

The bridge keeps nothing between calls, so a view travels as a cursor: a query string such as `offset=8000`.
"""

from typing import Any, Self
from urllib.parse import parse_qsl, urlencode

from pydantic import ConfigDict, Field

from fetchyard.failures import invalid
from fetchyard_mcp.arguments import Reading


class View(Reading):
    model_config = ConfigDict(extra="forbid")

    anchor: str | None = None
    """What followed # in the page's URL."""
    after: str | None = None
    """The store's cursor into a crawl's or a batch's items."""
    skip: int = Field(0, ge=0)
    """Search results that were shown already."""
    answer: str | None = None
    """The id of the summarize job that goes with a search."""

    @classmethod
    def from_cursor(cls, cursor: str | None) -> Self:
        try:
            return cls.model_validate(dict(parse_qsl(cursor or "", strict_parsing=True)))
        except ValueError:
            raise invalid("cursor: pass the one in the last reply's footer unchanged, or leave it out.") from None

    @property
    def cursor(self) -> str:
        return urlencode(self.given)

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
