"""A batch: many requests as one job."""

from typing import Any, Literal

from pydantic import Field

from fetchyard.results import BaseResult, Progress
from fetchyard.specs import Spec


class BatchSpec(Spec):
    """Run many requests as one job. An item that is not valid fails alone."""

    kind: Literal["batch"] = "batch"
    items: list[str | dict[str, Any]] = Field(
        min_length=1,
        description="URLs, questions or requests. An object may carry `line` and `columns`, which come back with it.",
    )
    defaults: dict[str, Any] = Field({}, description="Request fields for every item whose kind has them.")


class BatchResult(BaseResult, Progress):
    pass
