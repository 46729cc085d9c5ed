"""Adds preferences and named places."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("keys", "0006_owners"),
        ("weather", "0006_drop_reports"),
    ]

    operations = [
        migrations.CreateModel(
            name="Preferences",
            fields=[
                (
                    "owner",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="keys.owner",
                    ),
                ),
                ("home", models.JSONField(null=True)),
                ("home_elevation_m", models.IntegerField(null=True)),
                ("units", models.TextField(blank=True)),
                ("wind_unit", models.TextField(blank=True)),
                ("country", models.TextField(blank=True)),
                ("language", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "preferences",
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="NamedPlace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("folded_name", models.TextField()),
                ("group", models.TextField(blank=True)),
                ("place", models.JSONField()),
                ("elevation_m", models.IntegerField(blank=True, null=True)),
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
                "constraints": [
                    models.UniqueConstraint(
                        fields=("owner", "folded_name"), name="one_name_an_owner"
                    )
                ],
            },
        ),
    ]
