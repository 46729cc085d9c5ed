import base64
import gc
import io
import json
import tracemalloc
import zipfile
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import openai
import pytest
from django.test import RequestFactory
from django.utils import timezone
from openai.types.vector_stores import VectorStoreFile, VectorStoreFileDeleted

from tests.harness.client import message
from tests.harness.needs import facts
from tests.harness.programs import wait_until
from tools.vector_stores.simulator import error, respond
from tools.vector_stores.tasks import tidy_uploads
from weathermcp.gateway.local import Local
from weathermcp.history.models import Record
from weathermcp.simulation import Response
from weathermcp.wsgi import application

ADD, REMOVE = "vector-store-file-add", "vector-store-file-remove"
LIST, SEARCH = "vector-store-file-list", "vector-store-search"
TEXT = "Staff get thirty days of holiday a year."
FIVE_MB = 5 * 1024 * 1024


@pytest.fixture
def mcp(client_with, settings):
    settings.OPENAI_API_KEY = "sk-made-up"
    return client_with(*(f"vector_stores:{each}" for each in ("read", "write", "files", "search")))


@pytest.fixture
def store(mcp):
    return {"vector_store_id": mcp.answer("vector-store-create", name="docs")["id"]}


@pytest.fixture
def api(upstreams, store):
    upstreams["openai"].calls.clear()
    return upstreams["openai"]


@pytest.fixture
def project(upstreams, store):
    return upstreams.state["openai"]


@pytest.fixture
def add(mcp, store):
    return lambda filename="leave.txt", **more: mcp.answer(
        ADD, **store, filename=filename, **more or {"text": TEXT}
    )


def encoded(contents):
    return base64.b64encode(contents).decode()


def failing(api, *steps, after_acting=False):
    """Fails each request whose method and end of path are among `steps`."""

    def handler(call):
        fails = any(call.method == method and part in call.path for method, part in steps)
        if not fails or after_acting:
            response = respond(call)
        return Response({}, 500, {"x-should-retry": "false"}) if fails else response

    api.handler = handler


def test_a_document_is_added_listed_found_and_removed(mcp, store, add, project):
    leave = add(text=TEXT, attributes={"year": 2026, "team": "people", "final": True})
    add("cars.md", text="Company cars are serviced once a year.")
    assert (leave["status"], leave["filename"]) == ("completed", "leave.txt")
    listed = mcp.answer(LIST, **store)["data"]
    assert [(each["filename"], each["status"]) for each in listed] == [
        *(("cars.md", "completed"), ("leave.txt", "completed"))
    ]
    assert mcp.answer(LIST, **store, limit=1, after=listed[0]["id"])["data"] == listed[1:]

    best, other = mcp.answer(SEARCH, **store, query="Holidays each year?")["data"]
    assert (best["content"][0]["text"], other["filename"]) == (TEXT, "cars.md")
    assert best["attributes"] == {"year": 2026, "team": "people", "final": True}
    for narrowing in ({"limit": 1}, {"min_score": 0.5}):
        assert len(mcp.answer(SEARCH, **store, query="holiday year", **narrowing)["data"]) == 1

    assert mcp.answer(REMOVE, **store, file_id=leave["id"])["deleted"] is True
    assert mcp.answer(SEARCH, **store, query="holiday")["data"] == []
    assert leave["id"] in project.files
    assert mcp.answer(ADD, **store, file_id=leave["id"])["filename"] == "leave.txt"
    VectorStoreFileDeleted.model_validate(
        mcp.answer(REMOVE, **store, file_id=leave["id"], delete_file=True)
    )
    assert leave["id"] not in project.files


def test_a_file_outside_the_store_is_not_deleted(mcp, add, project):
    file_id, other = add()["id"], mcp.answer("vector-store-create")["id"]
    assert "no such file" in mcp.refusal(
        REMOVE, vector_store_id=other, file_id=file_id, delete_file=True
    )
    assert file_id in project.files


def test_a_file_that_has_moved_to_another_store_is_not_deleted(mcp, store, add, project):
    file_id, other = add()["id"], mcp.answer("vector-store-create")["id"]
    mcp.answer(REMOVE, **store, file_id=file_id)
    mcp.answer(ADD, vector_store_id=other, file_id=file_id)
    assert "Nothing was deleted" in mcp.refusal(REMOVE, **store, file_id=file_id, delete_file=True)
    assert [each["id"] for each in mcp.answer(LIST, vector_store_id=other)["data"]] == [file_id]


def test_adding_anothers_file_by_its_id_gives_no_right_to_delete_it(mcp, store, project, settings):
    official = openai.OpenAI(api_key="sk-made-up", base_url=settings.OPENAI_API_BASE_URL)
    home = official.vector_stores.create(name="theirs").id
    file_id = official.vector_stores.files.upload(vector_store_id=home, file=("a.txt", b"Ash")).id
    for store_id in (store["vector_store_id"], home):
        mcp.answer(ADD, vector_store_id=store_id, file_id=file_id)
    assert "Nothing was deleted" in mcp.refusal(REMOVE, **store, file_id=file_id, delete_file=True)
    assert mcp.answer(REMOVE, **store, file_id=file_id)["deleted"]
    assert file_id in project.files
    mcp.answer(REMOVE, vector_store_id=home, file_id=file_id, delete_file=True)
    assert not project.files


@pytest.mark.parametrize("after_acting", [False, True])
@pytest.mark.parametrize("path", ["/files/", "/vector_stores/"])
def test_a_deletion_can_be_sent_again(mcp, store, add, api, project, path, after_acting):
    removal = store | {"file_id": add()["id"], "delete_file": True}
    failing(api, ("DELETE", path), after_acting=after_acting)
    assert "OpenAI API error" in mcp.call(REMOVE, **removal).text
    api.handler = None
    assert mcp.answer(REMOVE, **removal)["deleted"]
    assert not project.files


def test_the_simulators_replies_fit_the_official_types(mcp, store, add, settings):
    official = openai.OpenAI(
        api_key="sk-made-up",
        base_url=settings.OPENAI_API_BASE_URL,
        _strict_response_validation=True,
    )
    stores, store_id = official.vector_stores, store["vector_store_id"]
    theirs = stores.files.upload_and_poll(vector_store_id=store_id, file=("a.txt", b"Apples"))
    assert official.files.retrieve(theirs.id).filename == "a.txt"
    VectorStoreFile.model_validate(add())
    failed = VectorStoreFile.model_validate(add("b.txt", base64=encoded(b"\xff")))
    assert [each.id for each in stores.files.list(store_id, filter="failed")] == [failed.id]
    assert stores.search(store_id, query="apple").data[0].file_id == theirs.id
    assert stores.update(store_id, name="new").file_counts.to_dict() == {
        **{"completed": 2, "failed": 1, "total": 3, "cancelled": 0, "in_progress": 0}
    }
    assert stores.files.delete(theirs.id, vector_store_id=store_id).deleted
    assert official.files.delete(theirs.id).deleted


def test_recorded_replies_are_passed_on_whole(mcp, store, api):
    def recorded(name):
        return json.loads((facts() / f"captures/openai-files/{name}.json").read_bytes())

    page, upload, removal = map(recorded, ("store-file-list", "file-upload", "store-file-remove"))
    attached = recorded("store-file-attach")
    api.script = list(map(Response, (page, upload, removal)))
    named = page | {"data": [page["data"][0] | {"filename": "tmp2zuepgia.txt"}]}
    assert mcp.answer(LIST, **store) == named
    assert mcp.answer(REMOVE, **store, file_id="file-1") == removal
    done = attached | {"status": "completed"}
    api.script = list(
        map(Response, ({"id": "vs_1", "object": "vector_store"}, upload, attached, done))
    )
    assert mcp.answer(ADD, **store, filename="a.txt", text="a").items() >= done.items()


def test_updating_changes_only_what_is_given(mcp, store):
    mcp.answer("vector-store-update", **store, metadata={"a": "b"})
    updated = mcp.answer("vector-store-update", **store, expires_after_days=3)
    assert (updated["name"], updated["metadata"], updated["expires_after"]["days"]) == (
        "docs",
        {"a": "b"},
        3,
    )
    assert "at least one" in mcp.refusal("vector-store-update", **store)


def test_a_file_that_is_still_being_indexed_is_reported_so(mcp, store, add, project, monkeypatch):
    monkeypatch.setattr("weathermcp.gateway.exchange.WORK_SECONDS", 6)
    project.indexing_seconds = 600
    added = add()
    assert added["status"] == "in_progress"
    assert "not indexed yet" in added["summary"]
    assert mcp.answer(SEARCH, **store, query="holiday")["data"] == []
    assert len(mcp.answer(LIST, **store, status="in_progress")["data"]) == 1


def test_a_file_that_fails_is_reported_so_and_can_be_tried_again(add, project):
    first, second = (add(base64=encoded(b"\xff\xfe\xfd")) for _ in range(2))
    assert (second["status"], second["last_error"]["code"]) == ("failed", "unsupported_file")
    assert "Indexing failed" in second["summary"]
    assert list(project.files) == [first["id"]]


def test_the_same_call_adds_nothing_twice_even_at_once(mcp, store, add, project):
    with ThreadPoolExecutor(4) as pool:
        ids = {added["id"] for added in pool.map(lambda _: add(), range(4))}
    again = add(base64=encoded(TEXT.encode()), attributes={"a": 1})
    assert ids == {again["id"]} == project.files.keys()
    assert again["attributes"] == {"a": 1}
    assert add(text="A new version.")["id"] not in ids
    mcp.answer(REMOVE, **store, file_id=again["id"], delete_file=True)
    assert add()["id"] not in ids


@pytest.mark.parametrize("after_acting", [False, True])
def test_a_failed_attach_leaves_no_upload(mcp, store, add, api, project, after_acting):
    failing(api, ("POST", "/vector_stores/"), after_acting=after_acting)
    assert "OpenAI API error" in mcp.call(ADD, **store, filename="leave.txt", text=TEXT).text
    assert not project.files
    api.handler = None
    assert [add()["id"]] == [each["id"] for each in mcp.answer(LIST, **store)["data"]]


def test_a_refused_attach_says_why_and_keeps_the_callers_own_file(mcp, store, add, api, project):
    file_id = add()["id"]
    mcp.answer(REMOVE, **store, file_id=file_id)
    refusal = error(400, "sk-made-up", code="unsupported_file")
    api.handler = lambda call: refusal if call.method == "POST" else respond(call)
    assert mcp.refusal(ADD, **store, file_id=file_id) == "OpenAI does not index this type of file."
    assert file_id in project.files


@pytest.mark.parametrize("by", ["a retry", "the worker"])
def test_an_upload_that_could_not_be_cleared_up_goes_later(
    mcp, store, add, api, project, clock, by
):
    failing(api, ("POST", "/vector_stores/"), ("DELETE", "/files/"))
    mcp.call(ADD, **store, filename="leave.txt", text=TEXT)
    (stray,) = project.files
    api.handler = None
    clock((timezone.now() + timedelta(minutes=2)).isoformat())
    (add if by == "a retry" else tidy_uploads)()
    assert stray not in project.files


def test_a_failure_while_waiting_does_not_hide_that_it_was_added(add, api):
    failing(api, ("GET", "/files/"))
    assert add()["status"] == "in_progress"


def test_a_search_is_sent_again_after_a_passing_failure(mcp, store, api):
    api.script = ["error"]
    assert mcp.answer(SEARCH, **store, query="a")["data"] == []


def test_a_name_that_cannot_be_had_is_left_out(mcp, store, add, api):
    add()
    failing(api, ("GET", "/files/"))
    (file,) = mcp.answer(LIST, **store)["data"]
    assert "filename" not in file


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"filename": "a.csv", "text": "a,b"}, "not supported"),
        ({"filename": "README", "text": "a"}, ".pdf, .doc"),
        ({"filename": "a.pdf", "text": "a"}, "base64"),
        ({"filename": "a\r\nb.txt", "text": "a"}, "one line"),
        ({"filename": "a.txt", "base64": "not base64!"}, "not valid base64"),
        ({"filename": "a.txt", "base64": "QUJDR"}, "not valid base64"),
        ({"filename": "a.txt", "base64": "é"}, "not valid base64"),
        ({"filename": "a.txt", "base64": "data:text/plain;base64,"}, "empty"),
        ({"filename": "a.txt", "text": " "}, "cannot be empty"),
        ({"filename": "a.txt", "text": "a", "base64": "QQ=="}, "Give filename with"),
        ({"text": "a"}, "Give filename with"),
        ({"file_id": "file-a/../b"}, "Invalid file_id: give an id that begins with file-"),
        ({"file_id": "file-a", "attributes": {"a": [1]}}, "attributes takes"),
        ({"filename": "a.txt", "text": lambda: "é" * (FIVE_MB // 2 + 1)}, "5 MB"),
        ({"filename": "a.txt", "base64": lambda: encoded(bytes(FIVE_MB + 1))}, "5 MB"),
    ],
)
def test_a_bad_document_is_refused_before_any_call(mcp, store, api, arguments, words):
    arguments = {name: value() if callable(value) else value for name, value in arguments.items()}
    assert words in mcp.refusal(ADD, **store, **arguments)
    assert not api.calls


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("C:\\docs\\Notes.TXT", "Notes.txt"),
        ("../../etc/a.md", "a.md"),
        ('a "b" c.md', "a 'b' c.md"),
        (" 議事録 é.txt ", "議事録 é.txt"),
    ],
)
def test_a_filename_is_only_a_name(mcp, store, add, typed, kept):
    add(typed)
    assert mcp.answer(LIST, **store)["data"][0]["filename"] == kept


def test_base64_is_read_as_tools_write_it(add, project):
    contents = b"Why??? >>> " * 20
    plain = encoded(contents)
    for spelling in (
        *(plain, plain.rstrip("="), f"data:text/plain;charset=utf-8;base64,{plain}"),
        base64.encodebytes(contents).decode().replace("\n", "\r\n"),
        base64.urlsafe_b64encode(contents).decode(),
    ):
        add(base64=spelling)
    assert [file.contents for file in project.files.values()] == [contents]


def test_the_simulator_reads_a_word_document(mcp, store, add):
    with zipfile.ZipFile(docx := io.BytesIO(), "w") as archive:
        runs = "<w:r><w:t>Holi</w:t></w:r><w:r><w:t>day</w:t></w:r>"
        archive.writestr("word/document.xml", f"<w:p>{runs}</w:p>")
    add("a.docx", base64=encoded(docx.getvalue()))
    assert (
        mcp.answer(SEARCH, **store, query="holiday")["data"][0]["content"][0]["text"] == "Holiday"
    )


def test_no_document_reaches_the_history_or_the_log(mcp, store, add, client_with, capfd):
    sent = {**store, "filename": "a.txt", "text": TEXT}
    add()
    add("b.txt", base64=encoded(TEXT.encode()))
    mcp.answer(SEARCH, **store, query="staff")
    mcp.refusal(ADD, **store, filename="a.txt", content=TEXT)
    mcp.refusal("vector-store-create", text=TEXT)
    mcp.refusal(ADD, **store, filename={"text": TEXT})
    mcp.call("vector_store_file_add", content=TEXT)
    mcp.rpc("tools/call", {"tool": ADD, "args": sent})
    client_with("weather").refusal(ADD, **sent)
    for arguments in (json.dumps(sent), json.dumps(sent)[:-1], [sent]):
        mcp.rpc("tools/call", {"name": ADD, "arguments": arguments})
    kept = str(list(Record.objects.values())) + capfd.readouterr().err
    assert "holiday" not in kept
    assert encoded(TEXT.encode())[:20] not in kept
    assert '"filename":"leave.txt","text":"[not recorded]"' in kept
    assert "Passages found: 2, in leave.txt, b.txt." in kept


def test_each_scope_shows_its_own_tools(mcp, client_with):
    assert client_with("vector_stores:files").tool_names() == [ADD, REMOVE]
    assert client_with("vector_stores:search").tool_names() == [LIST, SEARCH]
    released = client_with("weather", "vector_stores:read", "vector_stores:write").tool_names()
    assert not {ADD, REMOVE, LIST, SEARCH} & set(released)


def test_an_operator_cannot_read_documents_from_the_console(mcp, admin, operator):
    statuses = [
        browser.get(f"/admin/try/?tool={SEARCH}").status_code for browser in (admin, operator)
    ]
    assert statuses == [200, 403]


def test_a_failed_retry_never_deletes_a_file_that_another_store_has(
    mcp, store, add, api, project, clock
):
    unreadable = {"filename": "a.txt", "base64": encoded(b"\xff")}
    file_id = add(**unreadable)["id"]
    mcp.answer(ADD, vector_store_id=mcp.answer("vector-store-create")["id"], file_id=file_id)
    failing(api, ("POST", "/vector_stores/"))
    assert "OpenAI API error" in mcp.call(ADD, **store, **unreadable).text
    api.handler = None
    clock((timezone.now() + timedelta(minutes=2)).isoformat())
    tidy_uploads()
    assert add(**unreadable)["id"] == file_id
    assert list(project.files) == [file_id]


def test_a_rate_limit_on_attaching_is_waited_out(add, api):
    limits = [Response({}, 429, {"retry-after-ms": "20"})]
    api.handler = lambda call: limits.pop() if limits and b"file_id" in call.body else respond(call)
    assert add()["status"] == "completed"
    assert not limits


@pytest.fixture
def allocated():
    """With the garbage collector off, gives the size of the large blocks that are new and live."""
    gc.disable()
    tracemalloc.start()
    yield lambda: sum(t.size for t in tracemalloc.take_snapshot().traces if t.size > FIVE_MB / 10)
    tracemalloc.stop()
    gc.enable()


@pytest.mark.once
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_a_document_is_freed_when_its_call_ends(mcp, store, api, allocated, transport, monkeypatch):
    def over_http(body):
        """Without httpx, whose own request and response refer to each other."""
        headers = {"Authorization": f"Bearer {mcp.key}", "Host": "localhost"}
        environ = RequestFactory().generic("POST", "/mcp", headers=headers).environ
        environ |= {"CONTENT_TYPE": "application/json", "wsgi.input": io.BytesIO(body)}
        return json.loads(b"".join(application(environ, lambda *_: None)))

    over_stdio = Local(["vector_stores:files"])
    over_stdio.finish()  # Waits for its set-up.

    def outcome(number, **changes):
        arguments = store | {"filename": "a.txt", "text": str(number) * (FIVE_MB // 5)} | changes
        body = json.dumps(message("tools/call", {"name": ADD, "arguments": arguments})).encode()
        reply = over_http(body) if transport == "http" else over_stdio(body)
        return "failed" if "error" in reply else "refused" if reply["result"]["isError"] else "ok"

    def keeping_nothing(call):
        call.body, is_upload = b"", call.path == "/files"
        if is_upload and faults:
            api.script = [faults.pop()]
            return Response({}, 429, {"retry-after-ms": "1"})
        return Response({"object": "x", "id": "file-1", "filename": "a", "status": "completed"})

    monkeypatch.setattr(api, "calls", deque(maxlen=0))
    api.handler, faults = keeping_nothing, []
    outcomes = [outcome(0), outcome(1, filename="a.csv"), outcome(2, attributes=[1])]
    for number, fault in enumerate(["error", "html", "drop", Response({}, 400)], 3):
        faults.append(fault)
        outcomes.append(outcome(number))
    assert outcomes == ["ok", "refused", "refused", "failed", "failed", "failed", "refused"]
    wait_until(lambda: allocated() == 0, 5)
