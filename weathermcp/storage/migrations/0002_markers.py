"""Moves what is not a counter out of `Counter`.

Only a worker's heartbeat is worth keeping. The other rows are made again when they are needed:
the memory tiers' revisions, the marks that `migrate` and the gazetteer's load had ended, the count
of write probes, and when each feed of warnings was last wanted.
"""

from typing import Any

from django.db import migrations, models


def move_markers(apps: Any, schema_editor: Any) -> None:
    counters, markers = (apps.get_model("storage", name).objects for name in ("Counter", "Marker"))
    heartbeats = counters.filter(name__in=["heartbeat", "demo:heartbeat"])
    for beat in heartbeats:
        markers.create(name=beat.name, version=1, touched_at=beat.starts)
    heartbeats.delete()
    counters.filter(name__endswith=":ever").delete()
    for prefix in ("feed:", "demo:feed:"):
        counters.filter(name__startswith=prefix).delete()


class Migration(migrations.Migration):
    dependencies = [("storage", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Marker",
            fields=[
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("version", models.BigIntegerField(help_text="Goes up by one at each touch")),
                ("touched_at", models.FloatField(help_text="Unix time")),
            ],
        ),
        migrations.RunPython(move_markers, migrations.RunPython.noop),
    ]
