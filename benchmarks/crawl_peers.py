"""The peers of the crawl benchmark: `python -m benchmarks.crawl_peers NAME URL SLOTS` prints pages and seconds.

Each writes its markdown to a JSON Lines file, with no index and no durable commit. Start-up is not timed.
"""

import asyncio
import json
import os
import re
import sys
import tempfile
import time
from urllib.parse import urlsplit


def is_ours(url):
    return (urlsplit(url).hostname or "").startswith("127.0.0.")


def with_scrapy(url, slots, keep):
    import scrapy
    import trafilatura
    from scrapy.crawler import CrawlerProcess

    started = []

    class Spider(scrapy.Spider):
        name = "peer"

        async def start(self):
            started.append(time.perf_counter())
            yield scrapy.Request(url)

        def parse(self, response):
            options = {"output_format": "markdown", "include_links": True, "include_tables": True}
            keep(response.url, trafilatura.extract(response.text, url=response.url, **options))
            links = {response.urljoin(link).partition("#")[0] for link in response.xpath("//a/@href").getall()}
            yield from map(scrapy.Request, filter(is_ours, links))

    settings = {"CONCURRENT_REQUESTS": 128, "CONCURRENT_REQUESTS_PER_DOMAIN": slots, "DOWNLOAD_DELAY": 0}
    process = CrawlerProcess({**settings, "LOG_LEVEL": "ERROR", "ROBOTSTXT_OBEY": True, "TELNETCONSOLE_ENABLED": False})
    process.crawl(Spider)
    process.start()
    return started[0]


def with_crawl4ai(url, slots, keep):
    from crawl4ai import AsyncWebCrawler, CacheMode, CrawlerRunConfig
    from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

    class Strategy(AsyncHTTPCrawlerStrategy):
        async def crawl(self, *arguments, **options):
            # crawl4ai gives an error message as the markdown of a page that starts with <?xml, as the manual's do.
            response = await super().crawl(*arguments, **options)
            response.html = re.sub(r"^<\?xml[^>]*>", "", response.html)
            return response

    config = CrawlerRunConfig(cache_mode=CacheMode.BYPASS, verbose=False)

    # The frontier is kept here, so that it runs as many requests at once as the others do.
    async def crawl():
        seen, free = {url}, asyncio.Semaphore(slots)
        async with (
            AsyncWebCrawler(crawler_strategy=Strategy()) as crawler,
            asyncio.TaskGroup() as tasks,
        ):

            async def visit(address):
                async with free:
                    result = await crawler.arun(address, config=config)
                keep(address, str(result.markdown))
                for link in {link["href"].partition("#")[0] for link in result.links.get("internal", ())} - seen:
                    if is_ours(link):
                        seen.add(link)
                        tasks.create_task(visit(link))

            started = time.perf_counter()
            tasks.create_task(visit(url))
        return started

    return asyncio.run(crawl())


def main(name, url, slots):
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w") as output:
        os.environ |= {"CRAWL4_AI_BASE_DIRECTORY": scratch, "CRAWL4AI_NO_CLOUD_NOTICE": "1"}
        kept = []

        def keep(address, markdown):
            output.write(json.dumps({"url": address, "markdown": markdown}) + "\n")
            kept.append(time.perf_counter())

        started = {"scrapy": with_scrapy, "crawl4ai": with_crawl4ai}[name](url, int(slots), keep)
    print(json.dumps([len(kept), kept[-1] - started]))


if __name__ == "__main__":
    main(*sys.argv[1:])
