"""What the `doctor` command reports."""

import re
import time
from html import unescape
from ipaddress import ip_network

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from tests.harness.console import PASSWORD
from tests.harness.processes import manage
from tests.harness.programs import free_port
from tests.harness.sign_in import QUICK_HASHERS, new_browser, set_up_second_factor, sign_in
from weathermcp.console import go_live
from weathermcp.runtime.management.commands import doctor
from weathermcp.storage import markers


@pytest.fixture(autouse=True)
def no_first_start(settings):
    (settings.WEATHERMCP_HOME / "first-start.txt").unlink(missing_ok=True)  # Another test's.


@pytest.mark.drill
def test_doctor_says_what_to_mend(upstreams):
    assert manage("doctor", "--demo").returncode == 0
    upstreams["nws"].fault = "error"
    done = manage(
        "doctor", CELERY_BROKER_URL=f"redis://127.0.0.1:{free_port()}", MCP_API_KEY="short"
    )
    assert done.returncode == 1
    assert re.findall(r"^FAIL .*\b([A-Z_]+_URL)", done.stdout, re.MULTILINE) == [
        "CELERY_BROKER_URL",
        "NWS_URL",
    ]
    assert re.findall(r"^todo +[^:]+: ([A-Z_]+) ", done.stdout, re.MULTILINE) == [
        "OPERATOR_CONTACT",
        "PUBLIC_URL",
        "MCP_API_KEY",
    ]


@pytest.mark.once
def test_doctor_says_how_old_the_workers_report_is(time_machine):
    time_machine.move_to("2027-01-02T10:00:00Z", tick=False)
    markers.touch("heartbeat", at=time.time() - 40)
    finding = next(each for each in doctor.findings() if each.subject == "Background work")
    assert (finding.verdict, finding.detail) == ("ok", "a worker last reported 40 s ago")


@pytest.fixture
def fit(settings):
    """An installation with nothing left to do."""
    settings.OPEN_METEO_API_KEY, settings.OPERATOR_CONTACT = "made-up", "ops@example.org"
    settings.PUBLIC_URL = "https://weather.example.org"
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1")]
    markers.touch(go_live.BACKUP_MARKER)


def left_to_do():
    return {each.subject: each.detail for each in doctor.findings() if each.verdict == "todo"}


@pytest.mark.once
@pytest.mark.parametrize(
    ("name", "value", "subject", "advice"),
    [
        ("OPEN_METEO_API_KEY", "", "Terms of use", "non-commercial use only"),
        ("OPERATOR_CONTACT", "", "Contact", "Set it to an email address"),
        ("OPERATOR_CONTACT", "the ops team", "Contact", "has no address"),
        ("PUBLIC_URL", "", "Public address", "set PUBLIC_URL"),
        ("PUBLIC_URL", "https://localhost:8443", "Public address", "other machines"),
        ("PUBLIC_URL", "http://weather.example.org", "Public address", "in the clear"),
        ("TRUSTED_PROXIES", [], "Public address", "TRUSTED_PROXIES is not set"),
        ("TRUSTED_PROXIES", [ip_network("0.0.0.0/0")], "Public address", "every address"),
        ("MCP_API_KEY", "short", "Credentials", "could be guessed"),
    ],
)
def test_each_unfit_setting_is_named_alone(fit, settings, name, value, subject, advice):
    setattr(settings, name, value)
    left = left_to_do()
    assert list(left) == [subject]
    assert advice in left[subject]


@pytest.mark.parametrize(("hours", "said"), [(47, None), (73, "The last backup is 3 days old.")])
def test_a_backup_counts_for_two_days(fit, hours, said):
    markers.touch(go_live.BACKUP_MARKER, at=time.time() - 3600 * hours)
    left = left_to_do()
    assert (left["Backup"].partition(" Run")[0] if left else None) == said


@pytest.mark.once
def test_the_last_line_says_whether_it_is_fit(fit, settings, capsys):
    settings.OPEN_METEO_API_KEY = ""
    call_command("doctor")
    assert capsys.readouterr().out.endswith("not fit to go live: 1 to do.\n")
    settings.GO_LIVE_SKIP = {"terms"}
    call_command("doctor")
    assert "\nIt is fit to go live" in capsys.readouterr().out


@pytest.mark.once
def test_each_check_can_be_skipped_and_a_misspelt_one_is_refused():
    everything = manage("doctor", "--demo", GO_LIVE_SKIP=", ".join(go_live.CHECKS).upper())
    assert everything.stdout.count("skipped") == 6
    assert "GO_LIVE_SKIP may hold only" in manage("doctor", "--demo", GO_LIVE_SKIP="term").stderr


@pytest.mark.once
def test_the_dashboard_has_the_same_list_until_it_is_empty(fit, settings, operator):
    def shown(browser):
        page = browser.get("/admin/").text
        return dict(re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", unescape(page)))

    settings.PASSWORD_HASHERS, settings.OPERATOR_CONTACT = QUICK_HASHERS, ""
    User.objects.create_superuser("gone", password=PASSWORD, is_active=False)
    User.objects.create_superuser("by-company-sign-in")
    User.objects.create_superuser("ada", password=PASSWORD)
    sign_in(ada := new_browser(), "ada")
    assert shown(ada) == left_to_do()
    assert "console for ada. " in shown(ada)["Second factors"]
    assert list(shown(operator)) == ["Contact"]

    settings.OPERATOR_CONTACT = "ops@example.org"
    set_up_second_factor(ada)
    assert "Before you go live" not in ada.get("/admin/").text
    assert left_to_do() == {}
