"""The migration of connections stored before restrictions and the company sign-in's limit."""

from datetime import timedelta

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from tests.harness.oauth import App, allow
from weathermcp.accounts.models import Restriction
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey

BOTH = ["finance", "weather"]
COMPANY = {"iss": ""}  # OIDC_ISSUER is empty in tests.


def migrate_back_and_forth():
    """Going back drops the new tables, and so leaves the rows as they used to be stored."""
    try:
        MigrationExecutor(connection).migrate([("accounts", "0001_initial")])
    finally:
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())


def test_an_admins_edits_are_kept_and_the_company_clock_starts(oauth, alice, admin, http, clock):
    allow(admin, "alice", scopes=BOTH)
    names = ("narrowed", "expiring", "her own choice", "consented since", "untouched")
    apps = {name: App(http, client_name=name).connect(alice, BOTH) for name in names}
    keys = {name: ApiKey.objects.get(name=f"alice via {name}") for name in names}
    now = timezone.now()
    issuing.update(keys["narrowed"], {"scopes": ["finance"]})
    issuing.update(keys["expiring"], {"expires_at": now + timedelta(days=90)})
    apps["her own choice"].connect(alice, ["finance"])
    issuing.update(keys["consented since"], {"scopes": ["finance"]})
    Restriction.objects.filter(client_name="consented since").delete()
    apps["consented since"].connect(alice, BOTH)
    SocialAccount.objects.create(
        user=User.objects.get(username="alice"), uid="1", extra_data=COMPANY
    )
    SocialAccount.objects.update(last_login=now - timedelta(days=400))

    migrate_back_and_forth()

    assert {
        each.client_name: (each.scopes, each.expires_at) for each in Restriction.objects.all()
    } == {
        "narrowed": (["finance"], None),
        "expiring": (None, now + timedelta(days=90)),
    }
    app = apps["untouched"]
    clock((now + timedelta(days=29)).isoformat())
    assert app.refresh().status_code == app.ping() == 200
    clock((now + timedelta(days=31)).isoformat())
    assert app.refresh().status_code == 400
