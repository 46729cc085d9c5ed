import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import weathermcp.notifications.models
import weathermcp.storage.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("keys", "0007_tool_lists"),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("service", models.TextField()),
                ("address", models.TextField()),
                ("tried_at", models.DateTimeField(null=True)),
                ("failure", models.TextField(blank=True)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="keys.owner",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Notice",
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
                ("event", models.TextField()),
                ("time", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("subject", models.TextField()),
                ("title", models.TextField()),
                ("text", models.TextField()),
                ("fields", models.JSONField()),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="keys.owner",
                    ),
                ),
            ],
            options={
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                (
                    "simulated",
                    models.BooleanField(default=weathermcp.storage.models.is_demo, editable=False),
                ),
                ("id", models.TextField(primary_key=True, serialize=False)),
                ("event", models.TextField()),
                ("url", models.TextField()),
                ("secret", models.TextField()),
                ("expires_at", models.DateTimeField()),
                (
                    "key",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="keys.apikey",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="keys.owner",
                    ),
                ),
            ],
            options={
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "message_id",
                    models.TextField(default=weathermcp.notifications.models.new_message_id),
                ),
                (
                    "state",
                    models.TextField(
                        choices=[("waiting", "Waiting"), ("sent", "Sent"), ("failed", "Failed")],
                        default="waiting",
                    ),
                ),
                ("tries", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("failure", models.TextField(blank=True)),
                (
                    "channel",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="weathermcp_notifications.channel",
                    ),
                ),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="weathermcp_notifications.notice",
                    ),
                ),
                (
                    "subscription",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="weathermcp_notifications.subscription",
                    ),
                ),
            ],
            options={
                "default_permissions": [],
            },
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(fields=["owner", "id"], name="notice_by_owner"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("state", "waiting")), fields=["id"], name="delivery_waiting"
            ),
        ),
    ]
