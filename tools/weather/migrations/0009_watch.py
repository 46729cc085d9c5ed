import django.db.models.deletion
from django.db import migrations, models

import weathermcp.storage.models


class Migration(migrations.Migration):
    dependencies = [
        ("keys", "0007_tool_lists"),
        ("weather", "0008_detail"),
    ]

    operations = [
        migrations.CreateModel(
            name="Watch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "simulated",
                    models.BooleanField(default=weathermcp.storage.models.is_demo, editable=False),
                ),
                ("name", models.TextField()),
                ("folded_name", models.TextField()),
                ("terms", models.JSONField()),
                ("state", models.JSONField(default=list)),
                ("revision", models.BigIntegerField(default=0)),
                ("status", models.TextField(default="unknown")),
                ("seen", models.TextField(blank=True)),
                ("stopped", models.TextField(blank=True)),
                ("created_at", models.DateTimeField()),
                ("looked_at", models.DateTimeField()),
                ("checked_at", models.DateTimeField()),
                (
                    "key",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="keys.apikey",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="keys.owner",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "watches",
                "default_permissions": ["view", "delete"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("owner", "folded_name", "simulated"), name="one_watch"
                    )
                ],
            },
        ),
    ]
