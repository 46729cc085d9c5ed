"""Ways into the console: Django's test client, and a page in Chromium."""

import re
from collections import defaultdict
from html.parser import HTMLParser

from django.contrib.auth.models import User
from django.test import Client

PASSWORD = "correct horse battery"


def logged_in(user):
    browser = Client(SERVER_NAME="localhost")
    browser.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return browser


def user_page(username, verb="change"):
    return f"/admin/auth/user/{User.objects.get(username=username).pk}/{verb}/"


def log_in(page, server, username, password=PASSWORD):
    page.goto(f"{server.url}/admin/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()


def open_tab(page, name):
    """Click the tab with this label. If it is not in sight, look for it in each group in turn."""
    page.locator(".tabs").wait_for()
    page.wait_for_load_state()
    tab = page.locator(".tabs, .subtabs").get_by_role("link", name=name, exact=True)
    for group in page.locator(".tabs a").all():
        if tab.count():
            break
        group.click()
        page.wait_for_load_state()
    tab.last.click()
    page.wait_for_load_state()


def tabs_of(browser):
    """The label and URL of every tab that this user is shown, by the label of its group."""
    return {
        group["label"]: {
            tab["label"]: tab["url"]
            for tab in browser.get(group["url"]).context["subtabs"] or [group]
        }
        for group in browser.get("/admin/").context["tabs"]
    }


def listed(browser, url):
    """How many rows a list says that it has."""
    page = browser.get(url)
    assert page.status_code == 200, url
    return (
        page.context["extent"].listed
        if "extent" in page.context
        else page.context["cl"].result_count
    )


class _Inputs(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.open = defaultdict(list), None

    def handle_starttag(self, tag, attributes):
        said = dict(attributes)
        if tag in ("select", "textarea"):
            self.open = (tag, said["name"])
        elif tag == "option" and "selected" in said:
            self.values[self.open[1]].append(said["value"])
        elif tag == "input" and "name" in said and said.get("type") != "submit":
            if said.get("type") not in ("checkbox", "radio"):
                self.values[said["name"]].append(said.get("value", ""))
            elif "checked" in said:
                self.values[said["name"]].append(said.get("value", "on"))

    def handle_data(self, text):
        if self.open and self.open[0] == "textarea":
            self.values[self.open[1]].append(text.removeprefix("\n"))

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


_SECTION = re.compile(
    r'<form [^>]*class="card section"[^>]*>\s*<h2>(.*?)</h2>.*?</form>', re.DOTALL
)


def inputs_of(page, section=None):
    """The inputs of the section with this title, or else all that are in no section."""
    sections = {found[1]: found[0] for found in _SECTION.finditer(page.text)}
    inputs = _Inputs()
    inputs.feed(sections[section] if section else _SECTION.sub("", page.text))
    return inputs.values


def opened(browser, url, section=None):
    """A form in a tab. Call it with the edits to send it, as often as a user might."""
    inputs = inputs_of(browser.get(url), section)
    return lambda **edits: browser.post(url, inputs | edits, follow=True)
