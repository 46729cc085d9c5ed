import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import weathermcp.protocol.scopes


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("keys", "0003_connections"),
    ]

    operations = [
        migrations.CreateModel(
            name="Allowance",
            fields=[
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "scopes",
                    models.JSONField(blank=True, default=weathermcp.protocol.scopes.default_scopes),
                ),
                (
                    "team",
                    models.CharField(
                        blank=True, help_text="Usage is summed by team.", max_length=100
                    ),
                ),
                (
                    "per_minute",
                    models.PositiveIntegerField(
                        default=120,
                        help_text="For all of them together. 0: no limit.",
                        verbose_name="calls a minute",
                    ),
                ),
                (
                    "per_day",
                    models.PositiveIntegerField(
                        default=10000,
                        help_text="For all of them together. 0: no limit.",
                        verbose_name="calls a day",
                    ),
                ),
            ],
        ),
    ]
