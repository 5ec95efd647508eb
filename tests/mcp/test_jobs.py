"""Waiting, progress, manifests, cancelling and tasks."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Literal

import mcp
import pytest
from mcp import types
from mcp.client.extension import ClientExtension, ResultClaim
from pydantic import ConfigDict

from fetchyard import AsyncClient, FetchyardError
from fetchyard_mcp.server import create_server
from tests.mcp.clients import Answer, connect, held_page, stdio
from tests.support.servers import until
from tests.support.site import page


def test_progress_rises_and_names_the_job(each_caller, make_site):
    slow, released = held_page()
    site, reports = make_site({"/": page("Home", "/slow"), "/slow": slow}), []

    async def on_progress(progress, total, message):
        reports.append((progress, total, message))
        if progress >= 1:
            released.set()

    call = each_caller.client.call_tool
    answer = Answer(each_caller.ask(call, "crawl_site", {"url": site.url}, progress_callback=on_progress))
    released.set()
    assert reports and all(answer.data["job_id"] in message for _, _, message in reports)
    assert all(one[0] < following[0] for one, following in pairwise(reports))


def test_a_manifest_is_paged_and_a_crawl_takes_twenty_pages_by_default(caller, make_site):
    links = [f"/{n}" for n in range(59)]
    site = make_site({"/": page("Home", *links, "/gone"), **{link: page(link) for link in links}})
    capped = caller.ok("crawl_site", url=site.url).data
    assert (len(capped["items"]), capped["stopped_by"], capped["partial"]) == (20, "max_pages", True)
    parts = caller.pages_of("crawl_site", url=site.url, max_pages=100, max_depth="")
    items = [item for part in parts for item in part.data["items"]]
    assert len(parts) == 2
    assert sorted(item["url"] for item in items) == sorted(site.url + path for path in ("/", "/gone", *links))
    assert "/gone (failed)\n  Error (not_found)" in "".join(part.untrusted for part in parts)
    assert len(caller.ok("crawl_site", url=site.url, max_depth=0).data["items"]) == 1


def test_a_running_crawl_can_be_read_and_cancelled(callers, served, make_site):
    slow, released = held_page()
    site, caller = make_site({"/": page("Home", "/slow"), "/slow": slow}), callers("http", "auto")
    job_id = caller.once("crawl_site", url=site.url).data["job_id"]
    until(lambda: served.client.job(job_id).progress.done)
    assert 'cursor="after=0"' in caller.once("get_job", job_id=job_id, wait_seconds=0).text
    assert caller.once("get_job", job_id=job_id, cursor="after=0").data["items"][0]["title"] == "Home"
    assert caller.once("get_job", job_id=job_id, wait_seconds=3600).data["state"] == "running"
    cancelled = caller.ok("cancel_job", job_id=job_id)
    released.set()
    assert [item["state"] for item in caller.follow(cancelled.next).data["items"]] == ["done", "cancelled"]


def test_failures_are_tool_errors(caller, make_site):
    assert "404" in caller.error("crawl_site", url=make_site().url)
    assert "There is no job" in caller.error("get_job", job_id="nothing")
    assert "cursor: " in caller.error("get_job", job_id="nothing", cursor="page 2")
    assert "Use one of search, fetch_url" in caller.error("browse")


def test_a_call_that_loses_the_database_still_names_its_job(served, caller, make_site):
    class LosesTheDatabase(AsyncClient):
        async def wait(self, *_, **__):
            raise FetchyardError("database_unavailable", "The database is unreachable.")

    client = LosesTheDatabase(served.settings)
    with connect(create_server(served.settings, lambda: asyncio.sleep(0, client))) as unlucky:
        slow, released = held_page()
        text = unlucky.error("crawl_site", url=make_site({"/": slow}).url)
        unlucky.ask(client.close)
    released.set()
    assert caller.follow(re.search(r"get_job\(.*\)", text)[0]).data["items"][0]["title"] == "Slow"


def test_jobs_are_listed_newest_first_and_paged(caller, served, make_site):
    url = make_site({"/": page("Home")}).url
    made = [served.client.fetch(url).job_id for _ in range(22)]
    first = caller.ok("list_jobs")
    listed = [job["job_id"] for answer in (first, caller.follow(first.next)) for job in answer.data["jobs"]]
    assert sorted(listed[:22]) == sorted(made) and listed[0] in first.text


def test_many_clients_wait_at_once(served, make_site):
    site = make_site({"*": lambda request: page(f"Page {request.path}")})

    def read(number):
        with connect(served.mcp_url, mode=("legacy", "auto")[number % 2]) as caller:
            return caller.ok("fetch_url", url=f"{site.url}/{number}").page["title"]

    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(read, range(12))) == [f"Page /{number}" for number in range(12)]


class Task(types.Result):
    model_config = ConfigDict(extra="allow")

    task_id: str
    status: str


class CreatedTask(Task):
    result_type: Literal["task"]


class TaskParams(types.RequestParams):
    task_id: str


GET = mcp.Method("tasks/get", TaskParams, Task, name_param="taskId")
CANCEL = mcp.Method("tasks/cancel", TaskParams, types.Result, name_param="taskId")


class Tasks(ClientExtension):
    """A client's half of the extension. It calls `on_created`, then polls until the task ends."""

    identifier = "io.modelcontextprotocol/tasks"

    def __init__(self, on_created):
        self.on_created, self.seen = on_created, []

    def claims(self):
        return [ResultClaim(result_type="task", model=CreatedTask, resolve=self.resolve)]

    async def resolve(self, task, context):
        self.seen.append(task)
        params = TaskParams(task_id=task.task_id)
        await self.on_created(context.session, params)
        while (task := await context.session.request(GET, params)).status == "working":
            await asyncio.sleep(0.05)
        self.seen.append(task)
        return types.CallToolResult.model_validate(getattr(task, "result", {"content": [], "isError": True}))


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_client_that_opts_in_gets_a_task_backed_by_the_job(served, make_site, transport):
    slow, released = held_page("Über tides")
    site = make_site({"/": slow})

    async def release(session, params):
        released.set()

    tasks = Tasks(release)
    with connect(served.mcp_url if transport == "http" else stdio(served), extensions=[tasks]) as caller:
        assert tasks.identifier in caller.client.server_capabilities.extensions
        answer = caller.once("fetch_url", url=site.url, query="über tides")
        assert [task.status for task in tasks.seen] == ["working", "completed"]
        assert tasks.seen[0].task_id.startswith(answer.data["job_id"])
        assert "about Über tides" in answer.page["excerpts"][0]["text"]

        assert caller.once("fetch_url", url=site.url).page["cached"] and len(tasks.seen) == 2
        assert "404" in caller.error("fetch_url", url=f"{site.url}/gone") and tasks.seen[-1].status == "completed"

        released.clear()
        tasks.on_created = lambda session, params: session.request(CANCEL, params)
        caller.ask(caller.client.call_tool, "crawl_site", {"url": site.url})
        released.set()
        assert tasks.seen[-1].status == served.client.job(tasks.seen[-1].task_id).state == "cancelled"

        with pytest.raises(mcp.MCPError) as unknown:
            caller.ask(caller.client.request, GET, TaskParams(task_id="nothing"))
        assert unknown.value.code == -32602


def test_tasks_are_refused_to_a_client_that_did_not_opt_in(each_caller):
    with pytest.raises(mcp.MCPError) as refused:
        each_caller.ask(each_caller.client.request, GET, TaskParams(task_id="nothing"))
    assert refused.value.code == -32021
