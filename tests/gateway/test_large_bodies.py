"""Documents need a larger request than anything else may send."""

import base64
import json
import socket
import time
from contextlib import ExitStack

import pytest

from tests.harness.client import message
from tests.harness.processes import manage
from tests.harness.programs import wait_until

pytestmark = pytest.mark.once

FILES = ["vector_stores:write", "vector_stores:files"]
FIVE_MB = 5 * 1024 * 1024
OVER = "a" * 300_000


def adding(store_id, **document):
    arguments = {"vector_store_id": store_id, "filename": "big.txt", **document}
    return message("tools/call", {"name": "vector-store-file-add", "arguments": arguments})


@pytest.mark.drill
def test_only_a_file_may_be_large_and_only_a_few_at_once(serve, make_key, upstreams):
    server = serve("--only", "web", OPENAI_API_KEY="sk-made-up").ready()
    first, second, third = (server.client(make_key(scopes=FILES)) for _ in range(3))
    store_id = first.answer("vector-store-create")["id"]

    escaped = json.dumps(adding(store_id, text="é" * (FIVE_MB // 2))).encode()  # 15 MiB.
    wrapped = json.dumps(adding(store_id, base64=base64.encodebytes(b" " * FIVE_MB).decode()))
    for content in (escaped, iter([wrapped.encode()])):  # The second is sent in chunks.
        assert first.post(content=content).json()["result"]["isError"] is False
    sizes = [len(file.contents) for file in upstreams.state["openai"].files.values()]
    assert sizes == [FIVE_MB, FIVE_MB]

    other = server.client(
        make_key(scopes=["weather", "vector_stores:write", "vector_stores:search"])
    )
    for reply, limit in (
        (other.post(adding(store_id, text=OVER)), "256 KiB"),
        (first.call("vector-store-create", name=OVER), "256 KiB"),
        (first.post(adding(store_id, text=[{"a": 1}] * 100_000)), "one JSON string"),
        (first.post([adding(store_id, text=OVER)]), "256 KiB"),
        (first.post(adding(store_id, text="a" * 16 * 2**20)), "16 MiB"),
    ):
        assert (reply.status_code, limit in reply.text) == (413, True)

    def status_of(client):
        return client.post(adding("vs_none", text="a" * 2**20)).status_code

    with ExitStack() as stalled:

        def stall_two(client):
            for _ in range(2):
                sender = stalled.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                head = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nX-API-Key: {client.key}\r\n"
                sender.sendall(f"{head}Content-Length: 900000\r\n\r\n{OVER}".encode())
            time.sleep(0.5)  # Or the request below could take the room of one of them.
            wait_until(lambda: status_of(client) == 429)

        stall_two(first)
        assert status_of(second) == 200
        assert first.rpc("ping").status_code == 200
        stall_two(second)
        assert status_of(third) == 429
    wait_until(lambda: status_of(first) == 200)


@pytest.mark.drill
@pytest.mark.parametrize(
    ("scope", "words"), [("vector_stores:files", "store not found"), ("weather", "256 KiB")]
)
def test_stdio_takes_a_large_file_with_the_scope(scope, words):
    line = json.dumps(adding("vs_none", text=OVER)) + "\n"
    assert (
        words in manage("stdio", "--scope", scope, stdin=line, OPENAI_API_KEY="sk-made-up").stdout
    )


@pytest.mark.drill
def test_stdio_refuses_a_line_that_is_too_long_under_its_id():
    call = {name: value for name, value in adding("vs_a", text=OVER * 2).items() if name != "id"}
    lines = "".join(f"{json.dumps(each)}\n" for each in ({"id": 0} | call, call | {"id": "b-2"}))
    replies = map(json.loads, manage("stdio", stdin=lines).stdout.splitlines())
    assert {reply["id"]: reply["error"]["code"] for reply in replies} == {0: -32600, "b-2": -32600}
