from contextlib import closing

import pytest

from tests.harness.processes import Server
from tests.interop.peers import KEY, Node


@pytest.fixture(scope="package")
def shared_server(database, running_simulator):
    settings = {"MCP_API_KEY": KEY, "OPENAI_API_KEY": "made-up-openai-key"}
    settings |= {"FOOTBALL_DATA_API_KEY": "made-up-football-key"}
    with closing(Server("--only", "web", **settings)) as server:
        yield server.ready()


@pytest.fixture
def endpoint(shared_server):
    return f"{shared_server.url}/mcp"


@pytest.fixture
def key():
    return KEY


@pytest.fixture
def direct(shared_server):
    """Plain POSTs to the shared server, which show what a peer ought to have received."""
    return shared_server.client(KEY)


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)
