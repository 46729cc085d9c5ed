"""Answers stdio's messages in this process, from the local data.

Clients wait only a few seconds for the handshake and the lists, and setting the data up can take
longer. So those are answered at once, and their records wait in the spool. Only a message that
needs data waits for the set-up, which runs in the background.
"""

import sqlite3
import threading
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import structlog
from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from weathermcp.core.data_folder import server_starting
from weathermcp.gateway import recovery, stdio
from weathermcp.gateway.exchange import Exchange
from weathermcp.history import spool
from weathermcp.protocol import methods
from weathermcp.protocol.calls import Caller
from weathermcp.protocol.errors import RpcError
from weathermcp.storage import availability, schema, threads

CALLER = "local (stdio)"
# The set-up begins this much later, or it would take turns on the processor with the handshake.
HEAD_START_SECONDS = 0.3
LAST_REPLAY_SECONDS = 1.0

log = structlog.get_logger()


class Local:
    def __init__(self, scopes: Collection[str], tools: Collection[str] = ()) -> None:
        self.caller = Caller(CALLER, frozenset(scopes), tools=frozenset(tools))
        self.client = self.revision = ""  # A legacy client gives these only once.
        self.not_ready = "The data is still being set up."
        self._set_up_lock = threading.Lock()
        threads.start("set-up", self._set_up_soon)

    def __call__(self, line: bytes) -> Any:
        if self.not_ready and _needs_data(line):
            self._set_up()
        exchange = Exchange(client=self.client, address="", headers=None, not_ready=self.not_ready)
        exchange.identify(self.caller)
        exchange.entry.revision = self.revision
        try:
            return exchange.answer(line).body
        finally:
            if exchange.entry.method == "initialize":
                self.client, self.revision = exchange.entry.client, exchange.entry.revision

    def finish(self) -> None:
        """Complete the set-up, and move the records that waited for it into the history."""
        self._set_up()
        if not self.not_ready:
            # After a failure, they are safe in the spool for the next start.
            with suppress(db.Error, sqlite3.Error):
                spool.replay(LAST_REPLAY_SECONDS)

    def _set_up_soon(self) -> None:
        threads.sleep(HEAD_START_SECONDS)
        self._set_up()

    def _set_up(self) -> None:
        """Set the data up, unless that is done. After a failure, the next caller tries again."""
        with self._set_up_lock:
            if not self.not_ready:
                return
            try:
                schema.prepare(lambda: log.info("setting up the database"))
                server_starting.send(self, data_folder=settings.WEATHERMCP_HOME)
            except db.Error as error:
                self._fail(availability.explain(error))
            except ImproperlyConfigured as error:
                self._fail(str(error))
            except Exception:
                log.exception("unexpected error")
                self._fail("The data could not be set up. The server's log says why.")
            else:
                self.not_ready = ""
                recovery.keep_running()

    def _fail(self, reason: str) -> None:
        self.not_ready = reason
        log.error("the data cannot be set up", reason=reason)


def _needs_data(line: bytes) -> bool:
    try:
        return any(
            str(each.get("method")) in methods.NEEDING_DATA for each in stdio.messages_in(line)
        )
    except RpcError:  # The line may be too large for anything but a call to a tool.
        return True
