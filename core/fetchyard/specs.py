"""Requests. Every door validates with these, so they all accept and refuse the same things."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    model_validator,
)

from fetchyard import urls
from fetchyard.failures import FetchyardError

# A bare "#/" is the app's first page. What follows a "?" may be a secret.
_ROUTE = re.compile(r"[^#]*(#(?:!/?|/)(?:[^/?\s][^?\s]{0,79}|(?=\?.)))")


def _web_address(url: str) -> str:
    try:
        return urls.clean(url)
    except FetchyardError as error:
        raise ValueError(error.message) from None


def one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


Url = Annotated[str, AfterValidator(_web_address)]
Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(one_or_many, json_schema_input_type=str | list[str])]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False, defer_build=True)

    if TYPE_CHECKING:
        kind: str

    webhook_url: Url | None = Field(None, description="Gets a POST of the job when it ends.")
    _warnings: tuple[str, ...] = ()
    """What validation dropped from the request, for its result to say."""

    @model_validator(mode="wrap")
    @classmethod
    def _note_dropped_routes(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        spec = validate(given)
        if isinstance(given, Mapping):
            named = given.get("url") or given.get("urls")
            spec._warnings = tuple(
                f"The route {route[1]} was dropped, since a URL's fragment is never requested. What was read is"
                f" {urls.clean(url)}, not that view of its app. Give an address of the view that has no #."
                for url in (named if isinstance(named, list | tuple) else [named])
                if isinstance(url, str) and (route := _ROUTE.match(url))
            )
        return spec
