"""Reads a stored page through MCP, against an MCP ping on the same connection.

    python -m benchmarks.mcp_latency

The target is a median read within 3 times the median ping plus 10 ms. No worker runs while it measures, so a read
that went through the queue would never end.
"""

import argparse
import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
import warnings

import httpx2
import mcp

from tests.mcp.clients import markdown, stdio
from tests.support.deployment import COMMAND, Deployment
from tests.support.servers import free_port, until
from tests.support.site import Site

WARM_UP = 20


def long_page() -> str:
    """About 150,000 characters."""
    paragraph = "On day {0} the tide turned at the harbour wall, and `boat_{0}` swung on its mooring. " * 8
    return "".join(f"## Day {day}\n\n{paragraph.format(day)}\n\n" for day in range(220))


async def measure(server, url: str, rounds: int) -> tuple[list[float], list[float]]:
    """Milliseconds. Pings and reads alternate, so that both meet the same load."""
    pings, reads = [], []
    # Only the handshake protocol has a ping.
    async with mcp.Client(server, mode="legacy") as client:
        for number in range(WARM_UP + rounds):
            started = time.perf_counter()
            await client.send_ping()
            pinged = time.perf_counter()
            result = await client.call_tool("fetch_url", {"url": url, "offset": number * 997 % 140_000})
            reads.append((time.perf_counter() - pinged) * 1000)
            pings.append((pinged - started) * 1000)
            page = result.structured_content["pages"][0]
            assert page["cached"] and len(page["text"]) > 4000, result.content[0].text
    return pings[WARM_UP:], reads[WARM_UP:]


def is_up(address: str) -> bool:
    try:
        return bool(httpx2.get(f"{address}/health", trust_env=False))
    except httpx2.TransportError:
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=300)
    rounds = parser.parse_args().rounds
    warnings.simplefilter("ignore", mcp.MCPDeprecationWarning)
    missed = False
    with tempfile.TemporaryDirectory() as home, Deployment(home) as deployment:
        with Site({"/": markdown(long_page())}) as site:
            deployment.start()
            deployment.client.fetch(site.url)
            deployment.kill()
        port = free_port()
        deployment.spawn(COMMAND, "serve", "--no-workers", "--port", str(port))
        until(lambda: is_up(f"http://127.0.0.1:{port}"), what="the server")
        print("transport  ping p50  read p50  read p95  target (ms)")
        bridge = mcp.stdio_client(stdio(deployment), errlog=subprocess.DEVNULL)
        for name, server in (("stdio", bridge), ("http", f"http://127.0.0.1:{port}/mcp")):
            pings, reads = asyncio.run(measure(server, site.url, rounds))
            ping, read = statistics.median(pings), statistics.median(reads)
            target, slow = 3 * ping + 10, statistics.quantiles(reads, n=20)[-1]
            missed |= read > target
            print(f"{name:9} {ping:9.1f} {read:9.1f} {slow:9.1f} {target:7.1f}  {'MISSED' if read > target else 'met'}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
