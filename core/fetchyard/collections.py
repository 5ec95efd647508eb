"""A collection and its pages, as callers see them."""

from datetime import datetime

from fetchyard.kinds.crawl import CrawlSpec
from fetchyard.results import Model


class Collection(Model):
    """A name for pages that belong together."""

    name: str
    pages: int
    crawls: list[CrawlSpec] = []
    """What a refresh runs again."""
    filled_by: list[str] = []
    """The unfinished jobs that add to it."""
    created_at: datetime
    updated_at: datetime


class CollectionPage(Model):
    url: str
    title: str
    snapshot_id: str
    checked_at: datetime
    """When one of the collection's jobs last stored it, or found it unchanged."""
