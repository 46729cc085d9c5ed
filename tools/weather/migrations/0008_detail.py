"""Adds the preference `detail`, and sets it to `full` for the API keys that are already stored.

Their programs may read all 24 hourly rows of get_weather, which now gives 6 by default.
"""

from typing import Any

from django.db import migrations, models


def keep_full_detail(apps: Any, schema_editor: Any) -> None:
    owners = apps.get_model("keys", "Owner")
    preferences = apps.get_model("weather", "Preferences")
    # A connection is no API key. It has a person, or no secret once that person is deleted.
    keys = apps.get_model("keys", "ApiKey").objects.filter(person=None)
    key_ids = list(keys.exclude(hint="", from_environment=False).values_list("pk", flat=True))
    owners.objects.bulk_create(
        [owners(id=f"key:{pk}", key_id=pk) for pk in key_ids],
        batch_size=1000,
        ignore_conflicts=True,
    )
    preferences.objects.bulk_create(
        [preferences(owner_id=f"key:{pk}", detail="full") for pk in key_ids],
        batch_size=1000,
        update_conflicts=True,
        update_fields=["detail"],
        unique_fields=["owner"],
    )


class Migration(migrations.Migration):
    dependencies = [("weather", "0007_profiles")]

    operations = [
        migrations.AddField("preferences", "detail", models.TextField(blank=True)),
        migrations.RunPython(keep_full_detail, migrations.RunPython.noop),
    ]
