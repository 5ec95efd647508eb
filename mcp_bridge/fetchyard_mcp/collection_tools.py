"""The tool that says what is stored."""

from fetchyard.collections import Collection
from fetchyard_mcp import arguments
from fetchyard_mcp.call import Call
from fetchyard_mcp.output import ItemOutput, ListedCollection, Output
from fetchyard_mcp.reply import NOTICE, Reply, call_text, clip, lines, moment, untrusted

_TOKENS_FOR_A_ROW, _MOST_ROWS, _CRAWLS_SHOWN = 700, 50, 2


async def list_collections(call: Call, given: arguments.ListCollections) -> Reply:
    limit = min(_MOST_ROWS, call.reply_tokens // _TOKENS_FOR_A_ROW)
    if given.collection:
        return await _pages(call, given.collection, given.cursor, limit)
    listing = await call.client.collections(cursor=given.cursor, limit=limit)
    listed = [_listed(each) for each in listing.items]
    following = listing.next and call_text("list_collections", cursor=listing.next)
    data = Output(collections=listed, cursor=listing.next, next=following)
    if not listed:
        others = call_text("search", query="…", source="library")
        return Reply(f"There are no collections; crawl_site makes one. To search all stored pages: {others}", data)
    search = call_text("search", query="…", collection=listed[0].name, content="highlights")
    return Reply(lines(*map(_row, listed), f"Search one like this: {search}"), data)


async def _pages(call: Call, name: str, cursor: str | None, limit: int) -> Reply:
    collection = _listed(await call.client.collection(name))
    listing = await call.client.collection_pages(name, cursor=cursor, limit=limit)
    pages = [
        ItemOutput(url=page.url, state="done", title=clip(page.title, 100), snapshot_id=page.snapshot_id)
        for page in listing.items
    ]
    following = listing.next and call_text("list_collections", collection=collection.name, cursor=listing.next)
    rows = lines(*(f"- {page.url} {page.title}" for page in pages))
    read = f"Read one with {call_text('fetch_url', url='…', collection=collection.name)}."
    data = Output(notice=NOTICE, collections=[collection], items=pages, cursor=listing.next, next=following)
    return Reply(lines(_row(collection), rows and untrusted(rows), rows and read), data)


def _listed(collection: Collection) -> ListedCollection:
    return ListedCollection(
        name=collection.name,
        pages=collection.pages,
        crawls=[clip(crawl.url, 150) for crawl in collection.crawls[:_CRAWLS_SHOWN]],
        filled_by=collection.filled_by[0] if collection.filled_by else None,
        updated_at=moment(collection.updated_at),
    )


def _row(each: ListedCollection) -> str:
    crawled = f", crawled from {' and '.join(each.crawls)}" * bool(each.crawls)
    filling = f"; job {each.filled_by} is adding to it" * bool(each.filled_by)
    return f"{each.name}: {each.pages} page{'s' * (each.pages != 1)}, updated {each.updated_at}{crawled}{filling}"
