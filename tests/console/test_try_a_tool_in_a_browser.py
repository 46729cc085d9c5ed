"""The Try a tool tab in Chromium: its lists, numbers and documents, and the Back button."""

import json
import re

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.harness.console import PASSWORD, log_in

pytestmark = [pytest.mark.drill, pytest.mark.once]


@pytest.fixture
def open_tool(page, serve):
    User.objects.create_superuser("admin", password=PASSWORD)
    server = serve("--demo", "--only", "web").ready()
    log_in(page, server, "admin")
    page.wait_for_url(f"{server.url}/admin/")
    return lambda name: page.goto(f"{server.url}/admin/try/?tool={name}")


def run(page, **typed):
    for name, text in typed.items():
        page.get_by_label(name, exact=True).fill(text)
    with page.expect_navigation():
        page.get_by_role("button", name="Run").click()


def sent(page):
    return json.loads(page.locator(".sent code").inner_text())


def test_back_and_the_card_both_lead_to_what_was_shown_before(page, open_tool):
    card = page.frame_locator("iframe")
    open_tool("get_weather")
    run(page, city="Springfield")
    offered = card.get_by_role("button", name="Springfield")
    offered.nth(1).wait_for()
    first, others = card.locator(".where").inner_text(), offered.all_inner_texts()
    offered.first.click()
    page.locator("[name=city][value^=geonames]").wait_for()
    expect(offered).to_contain_text([first.split(",")[0], *others[1:]])
    expect(page.locator(".told")).to_contain_text(others[0].split(" · ")[0])
    page.go_back()
    card.locator(".where", has_text=first).wait_for()
    expect(page.get_by_label("city")).to_have_value("Springfield")

    # The example of a tool that writes is posted too, though it only fills the form in.
    page.get_by_role("link", name="save_place").click()
    page.get_by_role("button", name="The cabin").click()
    expect(page.get_by_label("city")).to_have_value("Aviemore")
    run(page)
    page.get_by_role("link", name="find_place").click()
    run(page, query="Leeds")
    for _ in range(4):
        page.go_back()
        expect(page.get_by_role("button", name="Run")).to_be_visible()
    page.go_back()
    card.locator(".where", has_text=first).wait_for()


def test_lists_numbers_and_a_long_form_by_keyboard(page, open_tool):
    cities = ["Paris, Texas", "London", "Rome", "Brighton and Hove"]
    open_tool("compare_weather")
    page.get_by_label("cities", exact=True).focus()
    for city in cities:
        page.keyboard.type(city)
        page.keyboard.press("Tab")
    page.get_by_label("dew_point").check()
    run(page)
    assert sent(page) == {"cities": cities, "include": ["dew_point"]}
    expect(page.locator(".told tbody tr").first).to_contain_text("Paris, Texas")
    expect(page.get_by_label("cities 4")).to_have_value(cities[3])

    open_tool("get_exchange_rate")
    run(page, from_currency="USD", to_currency="EUR", amount="1,000")
    expect(page.locator("#reply .pill")).to_have_text("OK")
    assert sent(page)["amount"] == 1000
    run(page, amount="1,5")
    expect(page.locator("#reply")).to_contain_text("amount: Write decimals with a point")

    gap = """() => document.querySelector(".run").getBoundingClientRect().top
        - document.activeElement.getBoundingClientRect().bottom"""
    for tool, width in (("find_weather_window", 1280), ("vector-store-file-add", 390)):
        page.set_viewport_size({"width": width, "height": 600})
        open_tool(tool)
        fields = page.locator("#arguments :is(input, select, textarea)")
        fields.first.focus()
        for field in fields.all():
            expect(field).to_be_focused()
            assert page.evaluate(gap) >= 0, field.get_attribute("name")
            page.keyboard.press("Tab")


def test_a_document_of_3_mb_is_added_and_one_past_the_limit_is_refused(page, open_tool):
    open_tool("vector-store-create")
    run(page, name="Notes")
    store = re.search(r"vs_\w+", page.locator(".told").inner_text())[0]
    for megabytes, told in ((3, "be searched"), (6, "it has 6,000,000 bytes"), (17, "too large")):
        open_tool("vector-store-file-add")
        # The text is hidden, because laying it out would take the browser most of the test's time.
        page.get_by_label("text", exact=True).evaluate(
            "(area, [line, count]) => { area.hidden = true; area.value = line.repeat(count) }",
            ["Notes from a café.\n", megabytes * 50_000],  # The line has 20 bytes.
        )
        run(page, vector_store_id=store, filename="notes.txt")
        expect(page.locator("#reply .pill")).to_have_text("OK" if megabytes == 3 else "Error")
        assert told in page.locator("#reply").text_content()
        assert len(page.locator("#reply").text_content()) < 10_000
        expect(page.get_by_label("text", exact=True)).to_be_empty()


def test_a_document_is_not_kept_in_the_browsers_history(page, open_tool):
    open_tool("vector-store-file-add")
    run(page, vector_store_id="vs_1", filename="pay.txt", text="Ada earns 90,000.")
    assert sent(page)["text"] == "Ada earns 90,000."
    assert "Ada earns" not in page.evaluate("JSON.stringify(history.state)")
    page.get_by_role("link", name="find_place").click()
    page.go_back()
    expect(page.get_by_role("heading", name="Add")).to_be_visible()
