"""The `doctor` command: checks each part of the installation, and says how to fix what fails."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import kombu
from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone
from django.utils.text import capfirst

from weathermcp.accounts import first_start
from weathermcp.celery import app
from weathermcp.console import display, go_live
from weathermcp.core import data_folder
from weathermcp.health import checks, monitor
from weathermcp.health.models import Status
from weathermcp.history import spool
from weathermcp.simulation import start_demo
from weathermcp.storage import availability, schema
from weathermcp.storage.models import is_demo
from weathermcp.upstream import network, transport
from weathermcp.upstream.errors import UpstreamError
from weathermcp.upstream.services import SERVICES

SIGN_IN_SECONDS = 5.0


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "todo", "FAIL"]
    subject: str
    detail: str = ""


class Command(BaseCommand):
    help = "Check each part of the installation, and whether it is fit to go live."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--demo", action="store_true", help="Simulate every upstream.")

    def handle(self, *args: Any, demo: bool, **_: Any) -> None:
        styles = {"ok": self.style.SUCCESS, "FAIL": self.style.ERROR}
        if demo:
            self.stdout.write("The upstreams are simulated.")
            start_demo()
        verdicts: Counter[str] = Counter()
        for verdict, subject, detail in findings():
            verdicts[verdict] += 1
            line = f"{styles.get(verdict, self.style.WARNING)(verdict.ljust(4))}  {subject}"
            self.stdout.write(f"{line}: {detail}" if detail else line)
        if verdicts["FAIL"]:
            raise CommandError(f"Not fit to go live: {verdicts['FAIL']} of the checks failed.")
        if verdicts["todo"]:
            self.stdout.write(f"\nIt works, but is not fit to go live: {verdicts['todo']} to do.")
        elif verdicts["warn"]:
            self.stdout.write("\nIt is fit to go live, once you have seen to the warnings.")
        else:
            self.stdout.write("\nIt is fit to go live.")


def findings() -> Iterator[Finding]:
    yield Finding("ok", "Settings", f"data folder {settings.WEATHERMCP_HOME}")
    yield from _proxies()
    yield _certificates()
    if settings.OIDC_ISSUER and not is_demo():
        yield _company_sign_in()
    yield _broker()
    yield _spool()
    try:
        schema.prepare()
    except (db.Error, ImproperlyConfigured) as error:
        problem = availability.explain(error) if isinstance(error, db.Error) else str(error)
        yield Finding("FAIL", "Database", problem)
        yield Finding("warn", "Upstreams", "Not checked: their budget is kept in the database.")
        return
    if (database := checks.database()).is_failing:
        yield Finding("FAIL", "Database", f"{capfirst(database.detail)}, so it takes no records.")
        return
    if problem := schema.encoding_problem():
        advice = f"Back up, and restore into one made with `{schema.HOW_TO_CREATE}`."
        yield Finding("FAIL", "Database", f"{problem} {advice}")
    else:
        yield Finding("ok", "Database", f"{db.connection.display_name}, up to date")
    if problem := first_start.check_secret_key():
        yield Finding("FAIL", "Secret key", problem)

    background = checks.background()
    if background.is_failing or not background.seen_at:
        advice = f"{background.detail.capitalize()}. `weathermcp serve` runs the worker and beat."
        yield Finding("warn", background.title, advice)
    else:
        # The worker may have stopped since, or the report may have come with a restored backup.
        age = display.duration((timezone.now() - background.seen_at).total_seconds())
        yield Finding("ok", background.title, f"a worker last reported {age} ago")

    # A family checks its own settings at this, and makes the files that its simulator may need.
    data_folder.server_starting.send(None, data_folder=settings.WEATHERMCP_HOME)
    watched = [SERVICES[result.name] for result in checks.upstreams()]
    for service, failure in monitor.probe_all(watched).items():
        if not failure:
            yield Finding("ok", service.title)
        elif checks.status_after(failure) == Status.OFF:
            yield Finding("warn", service.title, f"{capfirst(failure)}.")
        else:
            advice = _advice(failure, f"{service.url_setting} and any API key")
            yield Finding("FAIL", service.title, f"{capfirst(failure)}. {advice}")
    for result in checks.of_families():
        yield Finding("warn" if result.is_failing else "ok", result.title, result.detail)
    for title, (is_done, text) in go_live.results().items():
        yield Finding("ok" if is_done else "todo", title, text)


def _advice(failure: str, suspects: str) -> str:
    if network.trust_store() in failure:
        return "Add your company's CA to the system's store, or name a PEM file in SSL_CERT_FILE."
    if "the proxy in" in failure:
        return "Correct that setting, or exempt the host in NO_PROXY."
    return f"Check the network, {suspects}."


def _proxies() -> Iterator[Finding]:
    """Check how each proxy is written. The upstreams' checks show whether it works."""
    for kind in ("https", "http", "all"):
        try:
            if proxy := network.read_proxy(kind):
                yield Finding("ok", "Proxy", f"{proxy.address}, from {proxy.setting}")
        except UpstreamError as error:
            yield Finding("FAIL", "Proxy", f"{capfirst(str(error))}.")
    for position in network.unreadable_exemptions():
        advice = "Write a domain, an address or a network, such as example.org or 10.0.0.0/8."
        yield Finding("warn", "Proxy", f"Entry {position} of NO_PROXY is ignored. {advice}")


def _certificates() -> Finding:
    try:
        network.tls_context()
    except UpstreamError as error:
        advice = "Correct it, or unset it to use the system's store."
        return Finding("FAIL", "Certificates", f"{error}. {advice}")
    return Finding("ok", "Certificates", f"from {network.trust_store()}")


def _company_sign_in() -> Finding:
    request = transport.Request("/.well-known/openid-configuration")
    try:
        status = transport.send(settings.OIDC_ISSUER, request, SIGN_IN_SECONDS).status
        failure = f"it answered with status {status}" if status >= 400 else ""
    except UpstreamError as error:
        failure = str(error)
    if failure:
        advice = _advice(failure, "the service itself and OIDC_ISSUER")
        return Finding("FAIL", "Company sign-in", f"{capfirst(failure)}. {advice}")
    return Finding("ok", "Company sign-in")


def _spool() -> Finding:
    backlog = spool.backlog()
    result = checks.of_spool(backlog)
    if backlog.problem:
        return Finding("FAIL", result.title, f"{capfirst(result.detail)}. Check {spool.path()}.")
    if backlog.records:
        advice = f"{result.detail}. `weathermcp serve` moves them to the database."
        return Finding("warn", result.title, advice)
    return Finding("ok", result.title, result.detail)


def _broker() -> Finding:
    with app.connection_for_write() as broker:
        try:
            broker.ensure_connection(max_retries=0, timeout=3)
        except kombu.exceptions.OperationalError:
            advice = "Redis cannot be reached. Start it, or correct or unset CELERY_BROKER_URL."
            return Finding("FAIL", "Broker", advice)
        return Finding("ok", "Broker", broker.transport.driver_name)
