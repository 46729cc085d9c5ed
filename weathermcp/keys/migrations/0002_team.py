from django.db import migrations, models

from weathermcp.storage.operations import AddColumn


class Migration(migrations.Migration):
    atomic = False
    dependencies = [
        ("keys", "0001_initial"),
    ]

    operations = [
        AddColumn(
            model_name="apikey",
            name="team",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="Usage is summed by team.",
                max_length=100,
            ),
        ),
    ]
