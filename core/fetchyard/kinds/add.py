"""Local files, stored in a collection. The client reads them, and workers extract what it sent."""

from collections import Counter
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from fetchyard import urls
from fetchyard.kinds.base import Kind
from fetchyard.kinds.crawl import Changes
from fetchyard.results import BaseResult, Change, Progress
from fetchyard.settings import Settings
from fetchyard.specs import CollectionName, Spec
from fetchyard.work import ItemPayload, JobContext, Lane, NewJob, NewStep

if TYPE_CHECKING:
    from fetchyard.store.engine.open_job import OpenJob, Settled


class AddSpec(Spec):
    kind: Literal["add"] = "add"
    paths: list[str] = Field(min_length=1, description="For showing. No worker opens them.")
    collection: CollectionName
    fresh: bool = False


class AddResult(BaseResult, Progress):
    """Its items are the files that were new, changed or not readable. The others are only counted, in `changes`."""

    collection: str
    changes: Changes
    partial: bool = False


class AddContext(JobContext):
    changes: dict[str, int] = {}


class FilePayload(ItemPayload):
    url: str
    file_digest: str | None = None
    change: Change = "new"


def file_step(file: FilePayload) -> NewStep:
    return NewStep(urls.key(file.url), "file", Lane.FETCH_BULK, file, is_item=True)


class Add(Kind[AddSpec]):
    name, spec, result, context = "add", AddSpec, AddResult, AddContext
    has_items = items_are_pages = fills_collection = True
    in_batches = can_be_requested = False

    def label(self, spec: AddSpec) -> str:
        return ", ".join(spec.paths)

    def add_first_steps(self, job: NewJob, spec: AddSpec, settings: Settings) -> None:
        """The client adds one for each file, as it reads them."""

    def settle(self, job: "OpenJob", settled: list["Settled"]) -> None:
        from fetchyard.store.collections import uploads

        assert isinstance(job.context, AddContext)
        for step, _, row in settled:
            row["change"] = FilePayload.model_validate(step.payload).change if row["state"] == "done" else None
        changes = Counter(row["change"] for _, _, row in settled if row["change"])
        job.context.changes = dict(Counter(job.context.changes) + changes)
        uploads.remove(job.connection, job.row.id, [step.key for step, _, row in settled if row["finished_at"]])

    def successes(self, job: "OpenJob") -> int:
        assert isinstance(job.context, AddContext)
        return sum(job.context.changes.values())

    def report(self, job: "OpenJob") -> dict[str, Any]:
        assert isinstance(job.context, AddContext)
        return {"collection": job.row.spec["collection"], "changes": job.context.changes}


KIND = Add()
