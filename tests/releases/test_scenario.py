"""The next pin will cover all that there is. Only bin/pin-release shows that a table is filled."""

import pkgutil
import re

import pytest
from django.apps import apps

from tests.releases import describe, scenario
from tests.releases.pinned import FOLDER, RELEASES
from weathermcp import family
from weathermcp.protocol.tools import TOOLS

pytestmark = pytest.mark.once


def test_the_scenario_names_every_tool():
    source = "".join((FOLDER / name).read_text("utf-8") for name in ("scenario.py", "personal.py"))
    ours = {name for name, tool in TOOLS.items() if tool.function.__module__.startswith("tools.")}
    assert "watch_weather" in ours
    assert ours - set(re.findall(r'"([\w-]+)"', source)) == set()


def test_the_scenario_names_every_table_that_is_not_pinned():
    models = apps.get_models(include_auto_created=True)
    tables = {model._meta.db_table for model in models if describe.is_ours(model.__module__)}
    pinned = RELEASES[-1].read("offer.json")["columns"].keys()
    assert tables - pinned - scenario.NEW_TABLES - scenario.TRANSIENT_TABLES == set()


def test_every_module_for_tool_authors_is_pinned():
    modules = {each.name for each in pkgutil.iter_modules(family.__path__, "weathermcp.family.")}
    assert modules - describe.PUBLIC.keys() == set()
