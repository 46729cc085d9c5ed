from django.db import migrations, models

import weathermcp.storage.models


class Migration(migrations.Migration):
    dependencies = [
        ("health", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="incident",
            name="end_is_announced",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.AddField(
            model_name="incident",
            name="start_is_announced",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.CreateModel(
            name="SentNotice",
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
                ("occasion", models.CharField(max_length=200)),
                ("sent_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": [],
                "constraints": [
                    models.UniqueConstraint(fields=("simulated", "occasion"), name="one_notice")
                ],
            },
        ),
    ]
