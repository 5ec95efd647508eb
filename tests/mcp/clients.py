"""The official MCP client, driven from ordinary tests."""

import contextlib
import json
import re
import threading

import mcp
from anyio.from_thread import start_blocking_portal

from tests.support.deployment import COMMAND
from tests.support.servers import free_port
from tests.support.site import page


class Caller:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def ask(self, method, *arguments, **options):
        return self._portal.call(lambda: method(*arguments, **options))

    def once(self, tool, **arguments):
        return Answer(self.ask(self.client.call_tool, tool, arguments))

    def call(self, tool, **arguments):
        """Call, and collect the job if it outlasts the call."""
        answer = self.once(tool, **arguments)
        while answer.data.get("state") in ("queued", "running"):
            answer = self.once("get_job", job_id=answer.data["job_id"], cursor=answer.data.get("cursor"))
        return answer

    def ok(self, tool, **arguments):
        answer = self.call(tool, **arguments)
        assert not answer.failed, answer.text
        return answer

    def error(self, tool, **arguments):
        answer = self.call(tool, **arguments)
        assert answer.failed, answer.text
        return answer.text

    def follow(self, written_call):
        """Make a call as a footer wrote it."""
        tool, _, rest = written_call.partition("(")
        pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\w+)', rest)
        return self.ok(tool, **{name: json.loads(value) for name, value in pairs})

    def pages_of(self, tool, **arguments):
        answers = [self.ok(tool, **arguments)]
        while answers[-1].next:
            answers.append(self.follow(answers[-1].next))
        return answers

    def resource(self, uri):
        return self.ask(self.client.read_resource, uri).contents[0]

    def tools(self):
        return self.ask(self.client.list_tools).tools


class Answer:
    def __init__(self, result):
        self.content, self.failed = result.content, result.is_error
        self.text, self.data = result.content[0].text, result.structured_content or {}

    @property
    def next(self):
        """Read from the text, as a model would."""
        last = self.text.rpartition("\n")[2]
        return last.removeprefix("Next: ") if last.startswith("Next: ") else None

    @property
    def untrusted(self):
        return re.search(r"<(untrusted-\w+)>\n(.*?)\n</\1>", self.text, re.DOTALL)[2]

    @property
    def page(self):
        (page,) = self.data["pages"]
        return page


@contextlib.contextmanager
def connect(server, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(mcp.Client(server, **options)) as client:
        yield Caller(portal, client)


def stdio(deployment, **variables):
    environment = {**deployment.environment, **{name: str(value) for name, value in variables.items()}}
    return mcp.StdioServerParameters(command=COMMAND, args=["mcp"], env=environment, cwd=deployment.home)


def held_page(title="Slow", *links):
    """A route that answers only once the event is set, and the event."""
    released = threading.Event()
    return lambda _: page(title, *links) if released.wait(60) else None, released


def markdown(text):
    return 200, {"Content-Type": "text/markdown; charset=utf-8"}, text


def serve(deployment):
    """Start `fetchyard serve` with its workers, and give the address of MCP."""
    port = free_port()
    deployment.start("serve", "--port", str(port))
    return f"http://127.0.0.1:{port}/mcp"
