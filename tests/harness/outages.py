"""Ways in which the tests' database fails. Each is a context, at whose end it is back."""

import signal
import sqlite3
from contextlib import ExitStack, closing, contextmanager, suppress

import psycopg
from django.conf import settings
from django.db import connection

from tests.harness.programs import wait_until

OTHER_CLIENTS = "backend_type = 'client backend' AND pid <> pg_backend_pid()"


@contextmanager
def killed():
    connection.close()
    settings.POSTGRES.kill()
    try:
        yield
    finally:
        settings.POSTGRES.start()


@contextmanager
def hung():
    """Its connections stay open, and the system goes on accepting new ones."""
    connection.close()
    settings.POSTGRES.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        settings.POSTGRES.send_signal(signal.SIGCONT)


@contextmanager
def read_only():
    def change(command, expected):
        admin.execute(f"ALTER SYSTEM {command}")
        admin.execute("SELECT pg_reload_conf()")
        wait_until(lambda: admin.execute(f"SHOW {setting}").fetchone() == (expected,))

    setting = "default_transaction_read_only"
    with _connected() as admin:
        change(f"SET {setting} = on", "on")
        try:
            yield
        finally:
            change(f"RESET {setting}", "off")


@contextmanager
def out_of_connections():
    """Another program has taken every one."""
    connection.close()
    with _connected() as admin, ExitStack() as hogs:

        def take_the_rest():
            others = f"FROM pg_stat_activity WHERE {OTHER_CLIENTS} AND application_name <> 'hog'"
            ended = admin.execute(f"SELECT pg_terminate_backend(pid) {others}").fetchall()
            with suppress(psycopg.OperationalError):
                while True:
                    hogs.enter_context(_connected(application_name="hog"))
            return not ended

        wait_until(lambda: take_the_rest() and take_the_rest())
        yield


@contextmanager
def locked():
    """SQLite's way of hanging: another program keeps a transaction open."""
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def any_outage():
    return killed() if connection.vendor == "postgresql" else locked()


def _connected(**options):
    url = settings.POSTGRES.url(connection.settings_dict["NAME"])
    return closing(psycopg.connect(url, autocommit=True, **options))
