"""Preferences and named places, in the console and on a person's own page."""

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from tests.harness.client import Client
from tests.harness.console import PASSWORD, inputs_of, log_in, logged_in, open_tab, opened
from tools.weather.models import NamedPlace
from tools.weather.profiles import named_places, preferences, profile
from weathermcp.keys import allowances, issuing
from weathermcp.keys.models import ApiKey, Owner

once = pytest.mark.once

ACCOUNT, PREFERENCES = "/accounts/", "/admin/weather/preferences/"
PLACES = "/admin/weather/namedplace/"
ADD, IMPORT = f"{PLACES}add/", f"{PLACES}import/"
MAINE = "geonames:4975802"
ODD_NAMES = ["<b>Hut</b>", "=1+1", 'Ann\'s "top" field']


@pytest.fixture
def ferry(http, make_key):
    return Client(http, make_key("ferry", team="Sea", scopes=["weather", "preferences"]))


@pytest.fixture
def key(ferry):
    return ApiKey.objects.get(name="ferry")


@pytest.fixture
def key_page(key):
    return f"/admin/keys/apikey/{key.pk}/change/"


def person(name):
    return Owner.of_person(User.objects.get(username=name).pk)


def save(owner, name, text, **more):
    found = named_places.find(profile.of_owner(owner), text)
    named_places.save(owner, [named_places.named(name, found, **more)])


def stored():
    return {(row.owner_id, row.name): row.location.name for row in NamedPlace.objects.all()}


def said(page):
    return " ".join(map(str, page.context["messages"]))


def preferences_form(browser, url, section="Preferences"):
    send = opened(browser, url, section)
    return lambda **edits: send(**{f"preferences-{name}": edits[name] for name in edits})


def edit_form(browser, name):
    return opened(browser, f"{PLACES}{NamedPlace.objects.get(name=name).pk}/change/")


def csv_file(*rows):
    return SimpleUploadedFile("places.csv", "\n".join(["name,place", *rows]).encode())


# Preferences


@once
def test_a_keys_home_shows_its_match_and_rivals_and_can_be_mended(admin, ferry, key_page, settings):
    settings.DEFAULT_LANGUAGE = "de"
    assert 'placeholder="Default: de"' in admin.get(key_page).text
    page = preferences_form(admin, key_page)(home="Portland", units="imperial")
    assert "The home is Portland, Oregon, United States (45.5" in said(page)
    assert f"Portland, Maine, United States ({MAINE})" in said(page)

    preferences_form(admin, key_page)(home=MAINE, detail="full")
    answer = ferry.answer("get_weather")
    assert len(answer["hourly"]) == 24
    assert (answer["place"]["id"], answer["units"]["temperature"]) == (MAINE, "°F")

    page = preferences_form(admin, key_page)(home="Qqqqzz", units="metric")
    assert ("Place not found" in page.text, 'value="Qqqqzz"' in page.text) == (True, True)
    assert "two-letter" in preferences_form(admin, key_page)(country="Narnia").text
    assert ferry.answer("get_weather")["units"]["temperature"] == "°F"
    preferences_form(admin, key_page)(home="")
    assert "no home is known" in ferry.refusal("get_weather")


def test_an_old_form_does_not_undo_the_assistants_change(admin, ferry, key, key_page):
    ferry.call("set_preferences", home="Rome")
    send = preferences_form(admin, key_page)
    ferry.call("set_preferences", home="Oslo", units="imperial")
    send(language="de")
    expected = {"home": "Oslo, Norway", "units": "imperial", "language": "de"}
    assert preferences.of(Owner.of_key(key)).items() >= expected.items()

    refused = send(home="Paris", wind_unit="kn")
    assert "was changed after you opened this page" in refused.text
    assert preferences.of(Owner.of_key(key)).items() >= (expected | {"wind_unit": ""}).items()
    inputs = inputs_of(refused, "Preferences")
    assert inputs["preferences-home"] == ["Oslo, Norway"]
    admin.post(key_page, inputs | {"preferences-home": "Paris"})
    now = preferences.of(Owner.of_key(key))
    assert (now["home"].split(",")[0], now["wind_unit"]) == ("Paris", "kn")


@once
def test_nothing_is_saved_for_a_revoked_key_but_its_places_can_be_moved(admin, key, key_page):
    owner = Owner.of_key(key)
    save(owner, "Hut", "Oslo")
    form = inputs_of(admin.get(key_page), "Preferences") | {"preferences-units": "imperial"}
    issuing.revoke(key)
    admin.post(key_page, form)
    assert admin.post(f"{PREFERENCES}?owner={owner.id}", form).status_code == 404
    admin.post(ADD, {"name": "Shed", "place": "Rome", "owner": owner.id})
    assert (preferences.of(owner)["units"], stored()) == ("", {(owner.id, "Hut"): "Oslo"})
    assert "Hut" in admin.get(PLACES, {"owner": owner.id}).text
    edit_form(admin, "Hut")(owner="everyone")
    assert stored() == {("everyone", "Hut"): "Oslo"}


@once
def test_an_operator_sees_no_home_or_named_place(operator, admin, key, key_page):
    preferences.change(Owner.of_key(key), {"home": "Oslo"})
    save(Owner.of_key(key), "Hideout", "Rome")
    page = operator.get(key_page)
    assert (page.status_code, "Oslo" in page.text, "Preferences" in page.text) == (
        200,
        False,
        False,
    )
    subtabs = operator.get("/admin/weather/place/").context["subtabs"]
    assert not {"Named places", "Preferences"} & {tab["label"] for tab in subtabs}
    for browser, sees in ((operator, False), (admin, True)):
        changes = browser.get(key_page.replace("change", "history")).text
        assert ("Oslo" in changes, "Hideout" in changes) == (sees, sees)
    one = f"{PLACES}{NamedPlace.objects.get().pk}"
    for url in (
        *(PREFERENCES, f"{PREFERENCES}?owner=key:{key.pk}", PLACES, ADD, IMPORT),
        *(f"{one}/{verb}/" for verb in ("change", "delete", "history")),
    ):
        assert (operator.get(url).status_code, admin.get(url).status_code) == (403, 200), url
    form = inputs_of(admin.get(key_page), "Preferences")
    assert operator.post(key_page, form | {"preferences-home": ""}).status_code == 403


@once
def test_a_persons_preferences_are_reached_with_or_without_a_connection(admin, alice, settings):
    settings.DEFAULT_HOME = "Leeds"
    owner = person("alice")
    page = admin.get(PREFERENCES)
    assert (page.context["defaults"]["DEFAULT_HOME"], page.context["rows"]) == ("Leeds", [])
    assert f'<option value="{owner.id}">Person alice' in page.text
    preferences_form(admin, f"{PREFERENCES}?owner={owner.id}", None)(home="Oslo")
    preferences_form(alice, ACCOUNT)(country="United Kingdom")
    assert admin.get(PREFERENCES).context["rows"] == [
        (owner.id, "Person alice", ["Oslo, Norway", "", "", "GB", "", ""])
    ]
    connection = ApiKey.objects.create(name="alice: an app", person_id=owner.person_id)
    preferences_form(admin, f"/admin/keys/apikey/{connection.pk}/change/")(units="imperial")
    assert inputs_of(alice.get(ACCOUNT), "Preferences")["preferences-units"] == ["imperial"]
    for nobody in ("everyone", "person:999999", f"key:{connection.pk}", "%00"):
        assert admin.get(f"{PREFERENCES}?owner={nobody}").status_code == 404


# A person's own places


@once
def test_a_person_sees_shared_places_and_changes_only_their_own(alice):
    bob = logged_in(User.objects.create(username="bob"))
    allowances.change(User.objects.get(username="alice"), {"team": "Sea"})
    save(Owner.of_team("Sea"), "Depot", "Oslo")
    save(Owner(Owner.EVERYONE), "Head office", "London")
    preferences_form(bob, ACCOUNT)(home="Tokyo")
    opened(bob, ACCOUNT, "Add a named place")(name="Hideout", place="Rome")
    opened(alice, ACCOUNT, "Add a named place")(name="Cabin", place="Paris", owner="everyone")
    before = stored()
    assert before[person("alice").id, "Cabin"] == "Paris"

    words = ("Depot", "Head office", "Cabin", "Hideout", "Tokyo")
    for browser, seen in ((alice, words[:3]), (bob, ("Head office", "Hideout", "Tokyo"))):
        page = browser.get(ACCOUNT).text
        assert tuple(word for word in words if f">{word}<" in page or f'"{word}' in page) == seen
    remove = opened(alice, ACCOUNT, "Named places")
    for name in ("Depot", "Head office", "Hideout", "\0"):
        assert "no place of that name" in said(remove(remove=name))
    assert stored() == before
    assert "It was Paris" in said(remove(remove="Cabin"))
    assert len(stored()) == 3


@once
def test_a_persons_import_cannot_be_confirmed_for_another(alice):
    bob = logged_in(User.objects.create(username="bob"))
    preview = opened(alice, ACCOUNT, "Import named places")(file=csv_file("Hut,Oslo"))
    confirm = inputs_of(preview, "Import named places")
    assert ("not valid" in bob.post(ACCOUNT, confirm).text, stored()) == (True, {})
    alice.post(ACCOUNT, confirm | {"owner": "everyone"})
    assert stored() == {(person("alice").id, "Hut"): "Oslo"}


# The Named places tab


def test_adding_shows_the_match_and_replaces_nothing(admin, ferry):
    add = opened(admin, f"{ADD}?name=Site+4&place=Portland&owner=team:sea")
    page = add(elevation_m="120", group="Sites")
    assert "“Site 4” is saved as Portland, Oregon, United States (45.5" in said(page)
    assert MAINE in said(page)
    place = ferry.answer("get_weather", city="site 4")["place"]
    assert (place["saved_as"], place["region"], place["elevation_m"]) == ("Site 4", "Oregon", 120)

    for edits, problem in [
        ({"name": "SITE four", "place": "Oslo"}, "“Site 4” is already the name of Portland"),
        ({"name": "New", "place": "Qqqqzz"}, "Place not found"),
        ({"name": "New", "place": "95,10"}, "latitude (-90 to 90) first"),
        ({"name": "New", "elevation_m": "29000"}, "Give metres from"),
        ({"name": "Sites"}, "both a place and a group"),
        ({"name": "home"}, "The home is a preference"),
        ({"name": "New", "owner": ""}, "This field is required"),
        ({"name": "New", "owner": "stdio"}, "Select a valid choice"),
    ]:
        assert problem in add(**edits).text
    assert stored() == {("team:sea", "Site 4"): "Portland"}


def test_editing_keeps_the_place_and_another_persons_change(admin, key):
    everyone, own = Owner(Owner.EVERYONE), Owner.of_key(key)
    save(everyone, "Hut", "46.56,7.96", elevation_m=2000)
    save(own, "Depot", "Rome")
    send = edit_form(admin, "Hut")
    save(everyone, "Hut", "Oslo", elevation_m=300)
    assert "was changed after you opened" in send(place="Paris").text
    assert "already the name of Rome" in send(name="depot", owner=own.id).text
    send(name="Cabin", owner=own.id, group="Huts")
    assert stored() == {(own.id, "Cabin"): "Oslo", (own.id, "Depot"): "Rome"}
    assert NamedPlace.objects.values_list("elevation_m", "group").get(name="Cabin") == (300, "Huts")
    assert "renamed or removed" in said(send(group="Other"))
    edit_form(admin, "Cabin")(place="Paris", elevation_m="")
    row = NamedPlace.objects.get(name="Cabin")
    assert (row.location.name, row.elevation_m) == ("Paris", None)


def test_the_list_is_searched_and_filtered_and_removals_reach_callers(admin, ferry, key):
    save(Owner.of_key(key), "Café", "Zurich", group="Food")
    save(Owner.of_team("Sea"), "Qqq buoy", "55,3")
    save(Owner(Owner.STDIO), "Desk", "Oslo")
    for query, names in {
        "": ["Café", "Desk", "Qqq buoy"],
        "q=cafe": ["Café"],
        "q=norway": ["Desk"],
        "q=ferry": ["Café"],
        "group=Food": ["Café"],
        "owner=team:sea": ["Qqq buoy"],
        "owner=stdio": ["Desk"],
        "owner=everyone": [],
        "owner=%00": [],
    }.items():
        assert [
            row.name for row in admin.get(f"{PLACES}?{query}").context["cl"].result_list
        ] == names
    assert '<option value="stdio">' in admin.get(ADD).text

    assert ferry.answer("get_weather", city="Qqq buoy")["place"]["latitude"] == 55
    ids = dict(NamedPlace.objects.values_list("name", "pk"))
    bulk = {"action": "delete_selected", "_selected_action": [ids["Qqq buoy"], ids["Desk"]]}
    assert "Desk (stdio): Oslo, Norway" in admin.post(PLACES, bulk).text
    admin.post(PLACES, bulk | {"post": "yes"})
    assert "not found" in ferry.refusal("get_weather", city="Qqq buoy")
    admin.post(f"{PLACES}{ids['Café']}/delete/", {"post": "yes"})
    assert stored() == {}


def test_an_import_saves_what_its_preview_showed(admin, key):
    owner = Owner.of_key(key)
    save(owner, "Depot", "Rome")
    upload = opened(admin, f"{IMPORT}?owner={owner.id}")
    refused = upload(file=csv_file("Hut,Oslo", "Shed,Qqqqzz"))
    assert "Row 3, place: “Qqqqzz”: Place not found" in refused.text
    preview = upload(file=csv_file("Mill,Newcastle", "Depot,Oslo"))
    assert "New: 1. Replacing a place: 1." in preview.text
    assert ("Until now: Rome" in preview.text, "Other matches" in preview.text) == (True, True)
    assert stored() == {(owner.id, "Depot"): "Rome"}
    shown = preview.context["form"].rows[0].place.location

    preferences.change(owner, {"country": "ZA"})  # Which has a Newcastle too.
    save(owner, "Depot", "Paris")  # The preview did not say that this would be replaced.
    assert "not valid" in admin.post(IMPORT, inputs_of(preview) | {"owner": "everyone"}).text
    again = admin.post(IMPORT, inputs_of(preview))
    assert ("nothing was saved" in again.text, "Until now: Paris" in again.text) == (True, True)
    assert stored() == {(owner.id, "Depot"): "Paris"}
    for _ in range(2):
        assert "Places imported: 2." in said(admin.post(IMPORT, inputs_of(again), follow=True))
    assert stored() == {(owner.id, "Depot"): "Oslo", (owner.id, "Mill"): shown.name}
    assert NamedPlace.objects.get(name="Mill").location == shown


@once
@pytest.mark.drill
def test_odd_names_stay_text_from_a_persons_page_to_the_card(page, serve):
    User.objects.create_superuser("admin", password=PASSWORD)
    server = serve("--only", "web").ready()
    page.set_viewport_size({"width": 360, "height": 700})
    log_in(page, server, "admin")
    page.get_by_role("link", name="Account").click()
    page.get_by_label("Name", exact=True).fill(ODD_NAMES[0])
    page.get_by_label("Place", exact=True).fill("Oslo")
    page.keyboard.press("Enter")
    expect(page.locator(".messagelist")).to_contain_text("“<b>Hut</b>” is saved as Oslo")

    text = 'name,place\n=1+1,Rome\n"Ann\'s ""top"" field",Paris\n'
    upload = {"name": "places.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("CSV file").set_input_files(upload)
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#result_list tbody th")).to_have_text(ODD_NAMES[1:])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Save 2 places").click()
    expect(page.locator(".entries bdi")).to_have_text(ODD_NAMES)
    page.get_by_role("button", name=f"Remove {ODD_NAMES[2]}").click()
    expect(page.locator(".entries bdi")).to_have_text(ODD_NAMES[:2])
    page.get_by_label("Units", exact=True).select_option("imperial")
    page.get_by_role("button", name="Save preferences").click()

    page.get_by_role("link", name="Admin", exact=True).click()
    open_tab(page, "Places")
    page.locator(".subtabs").get_by_role("link", name="Named places").click()
    expect(page.locator(".tabs [aria-current]")).to_have_text("Places")
    assert set(page.locator("#result_list .field-name").all_inner_texts()) == set(ODD_NAMES[:2])

    page.goto(f"{server.url}/admin/try/?tool=compare_weather")
    page.get_by_label("cities", exact=True).fill(ODD_NAMES[0])
    page.get_by_label("cities 2").fill("Portland")
    page.get_by_role("button", name="Run").click()
    card = page.frame_locator(".tool-card")
    card.get_by_role("button", name="Portland, Maine").click()
    expect(card.locator(".where").last).to_contain_text("Maine")
    expect(card.locator(".sky .name")).to_have_text([ODD_NAMES[0], "Portland"])
    expect(card.locator(".where").first).to_contain_text("Oslo, Norway")
    expect(card.locator(".unit")).to_have_text(["°F", "°F"])
