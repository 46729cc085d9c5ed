"""A copy, in the data folder, of tables that only `migrate` fills, such as the gazetteer.

It is kept while DATABASE_OUTAGE_SECONDS is above 0, and calls then always read it. So a name means
the same place with the database as without it.
"""

import hashlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connections
from django.db.models import Model
from filelock import FileLock

from weathermcp.storage.connections import current_lane

ALIAS = "local_copy"
ROWS_AT_ONCE = 20_000

_editions: dict[type[Model], Callable[[], str]] = {}


def declare(*models: type[Model], edition: Callable[[], str]) -> None:
    """The copy is made anew whenever `edition` gives another text."""
    _editions.update(dict.fromkeys(models, edition))


class Router:
    def db_for_read(self, model: type[Model], **hints: Any) -> str | None:
        lane = current_lane.get()
        is_wanted = model in _editions and lane is not None and lane.has_a_caller
        return ALIAS if is_wanted and _path().exists() else None

    def allow_migrate(self, alias: str, *args: Any, **hints: Any) -> bool | None:
        return False if alias == ALIAS else None


def make_if_outdated() -> None:
    if ALIAS not in settings.DATABASES:
        return
    path = _path()
    editions = [edition() for edition in dict.fromkeys(_editions.values())]
    wanted, stamp = hashlib.sha256(repr(editions).encode()).hexdigest(), path.with_suffix(".stamp")
    with FileLock(path.with_suffix(".lock")):
        with suppress(FileNotFoundError):
            if path.exists() and stamp.read_text() == wanted:
                return
        # Renamed once it is whole, so that no process reads half a copy.
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        _fill(draft)
        draft.replace(path)
        stamp.write_text(wanted)


def _fill(path: Path) -> None:
    copy = connections.create_connection(ALIAS)
    copy.settings_dict = copy.settings_dict | {"NAME": path}
    # On leaving, the editor makes the indexes.
    with closing(copy), copy.schema_editor(atomic=False) as editor, copy.cursor() as cursor:
        for model in _editions:
            editor.create_model(model)
            names = [field.attname for field in model._meta.concrete_fields]
            insert = f"INSERT INTO {model._meta.db_table} VALUES ({','.join(['%s'] * len(names))})"  # noqa: S608
            rows = page = model._default_manager.order_by("pk").values_list("pk", *names)
            cursor.execute("BEGIN")
            while batch := list(page[:ROWS_AT_ONCE]):
                cursor.executemany(insert, [row[1:] for row in batch])
                page = rows.filter(pk__gt=batch[-1][0])
            cursor.execute("COMMIT")
    with closing(copy), copy.cursor() as cursor:
        cursor.execute("ANALYZE")


def _path() -> Path:
    return Path(settings.DATABASES[ALIAS]["NAME"])
