"""A search: ranked pages, with their best passages where those are asked for."""

from fetchyard.kinds.search import SearchSpec
from fetchyard.store.search.refs import refs_for
from fetchyard.work import Done, ItemPayload, Outcome, Snooze, Step
from fetchyard_worker.context import Context
from fetchyard_worker.net.rate_limits import Throttled
from fetchyard_worker.research.inquiry import Inquiry
from fetchyard_worker.research.ranking.passages import by_page, passages_to_show

_LEAST_SCALE = 0.05


def run(step: Step, context: Context) -> Outcome:
    spec = SearchSpec.model_validate(ItemPayload.model_validate(step.payload).spec)
    wants_passages = spec.content != "snippets" or spec.urls or "max_passages" in spec.model_fields_set
    passages = spec.max_passages if wants_passages else 0
    inquiry = Inquiry(context.researcher, step, spec)
    try:
        findings = inquiry.find(pages=spec.max_results, passages=passages)
    except Throttled as throttled:
        return inquiry.wait(throttled)
    if isinstance(findings, Snooze):
        return findings
    result, pages = findings.result, by_page(findings.passages)
    refs = refs_for(context.database, (hit.url for hit in result.results))
    result.confidence, result.unknown_terms = findings.verdict.confidence, findings.verdict.unknown_terms
    if result.results and (warning := findings.verdict.warning):
        inquiry.report.warn(warning)
    # The best of a poor lot must not look like a good match.
    scale = (1 if result.confidence is None else max(result.confidence, _LEAST_SCALE)) / max(
        [1, *(hit.score for hit in result.results)]
    )
    for hit in result.results:
        hit.ref, hit.score = refs[hit.url], round(hit.score * scale, 4)
        hit.passages = passages_to_show(pages.get(hit.snapshot_id or "", []), passages)
    context.researcher.library.name_collections(spec, result.results)
    result.ranker, result.warnings = inquiry.report.ranker, inquiry.report.warnings
    if spec.source == "web" and not spec.urls:
        inquiry.effects.cache = "search"
    best = result.results[0] if result.results else None
    return Done(
        result.model_dump(mode="json"),
        title=best.title if best else None,
        snippet=best.snippet if best else "No results.",
        cites=tuple(hit.snapshot_id for hit in result.results if hit.snapshot_id),
        effects=inquiry.effects,
    )
