"""No secret reaches a log, the database or a reply, even when every upstream quotes it back."""

import io
from itertools import cycle

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from tests.harness.client import MODERN, message
from tests.harness.oauth import App, register, sent_back
from tests.harness.programs import wait_until
from tools.news.models import NewsFeed
from weathermcp.keys.models import ApiKey, Owner
from weathermcp.notifications import channels
from weathermcp.simulation import Response
from weathermcp.storage.models import Counter
from weathermcp.upstream.services import SERVICES

pytestmark = pytest.mark.drill

WEB = ("--only", "web")
CHANNELS = "/admin/weathermcp_notifications/channel/"
WEBHOOK_SECRET = "Y2FuYXJ5LXdlYmhvb2stc2lnbmluZy1zZWNyZXQ="


def ask_every_upstream(client, town):
    return [
        *(client.call("get_alerts", city=city) for city in ("Miami", "Oslo", "Toronto", "Paris")),
        client.call("get_alerts", city="Mumbai"),
        client.call("get_alerts", city="Tokyo"),
        client.call("get_observations", city="KJFK"),
        *(client.call(tool, city=town) for tool in ("get_weather", "get_alerts")),
        *(
            client.call(tool, city="Oslo")
            for tool in ("get_weather", "get_marine", "get_air_quality", "get_climate")
        ),
        client.call("get_forecast", city="Bergen", include=["confidence", "visibility"]),
        *(client.call(tool) for tool in ("vector-store-list", "vector-store-create")),
        client.call("vector-store-file-add", vector_store_id="vs_1", filename="a.txt", text="a"),
        client.call("get_exchange_rate", from_currency="EUR", to_currency="USD"),
        client.call("get_soccer_matches", competition="PL"),
        client.call("get_news"),
    ]


def test_no_secret_turns_up_anywhere(serve, make_key, upstreams, mcp, http, oauth, alice, settings):
    mcp.answer("get_forecast", city="Bergen")  # Extras are asked for only beside a forecast.
    canaries = {
        "MCP_API_KEY": "canary-environment-key",
        "OPENAI_API_KEY": "sk-canary-openai",
        "OPEN_METEO_API_KEY": "canary-open-meteo",
        "FOOTBALL_DATA_API_KEY": "canary-football",
        "SECRET_KEY": "canary-secret-key",
        "HEALTH_WEBHOOK_URL": f"{upstreams.url}/nws/canary-webhook",
        "OIDC_CLIENT_SECRET": "canary-company",
    }
    sign_in = {"OIDC_ISSUER": f"{upstreams.url}/nws", "OIDC_CLIENT_ID": "weather"}
    sign_in |= {"OAUTH_ENABLED": 1, "PUBLIC_URL": "http://localhost"}
    app = App(http).connect(alice)
    issued = [make_key(), make_key(paused=True), "wmcp_canary0123456789"]
    issued += [app.tokens["access_token"], app.tokens["refresh_token"]]
    secrets = [*canaries.values(), *issued, "canary-webhook", "canary-feed"]
    secrets += ["canary-channel", "canary-subscriber", WEBHOOK_SECRET]
    User.objects.create_superuser("admin", password="a password")
    quoting = {"error": {"message": " ".join(secrets)}} | dict.fromkeys(
        ("reason", "detail"), " ".join(secrets)
    )
    # A server for each status, because a server's breakers soon stop it from calling upstreams.
    photon, cap = f"{upstreams.url}/photon", f"IN={upstreams.url}/cap/canary-feed"
    nodes = {
        status: serve(*WEB, PHOTON_URL=photon, CAP_FEEDS=cap, **sign_in, **canaries)
        for status in (400, 401, 500, 200)
    }
    seen = []
    for status, node in nodes.items():
        Counter.objects.filter(name__contains="football_data").delete()  # Its ten calls a minute.
        NewsFeed.objects.create(
            name="Private", url=f"{upstreams.url}/news_feeds/canary-feed{status}"
        )
        for service in SERVICES:
            upstreams[service].handler = lambda call, status=status: Response(quoting, status)
            upstreams[service].calls.clear()
        seen += ask_every_upstream(node.ready().client(canaries["MCP_API_KEY"]), f"Town{status}")
        node.stop()
        assert [service for service in SERVICES if not upstreams[service].calls] == [], status

    webhook_faults = cycle(["drop", "refuse"])

    def fail_the_webhook_too(call):
        if "canary-webhook" in call.path and next(webhook_faults) == "drop":
            raise ConnectionError  # The simulator hangs up.
        return Response(quoting, 500)

    upstreams["nws"].handler = fail_the_webhook_too
    watcher = make_key("watcher", scopes=["watches"])
    own_secret, settings.SECRET_KEY = settings.SECRET_KEY, canaries["SECRET_KEY"]
    address = upstreams.url.replace("http://", "json://ann:canary-channel@") + "/nws/canary-channel"
    channel = channels.add("Room", address, Owner.of_key(ApiKey.objects.get(name="watcher")))
    settings.SECRET_KEY = own_secret
    server = serve(HEALTH_INTERVAL_SECONDS=1, **sign_in, **canaries).ready()
    url = f"https://127.0.0.1:{server.port}/canary-subscriber"
    subscription = {"name": "weather.notice", "delivery": {"url": url, "secret": WEBHOOK_SECRET}}
    for secret in (WEBHOOK_SECRET, f"whsec_{WEBHOOK_SECRET}"):
        subscription["delivery"]["secret"] = secret
        seen.append(server.client(watcher).rpc("events/subscribe", subscription, MODERN))
    watch = {"name": "Any", "cities": ["Bergen"], "max_temperature": -60}
    seen.append(server.client(watcher).call("watch_weather", **watch))
    wait_until(lambda: server.events("notice not delivered"), 60)
    client = server.client(canaries["MCP_API_KEY"])
    for key in (*issued, canaries["MCP_API_KEY"]):
        for path in (
            f"/mcp/{key}",
            f"/mcp/{key}/more",
            f"/mcp?key={key}",
            f"/sse/{key}",
            f"/admin/{key}",
            f"/authorize?client_id={key}",
            f"/token?refresh_token={key}",
        ):
            seen += [
                server.http.get(path),
                server.http.post(path, content="{"),
                server.http.post(path, headers={"Host": "other"}),
            ]
        seen += [
            client.post(message(key, {"clientInfo": {"name": key}})),
            client.call("get_weather", city=key),
        ]
        seen.append(client.post(message("ping"), headers={"User-Agent": key}))
        seen += [
            server.client(key).call("get_weather", city=key),
            register(server.http, client_name=key),
        ]
    app.http, code = server.http, sent_back(app.consent(alice))["code"]
    for grant in (app.refresh, lambda: app.exchange(code)):
        assert grant().status_code == 200
        secrets += [code, app.tokens["access_token"], app.tokens["refresh_token"]]
    seen += [app.exchange(code), app.post("/revoke", token=app.tokens["refresh_token"])]
    wait_until(
        lambda: len({each["reason"] for each in server.events("health webhook failed")}) > 1, 60
    )

    server.http.get("/admin/login/")
    form = {
        "username": "admin",
        "password": "a password",
        "csrfmiddlewaretoken": server.http.cookies["csrftoken"],
    }
    seen.append(server.http.post("/accounts/oidc/company/login/", data=form))
    assert seen[-1].status_code == 502
    server.http.post("/admin/login/", data=form)
    pages = [
        "/",
        "/health",
        "/accounts/",
        "/admin/",
        "/admin/keys/apikey/",
        "/admin/health/incident/",
        "/admin/auditlog/logentry/",
        "/admin/weathermcp_notifications/notice/",
        CHANNELS,
        "/admin/history/record/export.csv",
    ]
    seen += [server.http.get(page).raise_for_status() for page in pages]
    token = {"csrfmiddlewaretoken": server.http.cookies["csrftoken"]}
    seen.append(
        server.http.post(f"{CHANNELS}{channel.pk}/test/", data=token, follow_redirects=True)
    )
    assert "it answered with status 500" in seen[-1].text
    seen.append(server.http.get("/metrics", headers={"X-API-Key": client.key}).raise_for_status())
    server.stop()

    NewsFeed.objects.all().delete()  # Its own row is the one place for a feed's address.
    call_command("dumpdata", stdout=(dump := io.StringIO()))
    places = {
        "log": "".join(node.log for node in (*nodes.values(), server)),
        "database": dump.getvalue(),
        "replies": "".join(reply.text for reply in seen),
    }
    assert "vector-store-create" in places["database"]
    assert [
        (place, secret) for place, text in places.items() for secret in secrets if secret in text
    ] == []
