"""Keeps the pure tests away from the database."""

import threading
from contextlib import contextmanager

import pytest
from django.db.backends.base.base import BaseDatabaseWrapper

ADVICE = "A test in tests/pure touched the database. Move the test, or make the code pure."


@contextmanager
def database_forbidden():
    """Fails at the end too, since the code under test may swallow the error."""
    # An earlier test's threads, such as the history writer, may still have work to finish.
    bystanders = set(threading.enumerate()) - {threading.current_thread()}
    ensure_connection, attempts = BaseDatabaseWrapper.ensure_connection, []

    def refuse(connection):
        if threading.current_thread() in bystanders:
            return ensure_connection(connection)
        attempts.append(connection)
        raise RuntimeError(ADVICE)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseDatabaseWrapper, "ensure_connection", refuse)
        yield
    if attempts:
        pytest.fail(ADVICE)
