import gc
import os
import re
import shutil
import threading
import time
from contextlib import ExitStack, closing
from datetime import datetime

import httpx
import pytest
import time_machine
from django.apps import apps
from django.conf import settings as django_settings
from django.contrib.auth.models import Group, User
from django.db import connection, transaction

from tests.harness import prepared, programs
from tests.harness.background import finish_background_fetches
from tests.harness.browser import in_chromium
from tests.harness.client import Client
from tests.harness.console import logged_in
from tests.harness.needs import need
from tests.harness.no_database import database_forbidden
from tests.harness.processes import ROOT, Server
from tests.harness.upstreams import simulated_upstreams
from tools.weather.datasets import warning_checks
from tools.weather.sources import simulated_weather
from tools.weather.sources.simulated_weather import Hour
from weathermcp.accounts.oauth.configuration import toolkit_settings
from weathermcp.core import logs, process_state
from weathermcp.gateway import recovery
from weathermcp.history import spool
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey
from weathermcp.storage import schema
from weathermcp.storage.models import Marker
from weathermcp.wsgi import application

# What `migrate` fills, and no test changes.
KEPT_MODELS = {"ContentType", "Permission", "Group", "Group_permissions"}

# Measuring coverage makes a child process start more than twice as slowly. So children are measured
# only for the subjects whose code runs nowhere else.
MEASURED_CHILDREN = {"gateway", "health", "runtime", "storage"}
COVERAGE_CONFIG = os.environ.get("COVERAGE_PROCESS_CONFIG", "")


def pytest_configure(config):
    """A scenario's tag is its requirement's id, so `-m CR-01.1` runs it."""
    for feature in (config.rootpath / "tests/features").glob("*.feature"):
        for tag in re.findall(r"@(\S+)", feature.read_text()):
            config.addinivalue_line("markers", tag)


def pytest_collection_modifyitems(config, items):
    unwanted = "once" if connection.vendor == "postgresql" else "postgresql"
    config.hook.pytest_deselected(
        items=[item for item in items if item.get_closest_marker(unwanted)]
    )
    items[:] = [item for item in items if not item.get_closest_marker(unwanted)]
    spread_the_drills(items)


def spread_the_drills(items):
    """They mostly wait, so side by side at the end of a run they would leave the cores idle."""
    drills = [item for item in items if item.get_closest_marker("drill")]
    others = [item for item in items if not item.get_closest_marker("drill")]
    position = {item: n / len(kind) for kind in (drills, others) for n, item in enumerate(kind)}
    items.sort(key=position.get)


def pytest_collection_finish():
    """As in a web process, the collector leaves alone what start-up made."""
    gc.freeze()
    gc.set_threshold(20_000)
    logs.BATCH_SECONDS = 0  # Each test ends with a flush, which would wait out the writer's pause.


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call():
    """A thread writes the log, and pytest shows what comes after the test has ended."""
    try:
        return (yield)
    finally:
        logs.flush()


def is_pure(item):
    return item.path.resolve().is_relative_to(ROOT / "tests/pure")


def pytest_runtest_setup(item):
    is_measured = item.path.parent.name in MEASURED_CHILDREN
    os.environ["COVERAGE_PROCESS_CONFIG"] = COVERAGE_CONFIG if is_measured else ""
    if is_pure(item) and {"database", "running_simulator"} & set(item.fixturenames):
        pytest.fail("A test in tests/pure may use neither the database nor the simulator.")


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """A folder that all the workers of this run share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def unpacked_gazetteer(run_folder):
    prepared.set_up_gazetteer(run_folder)


@pytest.fixture(scope="session")
def database(django_db_blocker, run_folder):
    """Tests commit for real, since the history writer and child processes must see their rows."""
    django_db_blocker.unblock()
    prepared.set_up_database(run_folder)


@pytest.fixture(scope="session")
def running_simulator():
    with simulated_upstreams() as running:
        yield running


@pytest.fixture(scope="session")
def recovery_paused():
    """A lock that keeps the recovery thread from writing one test's leftovers into the next."""
    lock, catch_up = threading.Lock(), recovery._catch_up

    def catch_up_in_turn():
        with lock:
            return catch_up()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recovery, "_catch_up", catch_up_in_turn)
        yield lock


@pytest.fixture(autouse=True)
def clean_slate(request, recovery_paused):
    if is_pure(request.node):
        process_state.reset()
        with database_forbidden():
            yield
    else:
        with recovery_paused:
            spool.path().unlink(missing_ok=True)
            process_state.reset()
        request.getfixturevalue("database")
        empty_tables()
        request.getfixturevalue("running_simulator").reset()
        yield
        finish_background_fetches()
        if connection.vendor == "postgresql":
            # The next test must not inherit one that is dead, or that `release` has lost sight of.
            connection.close()


def empty_tables():
    with transaction.atomic(), connection.cursor() as cursor:
        for model in apps.get_models(include_auto_created=True):
            if model.__name__ not in {*KEPT_MODELS, "Marker"}:
                cursor.execute(f"DELETE FROM {model._meta.db_table}")  # noqa: S608
        Marker.objects.exclude(name=schema.PREPARED_MARKER).delete()


@pytest.fixture
def upstreams(running_simulator):
    """The simulator. The service is not in demo mode: its upstream URLs point here."""
    return running_simulator


@pytest.fixture
def primary(upstreams):
    return upstreams["open_meteo_forecast"]


@pytest.fixture
def backup(upstreams):
    return upstreams["met_norway"]


@pytest.fixture
def photon(upstreams, settings):
    """Switches the landmark search on, and gives its simulator."""
    settings.PHOTON_URL = f"{upstreams.url}/photon"
    return upstreams["photon"]


@pytest.fixture(autouse=True)
def steady_warnings(monkeypatch):
    """Makes a forecast's warnings the same at any hour, and on a slow machine.

    The simulator warns only of the gusts that a test sets for every hour, as in `sky(gusts=80)`.
    """
    wind_level = simulated_weather.wind_level
    monkeypatch.setattr(
        simulated_weather,
        "wind_level",
        lambda call, *point: wind_level(call, *point) if call.state.get("has_gusts") else None,
    )
    monkeypatch.setattr(warning_checks, "WAIT_SECONDS", 10)


@pytest.fixture
def http():
    """Requests to the real WSGI application, in this process."""
    transport = httpx.WSGITransport(application)
    with httpx.Client(transport=transport, base_url="http://localhost") as client:
        yield client


@pytest.fixture
def make_key():
    def make(name=None, **fields):
        fields = {"per_minute": 0, "per_day": 0} | fields
        return issuing.issue(ApiKey(name=name or f"key-{ApiKey.objects.count()}", **fields))

    return make


@pytest.fixture
def mcp(http, make_key):
    return Client(http, make_key("tester"))


@pytest.fixture
def admin():
    return logged_in(User.objects.create(username="admin", is_staff=True, is_superuser=True))


@pytest.fixture
def operator():
    user = User.objects.create(username="operator", is_staff=True)
    user.groups.add(Group.objects.get(name="Operators"))
    return logged_in(user)


@pytest.fixture
def oauth(settings):
    settings.OAUTH_ENABLED, settings.PUBLIC_URL = True, "http://localhost"
    settings.OAUTH2_PROVIDER = toolkit_settings(settings.PUBLIC_URL, "weathermcp")


@pytest.fixture
def alice():
    """The browser of a person who is no admin."""
    return logged_in(User.objects.create(username="alice"))


@pytest.fixture
def clock():
    """`clock("2026-12-26T02:00Z")` moves this process, the simulator included, to that instant."""
    with ExitStack() as stack:
        yield lambda instant: stack.enter_context(
            time_machine.travel(datetime.fromisoformat(instant).timestamp())
        )


@pytest.fixture
def far_from_midnight():
    """For a test that counts a day's calls on the real clock: lets a near UTC midnight pass."""
    seconds_left = -time.time() % 86_400
    if seconds_left < 90:
        time.sleep(seconds_left)


@pytest.fixture
def sky(upstreams):
    """`sky({"2026-12-26T17:00Z": {"precipitation": 4}})` sets the hours that start then.

    Every other hour is the default `Hour`: clear and dry at 10 °C.
    """

    def arrange(hours=(), **every_hour):
        special = {datetime.fromisoformat(start).timestamp(): hours[start] for start in hours}
        upstreams.state["has_gusts"] = "gusts" in every_hour
        upstreams.state["sky"] = lambda latitude, longitude, instant: Hour(
            **every_hour | special.get(instant, {})
        )

    return arrange


@pytest.fixture
def constant_weather(upstreams):
    """Makes temperature, rain and snow constant, because a climate is slow to simulate."""
    upstreams.state["values"] = {"temperature_2m": 10, "precipitation": 0, "snowfall": 0}


@pytest.fixture
def serve():
    """Starts real servers, on the tests' database unless told otherwise."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(closing(Server(*flags, **options)))


@pytest.fixture
def new_install(tmp_path):
    """The environment of an install that has never started, on the kind of database under test."""
    home = tmp_path / "home"
    home.mkdir()
    prepared.link_gazetteer(home)
    url = ""
    if connection.vendor == "postgresql":
        url = django_settings.POSTGRES.create_database(f"install_{os.urandom(4).hex()}")
    return {"WEATHERMCP_HOME": home, "DATABASE_URL": url}


@pytest.fixture
def redis():
    need(shutil.which("redis-server"), "redis-server")
    with closing(programs.Redis()) as server:
        yield server


@pytest.fixture
def page():
    """A page in Chromium. A script error fails the test."""
    with in_chromium(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors
