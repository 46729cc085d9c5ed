from itertools import islice
from typing import Any

from django.db import migrations

BATCH = 100


def copy_reports(apps: Any, schema_editor: Any) -> None:
    """They keep their form, which the codec reads. The originals stay for nodes of version 1.0."""
    stored_data = apps.get_model("weathermcp_datasets", "StoredData")
    reports = apps.get_model("weather", "Report").objects.select_related("place").iterator(BATCH)
    copies = (
        stored_data(
            simulated=report.place.simulated,
            dataset=report.kind,
            subject=report.place.identifier,
            variant=report.variant,
            label=_label(report.place),
            provider=report.provider,
            fetched_at=report.fetched_at,
            data=report.data.encode(),
        )
        for report in reports
    )
    while batch := list(islice(copies, BATCH)):
        stored_data.objects.bulk_create(batch, ignore_conflicts=True)


def _label(place: Any) -> str:
    return ", ".join(dict.fromkeys(filter(None, (place.name, place.region, place.country))))


class Migration(migrations.Migration):
    dependencies = [("weather", "0001_initial"), ("weathermcp_datasets", "0001_initial")]

    operations = [migrations.RunPython(copy_reports, migrations.RunPython.noop)]
