"""Forbids null in the columns that the last migration filled, and renames Tally, not its table."""

from typing import Any

from django.db import migrations, models


class AlterFieldInTheNextRebuild(migrations.AlterField):
    """On SQLite, leave the change to a plain AlterField that follows.

    SQLite alters a column by copying the whole table into one made from the model. So one copy
    can make all the changes.
    """

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        if schema_editor.connection.vendor != "sqlite":
            super().database_forwards(app_label, schema_editor, *states)

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        super().database_forwards(app_label, schema_editor, *states)


class Migration(migrations.Migration):
    dependencies = [("history", "0005_complete_old_records")]

    operations = [
        AlterFieldInTheNextRebuild("record", "answer", models.TextField()),
        AlterFieldInTheNextRebuild("record", "provider", models.TextField()),
        AlterFieldInTheNextRebuild("record", "rivals", models.TextField()),
        AlterFieldInTheNextRebuild("record", "used_a_fallback", models.BooleanField()),
        AlterFieldInTheNextRebuild("record", "is_metered", models.BooleanField()),
        AlterFieldInTheNextRebuild("record", "topic_id", models.BigIntegerField()),
        migrations.AlterField(
            "record",
            "detail",
            models.TextField(
                choices=[
                    ("full", "Full"),
                    ("coarse", "Coarse"),
                    ("none", "None"),
                    ("erased", "Erased"),
                    ("request_only", "Request Only"),
                ]
            ),
        ),
        migrations.AlterField(
            "tally",
            "dimension",
            models.TextField(
                choices=[
                    ("outcome", "Outcome"),
                    ("key", "Key"),
                    ("team", "Team"),
                    ("tool", "Tool"),
                    ("cache", "Cache"),
                    ("fallback", "Fallback"),
                    ("place", "Place"),
                    ("latency", "Latency"),
                    ("availability", "Availability"),
                ]
            ),
        ),
        migrations.AlterModelTable("tally", "history_tally"),
        migrations.RenameModel("Tally", "UsageRollup"),
    ]
