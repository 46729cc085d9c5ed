"""Slow set-up that a run does once: the first worker to need it leaves a copy for the others."""

import shutil
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import connection
from filelock import FileLock

from tools.weather.gazetteer import file as gazetteer_file
from weathermcp.storage import schema


def set_up_database(run_folder):
    """Give this process a migrated database of its own."""
    set_up = _set_up_postgresql if connection.vendor == "postgresql" else _set_up_sqlite
    with _locked(run_folder / "database") as template:
        set_up(template)
    # On a copy this only puts SQLite in the journal mode that a real start gives it.
    schema.prepare()


def set_up_gazetteer(run_folder):
    """Unpack the gazetteer once for the whole run, and link it into this process's data folder."""
    _link(gazetteer_file.unpack(run_folder), settings.WEATHERMCP_HOME)


def link_gazetteer(home):
    """Save a fresh install the second that it would take to unpack the gazetteer."""
    _link(gazetteer_file.unpack(settings.WEATHERMCP_HOME), home)


def _link(path, folder):
    with suppress(FileExistsError):
        (folder / path.name).symlink_to(path.resolve())


@contextmanager
def _locked(path):
    with FileLock(path.with_suffix(".lock")):
        yield path


def _set_up_sqlite(template):
    if template.exists():
        shutil.copy(template, connection.settings_dict["NAME"])
        return
    schema.prepare()
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(template)])


def _set_up_postgresql(template):
    """Each worker gets a whole server, because some tests stop it."""
    server = settings.POSTGRES
    if template.exists():
        server.copy_from(template)
    else:
        server.initialise()
        server.start()
        schema.prepare()
        connection.close()
        connection.close_pool()
        server.stop()
        shutil.copytree(server.data, template)
    server.start()
