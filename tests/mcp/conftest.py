import contextlib
import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.mcp.clients import connect, serve, stdio
from tests.research.stand_ins import Searxng
from tests.support.deployment import Deployment
from tests.support.programs import require


@pytest.fixture(scope="session")
def searxng():
    with Searxng() as server:
        yield server


@pytest.fixture(scope="session")
def served(tmp_path_factory, searxng):
    """`fetchyard serve`, whose calls wait one second. It loads no model, since the bridge only renders their work."""
    variables = {
        "SEARXNG_URL": searxng.url.replace("//", "//reader:hunter2@"),
        "GITHUB_TOKEN": "hunter2",
        "FETCHYARD_RERANKER_MODEL": "off",
        "FETCHYARD_SEARXNG_REQUESTS_PER_MINUTE": 10_000,
        "FETCHYARD_MCP_WAIT_SECONDS": 1,
        "FETCHYARD_WORKER_PROCESSES": 1,
        "FETCHYARD_TIERS": "http,browser",
    }
    with Deployment(tmp_path_factory.mktemp("mcp"), **variables) as deployment:
        deployment.mcp_url = serve(deployment)
        yield deployment


@pytest.fixture(scope="session")
def callers(served):
    """A lasting client for each transport and protocol, made when first asked for. Over stdio, calls wait long."""
    with contextlib.ExitStack() as stack:
        made = {}

        def get(transport, mode):
            if (transport, mode) not in made:
                server = served.mcp_url if transport == "http" else stdio(served, FETCHYARD_MCP_WAIT_SECONDS=45)
                made[transport, mode] = stack.enter_context(connect(server, mode=mode))
            return made[transport, mode]

        yield get


@pytest.fixture(params=["stdio-legacy", "stdio-auto", "http-legacy", "http-auto"])
def each_caller(request, callers):
    """`legacy` is the handshake protocol, and `auto` finds the stateless one."""
    return callers(*request.param.split("-"))


@pytest.fixture
def caller(callers):
    return callers("stdio", "legacy")


@pytest.fixture(scope="session")
def real_tokens():
    """Counts with a real model's tokenizer, which a dependency of the browser extra ships."""
    package = require(find_spec("litellm"), "litellm, of the browser extra")
    from tokenizers import Tokenizer

    (file,) = Path(package.origin).parent.rglob("anthropic_tokenizer.json")
    tokenizer = Tokenizer.from_file(str(file))
    return lambda value: len(tokenizer.encode(value if isinstance(value, str) else json.dumps(value)).ids)
