"""Turns a request into a new job."""

import json

from fetchyard import domain_rules, urls
from fetchyard.failures import invalid
from fetchyard.kinds import KINDS
from fetchyard.settings import Settings
from fetchyard.specs import Spec
from fetchyard.work import ItemPayload, NewJob


def plan(spec: Spec, settings: Settings, *, idempotency_key: str | None = None, allow_private: bool = False) -> NewJob:
    job = KINDS[spec.kind].plan(spec, settings)
    job.context.warnings += domain_rules.warnings_for_jobs(settings)
    if allow_private:
        requests = [job.spec, *(step.payload.spec for step, _ in job.steps if isinstance(step.payload, ItemPayload))]
        named = {url for request in requests for url in (request.get("url"), *request.get("urls", ())) if url}
        job.private_hosts = sorted(set(map(urls.hostname, named)))
    if idempotency_key is not None:
        if not 0 < len(idempotency_key) <= 255:
            raise invalid("An idempotency key must have 1 to 255 characters.")
        request = json.dumps(spec.model_dump(exclude_defaults=True), sort_keys=True, default=str)
        job.idempotency_key, job.request_digest = idempotency_key, urls.digest(spec.kind, request)
    return job
