"""Making, checking and stopping watches. It is Friday 25 December, 09:20 UTC."""

import pytest
from django.contrib.auth.models import User

from tests.harness.client import Client
from tests.harness.keys import keys
from tests.harness.oauth import App
from tests.harness.watches import CRANE, SCOPES, forget_the_weather, kinds, look, news_of, owner_of
from tests.harness.weather import hours, rain
from tools.weather.models import Watch
from tools.weather.watches import checking, fetching, saving
from tools.weather.watches.terms import Terms
from weathermcp.audit import trail
from weathermcp.core import process_state
from weathermcp.health import checks, monitor
from weathermcp.history import erasing
from weathermcp.history.models import Record, UsageRollup
from weathermcp.keys.models import ApiKey, Owner
from weathermcp.notifications import channels, outbox
from weathermcp.notifications.models import Channel, Notice
from weathermcp.storage.models import Counter

pytestmark = pytest.mark.usefixtures("friday")
GALE = hours("2026-12-26T13:00Z", 4, gusts=62)
WARNED = {"name": "Warnings", "cities": ["Miami"], "warning_level": "yellow"}


def listed(mcp):
    (watch,) = mcp.answer("list_watches")["watches"]
    return watch


def points(count, first=0):
    return [f"{40 + number / 100},3" for number in range(first, first + count)]


# Making one


def test_a_new_watch_says_what_it_sees_and_that_nobody_would_be_told(mcp, sky, receiver):
    sky(hours("2026-12-25T13:00Z", 2, gusts=62))
    summary = mcp.answer("watch_weather", **CRANE)["summary"]
    assert "No worker is running on this server" in summary
    assert "Nobody will be told" in summary
    assert "Source: Open-Meteo.com (https://open-meteo.com/)" in summary
    assert "gusts as high as 62 km/h (12 over), Friday 13:00-15:00" in summary

    checks.note_heartbeat()
    channels.add("Site office", receiver.url, owner_of("site"))
    summary = mcp.answer("watch_weather", **CRANE, tell_team=True)["summary"]
    assert summary.startswith("Replaced the watch Crane")
    assert "Notices go to the channel Site office. No team will be told" in summary
    assert "worker" not in summary


def test_a_list_does_not_promise_the_teams_channel_to_every_watch(mcp, receiver):
    channels.add("Team room", receiver.url, Owner.of_team("Cranes"))
    assert "go to the channel Team room." in mcp.text("watch_weather", **CRANE, tell_team=True)
    mcp.answer("watch_weather", **CRANE | {"name": "Private"})
    text = mcp.text("list_watches")
    assert "Nobody will be told of a watch that does not tell the team" in text
    assert "Those that tell the team go to Team room." in text


def test_a_breach_that_outlasts_the_lead_time_is_given_whole(mcp, sky):
    sky(hours("2026-12-26T08:00Z", 6, gusts=62))
    assert "Saturday 08:00-14:00" in mcp.text("watch_weather", **CRANE)
    assert "United Kingdom from Saturday 26 December 08:00." in mcp.text("list_watches")


def test_the_same_watch_again_tells_nothing_again_and_a_changed_one_does(mcp, sky):
    sky(hours("2026-12-25T13:00Z", 2, gusts=62))
    made = [
        kinds(news_of(lambda change=change: mcp.answer("watch_weather", **CRANE | change)))
        for change in ({}, {"name": " crane "}, {"max_wind_gusts": 60})
    ]
    assert made == [["breach"], [], ["breach"]]
    assert listed(mcp)["name"] == "Crane"


def test_a_later_change_of_units_home_or_group_does_not_move_it(mcp, sky):
    mcp.answer("set_preferences", home="Leeds, UK", units="imperial")
    mcp.answer("save_place", name="Yard", city="York, UK", group="Sites")
    mcp.answer("watch_weather", name="Crane", cities=["home", "Sites"], max_wind_gusts=25)
    assert Watch.objects.get().terms["limits"] == {"max_wind_gusts": pytest.approx(40.2336)}
    mcp.answer("set_preferences", home="Oslo", units="metric")
    mcp.answer("save_place", name="Yard", city="Madrid", group="Sites")
    assert look() == []
    sky({"2026-12-25T15:00Z": {"gusts": 48.3}})
    assert [text.partition(". The")[0] for _, text in look()] == [
        f"{name} is forecast to be out of limits: gusts as high as 30 mph (5 over), "
        "Friday 25 December 15:00-16:00"
        for name in ("Leeds", "Yard")
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"max_wind_gusts": None}, "at least one limit"),
        ({"name": "?!"}, "letters or digits"),
        ({"cities": ["York, UK", "Qzxwvk"]}, "Nothing was saved. Place 2: Place not found"),
        ({"until": "2026-12-24"}, "that date has passed"),
        ({"until": "someday"}, "Invalid until"),
        ({"lead_hours": 169}, "168"),
        ({"time_of_day": "teatime"}, "Invalid time_of_day"),
        ({"cities": ["Miami", "Nairobi"], "warning_level": "red"}, "warnings covers Nairobi."),
        ({"cities": ["Bavaria"], "warning_level": "red"}, "would miss parts of Bayern."),
        ({"cities": ["Zugspitze"], "warning_level": "red"}, "another country may apply"),
    ],
)
@pytest.mark.once
def test_a_watch_that_could_not_work_is_refused(mcp, change, words):
    assert words in mcp.refusal("watch_weather", **CRANE | change)
    assert not Watch.objects.exists()


def test_watches_need_their_scope_and_are_their_owners_alone(mcp, http, make_key):
    mcp.answer("watch_weather", **CRANE)
    assert "watches scope" in Client(http, make_key()).refusal("list_watches")
    other = Client(http, make_key(scopes=SCOPES, team="Cranes"))
    assert other.answer("list_watches")["watches"] == []
    assert "No watch has that name" in other.refusal("stop_watch", name="Crane")
    assert mcp.answer("stop_watch", name="the crane")["watches"] == []
    changes = map(trail.change_of, trail.private_entries_about(ApiKey.objects.get(name="site")))
    described = (
        "Crane (Leeds, England, United Kingdom: limits (gusts at most 50 km/h), 24 hours ahead)"
    )
    assert {(each.action, each.actor, *each.changes["watch"]) for each in changes} == {
        ("watch_weather", "site", "", described),
        ("stop_watch", "site", described, ""),
    }


# Breaches and warnings


def test_a_breach_is_told_once_when_it_comes_within_the_lead_time_and_once_when_over(
    mcp, sky, clock
):
    sky(GALE)
    mcp.answer("watch_weather", **CRANE)
    news = {}
    for hour in [
        *(f"25T{n:02}" for n in range(11, 24, 2)),
        *(f"26T{n:02}" for n in range(1, 21, 2)),
    ]:
        clock(f"2026-12-{hour}:01Z")
        if told := news_of(checking.check_all):
            (news[hour],) = told
    assert list(news) == ["25T13", "26T17"]
    assert news["25T13"][1].startswith(
        "Leeds, England, United Kingdom is forecast to be out of limits: gusts as high as 62 km/h "
        "(12 over), Saturday 26 December 13:00-17:00. The limit: gusts at most 50 km/h. Gusts are "
        "at 10 m, and stronger higher up. Source: Open-Meteo.com"
    )
    assert news["26T17"] == (
        "cleared",
        "Leeds, England, United Kingdom: the breach for gusts (Saturday 26 December 13:00-17:00) "
        "is over. No breach is forecast in the next 24 hours.",
    )
    watch = listed(mcp)
    assert (watch["status"], watch["checked_at"][:16]) == ("within", "2026-12-26T19:01")
    assert [each["kind"] for each in watch["notices"]] == ["cleared", "breach"]


def test_a_cleared_limit_names_the_one_that_still_stands(mcp, sky):
    frost = hours("2026-12-26T03:00Z", 2, temperature=-2)
    sky(frost | {"2026-12-25T15:00Z": {"gusts": 70}})
    mcp.answer("watch_weather", **CRANE, min_temperature=0)
    sky(frost)
    ((kind, text),) = look()
    assert kind == "cleared"
    assert text.endswith(
        "is no longer forecast. Still standing: temperature (Saturday 26 December 03:00-05:00)."
    )
    assert listed(mcp)["status"] == "breached"


def test_only_the_watched_hours_and_dates_count(mcp, sky, clock):
    sky(hours("2026-12-25T17:00Z", 5, gusts=70) | hours("2026-12-27T01:00Z", 48, gusts=70))
    asked = {"time_of_day": "22-06", "lead_hours": 168}
    assert news_of(lambda: mcp.answer("watch_weather", **CRANE, **asked, until="today")) == []
    clock("2026-12-26T05:30Z")  # Its last night is still under way.
    sky({"2026-12-26T05:00Z": {"gusts": 70}})
    assert "breach" in kinds(look())
    clock("2026-12-26T06:01Z")
    assert look()[0][1].startswith("This watch has stopped, as its last day has passed.")
    assert not Watch.objects.exists()


def test_until_tonight_reaches_into_the_morning_and_a_sooner_end_is_said(mcp, sky):
    sky(hours("2026-12-26T02:00Z", 4, temperature=-6))
    frost = {"name": "Frost", "cities": ["Leeds, UK"], "min_temperature": 1}
    summary = mcp.answer("watch_weather", **frost, until="today")["summary"]
    assert "No breach, the time up to Saturday 26 December 00:00" in summary
    assert kinds(news_of(lambda: mcp.answer("watch_weather", **frost, until="tonight"))) == [
        "breach"
    ]


def test_a_fallbacks_six_hour_amounts_do_not_clear_a_downpour(mcp, sky, primary):
    sky({"2026-12-29T14:00Z": rain(8)})
    mcp.answer(
        "watch_weather", name="Pour", cities=["Leeds, UK"], max_precipitation=2, lead_hours=168
    )
    primary.fault = "error"
    assert (look(), listed(mcp)["status"]) == ([], "unknown")
    assert "only six-hour amounts, which could fall in one hour" in mcp.text("list_watches")


def test_a_breach_in_a_stale_forecast_is_still_told(mcp, sky, clock, primary, backup):
    sky({"2026-12-25T14:00Z": {"gusts": 110}})
    mcp.answer("watch_weather", **CRANE, lead_hours=2)
    primary.fault = backup.fault = "error"
    clock("2026-12-25T12:05Z")
    ((kind, text),) = news_of(checking.check_all)
    assert (kind, "110 km/h" in text, "The forecast is stale" in text) == ("breach", True, True)


def test_a_fault_in_one_places_warnings_stops_no_other_watch(mcp, sky, monkeypatch):
    mcp.answer("watch_weather", **WARNED)
    mcp.answer("watch_weather", **CRANE)
    monkeypatch.setattr(fetching.warning_checks, "in_full", lambda *_: 1 / 0)
    sky({"2026-12-25T15:00Z": {"gusts": 70}})
    assert kinds(look()) == ["breach"]
    assert [each["status"] for each in mcp.answer("list_watches")["watches"]] == [
        "unknown",
        "breached",
    ]


def test_a_last_notice_is_listed_until_the_name_is_used_again(mcp):
    mcp.answer("watch_weather", **CRANE)
    saving.stop(Watch.objects.get(), by_owner=False)
    assert "no watches. Crane: This watch has stopped, as an admin" in mcp.text("list_watches")
    mcp.answer("watch_weather", **CRANE)
    assert "stopped" not in mcp.text("list_watches")


def test_a_warning_is_told_once_if_it_is_of_the_watched_level(mcp, sky, clock):
    mcp.answer("watch_weather", **WARNED)
    mcp.answer("watch_weather", **WARNED | {"name": "Worse", "warning_level": "Amber"})
    assert look() == []
    sky(gusts=45)
    ((kind, text),) = look()
    assert (kind, "Wind Advisory until Friday 25 December 10:00" in text) == ("warning", True)
    clock("2026-12-25T10:20Z")  # The simulator issues it again, with a new id and a later end.
    assert look() == []
    watches = mcp.answer("list_watches")["watches"]
    assert [each["status"] for each in watches] == ["breached", "within"]


def test_two_workers_that_read_the_same_watch_make_one_notice(mcp, sky):
    mcp.answer("watch_weather", **CRANE)
    sky({"2026-12-25T15:00Z": {"gusts": 70}})
    forget_the_weather()
    copies = [(watch := Watch.objects.get(), Terms.model_validate(watch.terms)) for _ in range(2)]
    fetched = fetching.Round(copies)
    for watch, terms in copies:
        checking.look(watch, terms, fetched.weather, fetched.warnings)
    assert Notice.objects.count() == 1


def test_a_damaged_watch_does_not_stop_the_others(mcp, sky):
    for name in ("First", "Second"):
        mcp.answer("watch_weather", **CRANE | {"name": name})
    Watch.objects.filter(name="First").update(state=["nonsense"])
    sky({"2026-12-25T15:00Z": {"gusts": 70}})
    assert kinds(look()) == ["breach"]


# Silence means safe


def health():
    return {result.name: result.detail for result in checks.of_families()}["watches"]


@pytest.mark.parametrize(
    ("watch", "failing", "reason"),
    [
        (
            CRANE,
            ["open_meteo_forecast", "met_norway"],
            "stale, 3 hours old. Nothing newer could be fetched.",
        ),
        (CRANE, ["open_meteo_forecast"], "no fresh data on gusts"),  # The fallback has none.
        (WARNED, ["nws"], "Official warnings could not be checked."),
    ],
)
def test_three_hours_unchecked_are_told_once_and_so_is_their_end(
    mcp, upstreams, clock, watch, failing, reason
):
    mcp.answer("watch_weather", **watch)
    for name in failing:
        upstreams[name].fault = "error"
    clock("2026-12-25T12:15Z")
    assert (news_of(checking.check_all), health()) == ([], "")
    assert listed(mcp)["status"] == "unknown"
    clock("2026-12-25T12:25Z")
    ((kind, text),) = news_of(checking.check_all)
    assert (kind, "could not be checked since Friday 25 December" in text) == ("unchecked", True)
    assert reason in text
    assert health() == "1 of 1 could not be checked for three hours or more"
    clock("2026-12-25T16:00Z")
    assert news_of(checking.check_all) == []
    for name in failing:
        upstreams[name].fault = None
    clock("2026-12-25T16:40Z")
    process_state.reset()  # The circuit breakers go by a clock that a test cannot move.
    assert kinds(news_of(checking.check_all)) == ["cleared"]
    assert (listed(mcp)["status"], health()) == ("within", "")


def test_the_watchdog_tells_and_sends_for_a_dead_worker(mcp, clock, receiver):
    channels.add("Room", receiver.url, owner_of("site"))
    mcp.answer("watch_weather", **CRANE)
    watchdog = monitor.Watchdog()
    clock("2026-12-25T10:00Z")
    assert news_of(watchdog.check) == []
    assert listed(mcp)["status"] == "unknown"
    assert "has not looked at it for 40 minutes" in mcp.text("list_watches")
    clock("2026-12-25T12:21Z")
    for _ in range(3):
        watchdog.check()
    (text,) = receiver.texts
    assert "could not be checked since Friday 25 December 09:20" in text
    assert "worker has not looked" in text
    assert health().startswith("1 of 1")


def test_a_gap_in_which_nothing_ran_is_told_afterwards(mcp, clock):
    mcp.answer("watch_weather", **CRANE)
    clock("2026-12-25T20:00Z")
    ((kind, text),) = look()
    assert kind == "unchecked"
    assert text.endswith("from Friday 25 December 09:20 until now. No breach is forecast.")


# Owners


def test_a_paused_key_stops_its_watches_until_it_is_resumed(mcp, sky, primary):
    mcp.answer("watch_weather", **CRANE)
    ApiKey.objects.update(paused=True)
    sky({"2026-12-25T15:00Z": {"gusts": 70}})
    primary.calls.clear()
    assert look()[0][1].startswith("This watch has stopped, as its key is paused.")
    assert (look(), len(primary.calls), checking.unchecked_watches()) == ([], 0, None)
    ApiKey.objects.update(paused=False)
    assert kinds(look()) == ["breach"]


def test_a_revoked_key_loses_its_watches_with_a_last_notice(mcp, receiver):
    channels.add("Room", receiver.url, owner_of("site"))
    mcp.answer("watch_weather", **CRANE)
    keys("revoke site")
    look()
    outbox.deliver_due()
    assert receiver.texts == [
        "This watch has stopped, as its key is revoked. No more notices will come from it."
    ]
    assert not Watch.objects.exists()


@pytest.fixture
def connected(http, oauth, alice, receiver):
    """Alice's assistant, which has made a watch. She has a channel."""
    client = Client(http, App(http).connect(alice).tokens["access_token"])
    client.answer("watch_weather", **CRANE)
    channels.add("Phone", receiver.url, Watch.objects.get().owner)
    return client


def test_a_persons_watch_outlives_a_connection_but_not_their_account(connected):
    person = User.objects.get(username="alice")
    person.set_password("a new password")
    person.save()
    assert look() == []
    person.is_active = False
    person.save()
    assert "as its owner's account is deactivated" in look()[0][1]


def test_a_deleted_person_gets_a_last_notice_and_then_nothing_is_left(connected, receiver):
    User.objects.get(username="alice").delete()
    outbox.prune()
    outbox.deliver_due()
    assert receiver.texts == [
        "All the watches of person alice have stopped, as its data is erased."
    ]
    outbox.prune()
    assert [model.objects.count() for model in (Watch, Notice, Channel)] == [0, 0, 0]


def test_erasing_a_key_removes_its_watches_and_what_they_told(mcp, sky):
    sky({"2026-12-25T15:00Z": {"gusts": 70}})
    mcp.answer("watch_weather", **CRANE)
    for _ in range(2):
        erasing.erase(ApiKey.objects.get(name="site"))
    assert not Watch.objects.exists()
    assert [each.title for each in Notice.objects.all()] == ["All watches: stopped"]
    assert "Leeds" not in str(list(trail.entries().values()))


# Cost


def test_a_forecast_serves_for_two_hours_and_its_cost_is_shared_between_keys(
    mcp, http, make_key, clock, primary
):
    mcp.answer("watch_weather", **CRANE | {"cities": points(3)})
    Client(http, make_key("other", scopes=SCOPES)).answer(
        "watch_weather", **CRANE | {"cities": points(1)}
    )
    primary.calls.clear()
    clock("2026-12-25T11:10Z")
    checking.check_all()
    assert (len(primary.calls), listed(mcp)["status"]) == (0, "within")
    clock("2026-12-25T11:20Z")
    checking.check_all()
    assert len(primary.calls) == 1
    # A forecast has 22 variables for 17 days, and so costs 2.2 x 17/14 calls.
    spent = dict(Record.objects.filter(method="watch").values_list("key_name", "quota_used"))
    assert spent == pytest.approx({"site": 2.5 * 2.671, "other": 0.5 * 2.671}, abs=0.01)
    usage = UsageRollup.objects.get(span="day", dimension="team", value="Cranes")
    assert usage.quota_used == pytest.approx(5.5 * 2.671, abs=0.01)


@pytest.mark.once
def test_a_watch_that_would_not_fit_is_refused_and_a_smaller_plan_is_told(mcp, clock, settings):
    # A quarter of 300,000 a month is 2,419 a day, and a place takes 12.2 x 2.67 of those.
    for number, count in enumerate((25, 25, 24)):
        mcp.answer(
            "watch_weather", **CRANE | {"name": f"{number}", "cities": points(count, 25 * number)}
        )
    one_more = CRANE | {"cities": points(1, 99)}
    refusal = mcp.refusal("watch_weather", **one_more)
    assert (
        "keeps 74 places checked on this server. It needs 1 more, and there is room for 0"
        in refusal
    )
    mcp.answer("watch_weather", **CRANE | {"name": "Shared", "cities": points(5)})
    settings.OPEN_METEO_API_KEY = "a-paid-key"
    mcp.answer("watch_weather", **one_more)
    settings.OPEN_METEO_API_KEY = ""
    for moment in (
        "11:19",
        "11:25",
        "14:18",
        "14:21",
    ):  # The watches' share of a minute is 56 places.
        clock(f"2026-12-25T{moment}Z")
        news = news_of(checking.check_all)
    assert kinds(news) == ["unchecked"]
    assert "no longer all fit" in news[0][1]


@pytest.mark.parametrize(
    ("counter", "spent", "status"),
    [("quota:open-meteo", 9900, "within"), ("share:open-meteo:watches", 2499, "unknown")],
)
def test_watches_get_their_quarter_and_no_more(mcp, clock, counter, spent, status):
    mcp.answer("watch_weather", **CRANE)
    for moment in ("11:20", "13:25"):
        clock(f"2026-12-25T{moment}Z")
        checking.check_all()
        assert Counter.objects.filter(name=f"{counter}:day").update(total=spent)
    assert listed(mcp)["status"] == status


def test_an_owner_has_a_limited_number_of_watches(mcp, monkeypatch):
    monkeypatch.setattr(saving, "MAX_WATCHES", 1)
    for _ in range(2):
        mcp.answer("watch_weather", **CRANE)
    assert "which is the most" in mcp.refusal("watch_weather", **CRANE | {"name": "Other"})
