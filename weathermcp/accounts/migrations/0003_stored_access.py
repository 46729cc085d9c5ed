"""Brings stored connections under the rules for restrictions and for company sign-in."""

from typing import Any

from django.db import migrations
from django.utils import timezone


def keep_restrictions(apps: Any, schema_editor: Any) -> None:
    """Store a Restriction for each connection that an admin has narrowed or given an expiry.

    Only an admin can set an expiry. The audit trail shows whether an admin last set the scopes.
    """
    trail = apps.get_model("auditlog", "LogEntry").objects.filter(
        content_type__app_label="keys", content_type__model="apikey", changes__has_key="scopes"
    )
    last_set_by = dict(trail.order_by("pk").values_list("object_id", "additional_data__action"))
    connections = apps.get_model("accounts", "Connection").objects.select_related("key")
    for connection in connections.filter(key__revoked_at=None).exclude(key__person=None):
        key = connection.key
        is_narrowed = last_set_by.get(key.pk) == "update"
        if is_narrowed or key.expires_at:
            apps.get_model("accounts", "Restriction").objects.update_or_create(
                person_id=key.person_id,
                client_id=connection.client_id,
                defaults={
                    "client_name": connection.client_name,
                    "scopes": key.scopes if is_narrowed else None,
                    "expires_at": key.expires_at,
                },
            )


def start_the_company_clock(apps: Any, schema_editor: Any) -> None:
    """Count the 30 days from now, or the upgrade would stop most company users' connections."""
    apps.get_model("socialaccount", "SocialAccount").objects.update(last_login=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_restrictions"),
        ("auditlog", "0017_add_actor_email"),
        ("socialaccount", "0006_alter_socialaccount_extra_data"),
    ]
    operations = [
        migrations.RunPython(keep_restrictions, migrations.RunPython.noop),
        migrations.RunPython(start_the_company_clock, migrations.RunPython.noop),
    ]
