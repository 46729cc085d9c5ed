"""What operators, other staff and admins may read and change."""

import re
from itertools import product

import pytest
from axes.models import AccessFailureLog, AccessLog
from django.contrib.admin import site
from django.contrib.auth.models import User
from django.test import Client as Browser
from django.urls import get_resolver
from django.utils import timezone

from tests.harness.client import Client
from tests.harness.console import logged_in, tabs_of
from tests.harness.watches import CRANE, owner_of
from tools.news.models import NewsFeed
from tools.weather.domain.location import point_at
from tools.weather.models import Place
from tools.weather.profiles import named_places
from tools.weather.profiles.saved import SavedPlace
from weathermcp.datasets.models import StoredData
from weathermcp.health.models import Incident
from weathermcp.history.models import Record
from weathermcp.keys.models import ApiKey, Owner
from weathermcp.notifications import channels

HISTORY = "/admin/history/record/"

pytestmark = pytest.mark.once


def test_an_operator_can_read_everything_and_change_nothing(operator, traffic, settings):
    settings.OPENAI_API_KEY = "sk-made-up"
    key, place, record = ApiKey.objects.first(), Place.objects.first(), Record.objects.first()
    key_url, place_url = f"/admin/keys/apikey/{key.pk}", f"/admin/weather/place/{place.pk}/change/"
    tabs = [url for group in tabs_of(operator).values() for url in group.values()]
    assert len(tabs) == 11
    for url in (*tabs, f"{key_url}/change/", place_url, f"{HISTORY}{record.pk}/change/"):
        assert operator.get(url).status_code == 200, url
    for url in (
        *(f"{key_url}/{verb}/" for verb in ("change", "rotate", "revoke", "erase", "delete")),
        *("/admin/keys/apikey/add/", "/admin/weather/place/add/", "/admin/auth/user/add/"),
        *("/admin/auditlog/logentry/", "/admin/axes/accessattempt/1/unlock/"),
        *(place_url, "/admin/try/?tool=vector-store-create"),
    ):
        assert operator.post(url, {"action": "purge"}).status_code == 403, url
    operator.post(
        "/admin/weather/report/",
        {"action": "purge", "_selected_action": StoredData.objects.first().pk},
    )
    assert StoredData.objects.count() == 4  # Two forecasts, and the warnings for each.


def test_staff_without_a_role_and_strangers_see_nothing(traffic, http):
    nobody = logged_in(User.objects.create(username="nobody", is_staff=True))
    assert "tester" not in nobody.get("/admin/").text
    for url in (
        HISTORY,
        f"{HISTORY}export.csv",
        "/admin/try/",
        "/admin/usage/",
        "/admin/usage/export.csv",
    ):
        assert (nobody.get(url).status_code, http.get(url).status_code) == (403, 302)


def test_not_even_an_admin_can_edit_history_or_delete_a_used_key(admin, traffic, make_key):
    record = Record.objects.filter(key_name="tester").first()
    for url in (
        f"{HISTORY}{record.pk}/change/",
        f"{HISTORY}{record.pk}/delete/",
        f"/admin/keys/apikey/{record.key_id}/delete/",
    ):
        assert admin.post(url, {"post": "yes"}).status_code == 403
    make_key("unused")
    admin.post(
        f"/admin/keys/apikey/{ApiKey.objects.get(name='unused').pk}/delete/", {"post": "yes"}
    )
    assert ApiKey.objects.count() == 2


def test_no_address_lets_an_operator_change_anything(operator, admin, traffic, http, make_key):
    """Every route of the site is tried, so one that is added later is too."""
    Browser(SERVER_NAME="localhost").post("/admin/login/", {"username": "x", "password": "x"})
    for log in (AccessLog, AccessFailureLog):
        log.objects.create(username="x")
    NewsFeed.objects.create(name="Wire", url="http://127.0.0.1:9/feed")
    Incident.objects.create(title="Database", started_at=timezone.now())
    place = SavedPlace("Hut", point_at(46.56, 7.96))
    named_places.save(Owner(Owner.EVERYONE), [place])
    Client(http, make_key("site", scopes=["watches"])).answer(
        "watch_weather", **CRANE | {"max_wind_gusts": 0}
    )
    channels.add("Room", "json://127.0.0.1:9/room", owner_of("site"))
    models = [model for model in site._registry if model is not Record]
    user_id = User.objects.get(username="admin").pk
    ids = {
        f"{model._meta.app_label}/{model._meta.model_name}/": model.objects.first().pk
        for model in site._registry
    }
    routes = {
        forms[0][0]
        for name, (forms, *_) in get_resolver().namespace_dict["admin"][1].reverse_dict.items()
        if isinstance(name, str)
        and name not in ("logout", "app_list", "view_on_site", "try_a_tool")
    }

    def everything():
        return [list(model.objects.values()) for model in models], Record.objects.filter(
            detail="full"
        ).count()

    before = everything()
    assert len(routes) > 50
    for route in routes:
        # An id in a route is that of a row of the route's own model, or of a user.
        own_id = next((pk for start, pk in ids.items() if route.startswith(start)), user_id)
        urls = {re.sub(r"%\(\w+\)s", str(pk), route) for pk in (own_id, user_id)}
        for url, action in product(urls, ("delete_selected", "purge")):
            form = {"action": action, "_selected_action": own_id, "post": "yes", "name": "new"}
            assert operator.post(f"/admin/{url}", form).status_code < 500, url
    assert everything() == before
