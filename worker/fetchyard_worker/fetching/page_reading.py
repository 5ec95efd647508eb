"""Reads one page through the cascade, with the effects that its commit will have. Fetches and crawls share this."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from fetchyard import freshness, urls
from fetchyard.cookies import CookieJar
from fetchyard.kinds.fetch import FetchSpec, page_key
from fetchyard.policy import Policy
from fetchyard.store.pages import page_store
from fetchyard.store.pages.page_store import PageFacts, StoredPage
from fetchyard.work import Effects, Outcome, Snooze, Step, usual_delay
from fetchyard_worker.context import Context
from fetchyard_worker.fetching import with_login
from fetchyard_worker.fetching.page_fetch import PageFetch
from fetchyard_worker.fetching.setbacks import NOTABLE_DELAY_SECONDS, check_host_may_be_asked, outcome_of_error
from fetchyard_worker.fetching.snapshots import SHAPE_THE_TEXT, facts_of, prepare, write_of
from fetchyard_worker.fetching.tiers.base import Request, Response


@dataclass
class Page:
    """A page that was read, with what its commit will write."""

    snapshot_id: str | None
    """None if it is not to be stored."""
    final_url: str
    title: str
    facts: PageFacts
    attempts: list[dict[str, Any]]
    effects: Effects

    @property
    def no_store(self) -> bool:
        return bool(self.effects.page and self.effects.page.stale)


def policy_for(step: Step, context: Context, page: FetchSpec | None = None) -> Policy:
    """For one page, or else for the job's own requests, such as sitemaps."""
    profile, login = (page.domain_profile, page.login) if page else (None, step.job.spec.get("login"))
    return Policy(context.settings, private_hosts=step.job.private_hosts, domain_profile=profile, login=login)


def stored_page(step: Step, context: Context, key: str) -> StoredPage | None:
    # A crawl's steps are claimed by the keys of public pages' main content.
    if step.page_is_new and not any(map(step.job.spec.get, ("login", *SHAPE_THE_TEXT))):
        return None
    with context.database.read() as connection:
        return page_store.find(connection, key)


def read_page(
    step: Step,
    context: Context,
    spec: FetchSpec,
    stored: StoredPage | None,
    *,
    may_redirect: Callable[[str], bool] | None = None,
    needs_links: bool = False,
    links_only: bool = False,
    cookies: CookieJar | None = None,
) -> Page | Outcome:
    """The page, or the outcome of not getting it. With `links_only`, it is not stored."""
    check_host_may_be_asked(step)
    request = Request(
        spec=spec,
        policy=policy_for(step, context, spec),
        robots=context.cascade.robots_cache,
        host_delay=step.host_delay,
        may_redirect=may_redirect,
        needs_links=needs_links,
        links_only=links_only,
        bulk_lock=context.bulk_lock if step.lane.bulk else None,
        cookies=cookies or CookieJar(),
    )
    # A watch asks with `fresh` so that no copy answers, but it takes the site's own word that nothing has changed.
    needs_body = spec.screenshot or (spec.fresh and not _is_watched(step))
    if stored and not (stored.stale or needs_body or freshness.lacks_something(stored, spec)):
        request.validators = validators_of(stored)
    fetch = context.cascade.fetch(request)
    effects = _effects(step, context, fetch)
    attempts = [attempt.model_dump() for attempt in fetch.attempts]
    if fetch.too_soon:
        effects.host_unused = True
        return Snooze(effects=effects)
    if fetch.error:
        if fetch.error.code == "not_found" and not spec.archive:
            normal = urls.normalize(spec.url)
            effects.gone = {page_key(spec): spec.url, urls.key(normal, spec.login): normal}
        return outcome_of_error(step, with_login.explained(fetch.error, request.policy.login, spec.url), effects)
    if response := fetch.response:
        if links_only:
            return Page(None, response.final_url, response.document.title, facts_of(spec, response), attempts, effects)
        with request.lock_for(len(response.document.markdown)):
            write, facts = prepare(spec, response, stored, attempts)
        effects.page = replace(write, stale=request.no_store)
        if stored and write.snapshot and _is_watched(step) and _differs_in_noise(context, stored, response, facts):
            # The stored page stands for this run, but its dates and links are not those that a fetch would get now.
            effects.page = replace(write_of(spec, response, stored.snapshot_id, stored.digest), stale=True)
        return Page(effects.page.snapshot_id, response.final_url, response.document.title, facts, attempts, effects)
    assert stored, "Only a stored page's validators can be answered with 304."
    effects.page = replace(write_of(spec, stored, stored.snapshot_id, stored.digest), stale=request.no_store)
    with context.database.read() as connection:
        facts = page_store.read_facts(connection, stored.snapshot_id)
    return Page(stored.snapshot_id, stored.final_url, stored.title, facts, attempts, effects)


def _is_watched(step: Step) -> bool:
    return step.job.kind == "watch" or bool(step.job.context.get("series"))


def _differs_in_noise(context: Context, stored: StoredPage, page: Response, facts: PageFacts) -> bool:
    """A page with a Last-Modified is stored all the same, so that the next run need not download it."""
    from fetchyard.store.pages import comparisons  # Other jobs do not need its libraries.
    from fetchyard.text import judging

    if (
        page.last_modified
        or page.archived_at
        or (stored.final_url, stored.title) != (page.final_url, page.document.title)
    ):
        return False
    with context.database.read() as connection:
        old = comparisons.read(connection, stored.snapshot_id)
    is_read_alike = (old.facts.extractor, old.snapshot.tier) == (facts.extractor, page.tier)
    if old.snapshot.archived_at or not is_read_alike:
        return False
    return judging.reads_alike(old.snapshot.markdown, page.document.markdown)


def validators_of(page: StoredPage | Response) -> dict[str, dict[str, str]]:
    """They hold only for the URL that issued them, which is the one that the page was read from."""
    headers = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    sent = {name: value for name, value in headers.items() if value}
    return {page.final_url: sent} if sent else {}


def _effects(step: Step, context: Context, fetch: PageFetch) -> Effects:
    answered = (
        fetch.response or fetch.not_modified or (fetch.error and fetch.error.status and not fetch.error.transient)
    )
    effects = Effects(tallies=fetch.request.tallies, host_reply="answer" if answered else None)
    asked = fetch.crawl_delay
    if asked is not None and max(asked, usual_delay(step.host, context.settings.host_delay_seconds)) != step.host_delay:
        effects.crawl_delay = asked
    if asked and asked >= NOTABLE_DELAY_SECONDS and step.lane.bulk:
        effects.job_warnings.append(
            f"The robots.txt of {step.host} asks for {asked:g} s between requests, so this is slow."
        )
    return effects
