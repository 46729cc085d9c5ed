"""Serves one exchange with a client, on any transport: a single message, or a batch.

Each message is parsed, admitted, dispatched and recorded. The record is durable, in the database or
the spool, before the reply is returned.
"""

import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import structlog

from weathermcp.audit import trail
from weathermcp.core.deadline import LONGEST_CALL_SECONDS, WORK_SECONDS, Deadline
from weathermcp.gateway import recovery
from weathermcp.history import privacy, recording, spool
from weathermcp.history.entries import MAX_ERROR, Entry, claims_of, storable, storable_json
from weathermcp.history.models import Outcome
from weathermcp.keys import limits
from weathermcp.protocol import errors, messages, methods
from weathermcp.protocol.calls import Call, Caller
from weathermcp.protocol.errors import RpcError, ServiceError, ToolError, Unavailable
from weathermcp.protocol.messages import Json, RequestId
from weathermcp.protocol.resources import PROMPTS
from weathermcp.protocol.schemas import Arguments, from_json_text, without_client_additions
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS, Tool, largest_body
from weathermcp.storage import availability, connections, memory
from weathermcp.upstream import budget

T = TypeVar("T")

RECORD_SECONDS = 4.0
SPOOL_SECONDS = 1.0  # The end of a call's time is kept for spooling, in case the database fails.

NOT_RECORDED = "[not recorded]"
_OUTCOMES = {
    errors.UNAUTHORIZED: Outcome.UNAUTHORIZED,
    errors.RATE_LIMITED: Outcome.RATE_LIMITED,
    errors.INTERNAL_ERROR: Outcome.SERVER_ERROR,
}

_ANONYMOUS = Caller(name="", scopes=frozenset())

log = structlog.get_logger()


@dataclass(slots=True)
class RpcReply:
    status: int
    body: Json | list[Json] | None = None
    retry_after: int | None = None
    needed_scope: str = ""


class _ConsentNeeded(RpcError):
    """The connection lacks a scope that its user may grant. The 403 makes the client ask them."""

    def __init__(self, scope: str) -> None:
        problem = f"This needs the {scope} scope. Connect again, and allow it."
        super().__init__(errors.FORBIDDEN, problem, status=403)
        self.scope = scope


@dataclass(slots=True)
class _Item:
    """One message of the exchange. Only a batch has several."""

    entry: Entry
    id: RequestId | None = None
    reply: RpcReply = field(default_factory=lambda: RpcReply(202))
    changed_something: bool = False


class Exchange:
    def __init__(
        self, *, client: str, address: str, headers: messages.Headers | None, not_ready: str = ""
    ) -> None:
        """`not_ready` says why the database may not be touched yet, if it may not.

        The exchange then refuses whatever needs data with that reason, and records in the spool.
        """
        if not not_ready:
            recovery.keep_running()
        self.not_ready = not_ready
        self.started = time.monotonic()
        # Frees the call's slot in the fair queue, when the call starts to wait for an upstream.
        self.release_slot: Callable[[], None] = lambda: None
        self.has_waited_for_the_database = False
        self.headers = headers
        self.caller = _ANONYMOUS
        self.entry = Entry(client=storable(client), address=address)
        if headers and headers.version:
            self.entry.revision = storable(headers.version)

    def identify(self, caller: Caller) -> None:
        self.caller = caller
        self.entry.key_id, self.entry.key_name = caller.key_id, caller.name
        self.entry.team, self.entry.person_id = caller.team or None, caller.person_id

    def receive(self, read: Callable[[], T]) -> T:
        """Read the body, without counting the time that it takes to arrive against the call."""
        began = time.monotonic()
        try:
            return read()
        finally:
            self.started += time.monotonic() - began

    def answer(self, body: bytes) -> RpcReply:
        try:
            document = _parse(body, self.caller)
            if isinstance(document, list):
                messages.check_batch(document, self.headers)
        except RpcError as error:
            return self.refuse(error)
        if isinstance(document, list):
            return self._answer_batch(document)
        item = self._serve(document, self.entry)
        self._record([item])
        return item.reply

    def refuse(self, error: Exception) -> RpcReply:
        """Turn the whole exchange away, with its body unread."""
        item = _Item(self.entry)
        self._fail(item, error)
        self._record([item])
        return item.reply

    def decline(self, method: str) -> RpcReply:
        """Answer an HTTP method other than POST, such as GET for a stream, with 405."""
        self.entry.method, self.entry.status = storable(method), 405
        error = messages.invalid("This endpoint takes only POST.", 405)
        item = _Item(self.entry, reply=self._error_reply(None, error, self.entry))
        self._record([item])
        return item.reply

    def _answer_batch(self, batch: list[Any]) -> RpcReply:
        later = [
            replace(self.entry, request_id=f"{self.entry.request_id}.{number}")
            for number in range(2, len(batch) + 1)
        ]
        items = list(map(self._serve, batch, [self.entry, *later]))
        self._record(items)
        replies = [item.reply for item in items if item.reply.body]
        if not replies:
            return items[0].reply
        bodies = [reply.body for reply in replies if isinstance(reply.body, dict)]
        if all(reply.retry_after for reply in replies):
            return replace(replies[0], body=bodies)
        return RpcReply(200, bodies)

    def _serve(self, message: Any, entry: Entry) -> _Item:
        item = _Item(entry, messages.id_of(message))
        try:
            request = messages.read(message, self.headers)
            _describe(request, self.caller, entry)
            messages.check(request, self.headers)
            if request.id is not None:
                with Deadline(self.started + WORK_SECONDS) as deadline:
                    self._admit(request, entry)
                    result = copy_context().run(self._run, request, item, deadline)
                item.reply = RpcReply(200, messages.result_reply(request.id, result))
        except Exception as error:
            self._fail(item, error)
        entry.status = item.reply.status
        return item

    def _admit(self, request: messages.RpcRequest, entry: Entry) -> None:
        if self.not_ready:
            if request.method in methods.NEEDING_DATA:
                raise _unavailable(self.not_ready)
            return
        if self._has_given_up():
            raise _database_down()
        memory.sync()
        # Consent cannot add to a tool list, so it is asked only for a tool that is on it.
        tool = TOOLS[entry.tool] if entry.tool and self.caller.lists(entry.tool) else None
        if tool and tool.scope.name in self.caller.could_be_granted:
            raise _ConsentNeeded(tool.scope.name)
        # A tool that changes something cannot be undone, so it runs only if the database is known
        # to take its record.
        if tool and not tool.read_only and not recording.can_record(must_be_sure=True):
            raise _database_down()
        if request.method in messages.METERED:
            limits.reserve(self.caller, entry.request_id)
            entry.is_charged = entry.is_metered = True

    def _run(self, request: messages.RpcRequest, item: _Item, deadline: Deadline) -> Json:
        """Dispatch the request. It sets context variables, so run it in a copy of the context."""
        entry, call = item.entry, Call(self.caller, request.meta)
        costs: list[float] = []  # A list is safe for the several threads that may add to it.
        connections.current_partition.set(connections.CALLS)
        budget.current_tenant.set(self._tenant(costs.append))
        structlog.contextvars.bind_contextvars(request_id=entry.request_id)
        with self._attribution(entry):
            try:
                return methods.dispatch(request, call)
            except ToolError as error:
                entry.outcome, entry.error = Outcome.TOOL_ERROR, storable(str(error), MAX_ERROR)
                if isinstance(error, Unavailable):
                    entry.unanswered, entry.was_over_budget = True, error.is_over_budget
                return methods.error_result(request, error)
            finally:
                item.changed_something = call.changed_something
                entry.take_notes_from(call)
                entry.quota_used = round(sum(costs), 3)
                entry.upstream_ms = round(min(deadline.upstream_seconds, self._elapsed()) * 1000, 1)

    def _attribution(self, entry: Entry) -> AbstractContextManager[None]:
        """Put a tool's changes down to the caller, unless a user of the console is trying it."""
        if not entry.tool or TOOLS[entry.tool].read_only or trail.has_actor():
            return nullcontext()
        return trail.acting_as(self.caller.name, via="mcp")

    def _tenant(self, on_cost: Callable[[float], None]) -> budget.Tenant:
        tenant = limits.tenant_of(self.caller.key_id, self.caller.person_id)
        return budget.Tenant(tenant.name, tenant.others_are_active, self.release_slot, on_cost)

    def _fail(self, item: _Item, cause: Exception) -> None:
        entry = item.entry
        error = _as_rpc_error(cause, entry.request_id)
        entry.outcome = _OUTCOMES.get(error.code, Outcome.PROTOCOL_ERROR)
        entry.status, entry.error = error.status, storable(str(error), MAX_ERROR)
        entry.unanswered = entry.outcome == Outcome.SERVER_ERROR
        entry.withdraw_answer()
        # A call that the service failed does not count against the key's limits.
        if error.status == 503:
            self.has_waited_for_the_database = True
            limits.cancel(claims_of([entry]))
            entry.is_charged = False
        item.reply = self._error_reply(item.id, error, entry)

    def _error_reply(self, request_id: RequestId | None, error: RpcError, entry: Entry) -> RpcReply:
        body = messages.error_reply(request_id, error, entry.revision)
        needed_scope = error.scope if isinstance(error, _ConsentNeeded) else ""
        return RpcReply(error.status, body, error.retry_after, needed_scope)

    def _record(self, items: list[_Item]) -> None:
        entries, elapsed = [item.entry for item in items], self._elapsed()
        for entry in entries:
            entry.duration_ms = round(elapsed * 1000, 2)
            recording.apply_caps(entry)
            privacy.apply(entry)
        seconds = min(RECORD_SECONDS, max(0.5, LONGEST_CALL_SECONDS - SPOOL_SECONDS - elapsed))
        if self.not_ready or not recording.write(entries, seconds):
            self._record_without_the_database(items)
            limits.settle(claims_of(entries), time.time(), {})

    def _record_without_the_database(self, items: list[_Item]) -> None:
        answers = [item for item in items if item.reply.status not in (401, 403, 429, 503)]
        # The result of a tool that changed something is sent even in an outage, since the caller
        # needs to know of it.
        to_withhold = [item for item in answers if not item.changed_something]
        with Deadline(self.started + LONGEST_CALL_SECONDS - SPOOL_SECONDS):
            if to_withhold and (self._has_given_up() or not availability.allows_answers()):
                for item in to_withhold:
                    self._fail(item, _database_down())

        stored = [item for item in items if item.entry.is_stored]
        # Records of 503s may fill only half of the spool, to leave room for those of answers.
        has_room = any(item.reply.status != 503 for item in stored) or not spool.is_half_full()
        seconds = min(RECORD_SECONDS, max(0.5, LONGEST_CALL_SECONDS - self._elapsed()))
        if stored and not (has_room and spool.add([item.entry for item in stored], seconds)):
            for item in stored:
                item.entry.is_stored = False
                if item in answers and item.reply.status != 503:
                    self._fail(item, _no_record(item.changed_something))
                log.error("request not recorded", **vars(item.entry))
        seconds = min(SPOOL_SECONDS, max(0, LONGEST_CALL_SECONDS - self._elapsed()))
        spool.add_pending_counts(
            (item.entry for item in items if not item.entry.is_stored), seconds
        )

    def _has_given_up(self) -> bool:
        """Whether this batch has waited for the database already, so that it need not again."""
        return self.has_waited_for_the_database and availability.state() is availability.State.DOWN

    def _elapsed(self) -> float:
        return time.monotonic() - self.started


def _parse(body: bytes, caller: Caller) -> Any:
    """Decode a body. A large one is accepted only as a single call to a tool that takes one."""
    if len(body) <= messages.MAX_BODY_BYTES:
        return messages.parse(body)
    limit, document = messages.MAX_BODY_BYTES, messages.parse(body, largest_body(caller))
    match document:
        case {"method": "tools/call", "params": {"name": str(name)}} if name in TOOLS:
            limit = max(limit, TOOLS[name].max_body_bytes)
    if len(body) > limit:
        raise messages.body_too_large(limit)
    return document


def _describe(request: messages.RpcRequest, caller: Caller, entry: Entry) -> None:
    """Put what a request asked for into its history entry."""
    entry.method = storable(request.method)
    # A later legacy request names no revision itself, so keep the one from the header or from
    # stdio's handshake. With neither, the client's revision is not known, and stays blank.
    if request.is_modern or request.method == "initialize":
        entry.revision = storable(request.revision)
    if client := request.client:
        entry.client = storable(client)
    if request.method not in messages.METERED:
        return
    name, sent = str(request.params.get("name")), request.params.get("arguments")
    if request.method == "tools/call" and (tool := TOOLS.get(name)):
        entry.tool = tool.name
        sent = without_client_additions(sent, tool.arguments)
        entry.arguments = storable_json(_recordable(sent, tool))
        return
    # An unknown name stays out of `tool`, where it would become a label in the metrics.
    params = {name: value for name, value in request.params.items() if name != "_meta"}
    if "delivery" in params:
        params["delivery"] = NOT_RECORDED  # A webhook's address and secret.
    if request.method == "tools/call" and _unrecorded_names(caller.scopes):
        params = {"name": name}  # The rest may be a document for a tool whose name is misspelt.
    elif sent:
        declared = PROMPTS[name].arguments if name in PROMPTS else Arguments
        params["arguments"] = without_client_additions(sent, declared)
    entry.arguments = storable_json(params)


def _recordable(sent: Any, tool: Tool) -> Any:
    """The arguments without any document, even one sent under a wrong name or to a wrong tool."""
    named, declared = from_json_text(sent), tool.listing["inputSchema"]["properties"]
    if not isinstance(named, dict):
        return NOT_RECORDED if sent and tool.unrecorded else sent
    if tool.unrecorded:
        plain = declared.keys() - tool.unrecorded
        return {
            name: _flat(value) if name in plain else NOT_RECORDED for name, value in named.items()
        }
    if (unknown := named.keys() - declared.keys()) and unknown & _unrecorded_names():
        return named | dict.fromkeys(unknown, NOT_RECORDED)
    return sent


def _flat(value: Any) -> Any:
    return NOT_RECORDED if isinstance(value, dict | list) else value


def _unrecorded_names(scopes: Collection[str] = SCOPES) -> set[str]:
    return {
        name for each in TOOLS.values() if each.scope.name in scopes for name in each.unrecorded
    }


def _as_rpc_error(error: Exception, request_id: str) -> RpcError:
    if isinstance(error, RpcError):
        return error
    if isinstance(error, limits.OverLimit):
        return RpcError(errors.RATE_LIMITED, str(error), status=429, retry_after=error.retry_after)
    if isinstance(error, ServiceError):
        return RpcError(errors.INTERNAL_ERROR, str(error))
    if isinstance(error, connections.UNAVAILABLE):
        return _database_down()
    log.error("unexpected error", request_id=request_id, exc_info=error)
    return RpcError(errors.INTERNAL_ERROR, f"Internal error. Request id: {request_id}")


def _unavailable(problem: str) -> RpcError:
    return RpcError(errors.INTERNAL_ERROR, problem, status=503, retry_after=5)


def _database_down() -> RpcError:
    return _unavailable("The service cannot use its database. Try again in a few seconds.")


def _no_record(may_have_changed_something: bool) -> RpcError:
    problem = "The service cannot use its database, and has nowhere else to record the call. "
    if may_have_changed_something:
        problem += "The change may have been made, so check before you try again."
    else:
        problem += "Try again in a few seconds."
    return _unavailable(problem)
