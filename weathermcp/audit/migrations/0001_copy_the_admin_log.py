"""Django's own log loses a user's entries with the user, so they are copied to the trail."""

import json
from typing import Any

from django.db import migrations

from weathermcp.core.redaction import redact

VERBS = {1: "create", 2: "update", 3: "delete"}
OUR_MESSAGES = {"Rotated.": "rotate", "Revoked.": "revoke"}


def changed_fields(message: str) -> list[str]:
    parts = json.loads(message) if message.startswith("[") else []
    return [field for part in parts for field in part.get("changed", {}).get("fields", [])]


def copy(apps: Any, schema_editor: Any) -> None:
    trail = apps.get_model("auditlog", "LogEntry")
    logged = apps.get_model("admin", "LogEntry").objects.exclude(content_type=None)
    trail.objects.bulk_create(
        trail(
            timestamp=entry.action_time,
            content_type_id=entry.content_type_id,
            object_pk=entry.object_id or "",
            object_id=int(entry.object_id) if (entry.object_id or "").isdecimal() else None,
            object_repr=redact(entry.object_repr),
            action=entry.action_flag - 1,
            # It kept the fields' labels, and no values.
            changes={field.lower(): [None, None] for field in changed_fields(entry.change_message)},
            additional_data={
                "actor": entry.user.username,
                "via": "console",
                "action": OUR_MESSAGES.get(entry.change_message, VERBS[entry.action_flag]),
            },
        )
        for entry in logged.select_related("user").order_by("action_time")
    )


class Migration(migrations.Migration):
    dependencies = [
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("auditlog", "0017_add_actor_email"),
    ]
    operations = [migrations.RunPython(copy, migrations.RunPython.noop)]
