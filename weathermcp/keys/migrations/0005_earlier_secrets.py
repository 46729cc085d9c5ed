from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def move_previous_secrets(apps: Any, schema_editor: Any) -> None:
    earlier_secret = apps.get_model("keys", "EarlierSecret")
    rotated = apps.get_model("keys", "ApiKey").objects.exclude(previous_valid_until=None)
    earlier_secret.objects.bulk_create(
        earlier_secret(key=key, digest=key.previous_digest, valid_until=key.previous_valid_until)
        for key in rotated.order_by("pk")
    )


class Migration(migrations.Migration):
    dependencies = [("keys", "0004_allowances")]

    operations = [
        migrations.CreateModel(
            name="EarlierSecret",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hint", models.CharField(max_length=12)),
                ("digest", models.CharField(db_index=True, max_length=64)),
                ("valid_until", models.DateTimeField()),
                (
                    "key",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="earlier_secrets",
                        to="keys.apikey",
                    ),
                ),
            ],
            options={"default_permissions": ()},
        ),
        migrations.RunPython(move_previous_secrets),
        migrations.RemoveField(model_name="apikey", name="previous_digest"),
        migrations.RemoveField(model_name="apikey", name="previous_valid_until"),
    ]
