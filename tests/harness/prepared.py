"""Slow set-up that a run does once: the first worker to need it leaves a copy for the others."""

import shutil
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from filelock import FileLock

from weathermcp.simulation import host
from weathermcp.storage import schema

SIMULATOR_INDEX = "demo-places-*.sqlite3"


def set_up_database(run_folder):
    """Give this process a migrated database of its own, with the gazetteer loaded."""
    set_up = _set_up_postgresql if connection.vendor == "postgresql" else _set_up_sqlite
    with _locked(run_folder / "database") as template:
        set_up(template)
    # On a copy this only puts SQLite in the journal mode that a real start gives it.
    schema.prepare()


def set_up_simulator_index(run_folder):
    """Put the simulated geocoder's index in the data folder, where the simulator looks first."""
    home = settings.WEATHERMCP_HOME
    with _locked(run_folder / "simulator") as template:
        if template.exists():
            shutil.copytree(template, home, dirs_exist_ok=True)
            return
        with host.running():  # Starting builds the index.
            (index,) = home.glob(SIMULATOR_INDEX)
        template.mkdir(mode=0o700)
        shutil.copy(index, template)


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
