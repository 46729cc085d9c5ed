from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("history", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Topic",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("places", models.TextField()),
                ("words", models.TextField()),
            ],
            options={
                "default_permissions": [],
            },
        ),
        migrations.AlterField(
            model_name="tally",
            name="dimension",
            field=models.TextField(
                choices=[
                    ("outcome", "Outcome"),
                    ("key", "Key"),
                    ("team", "Team"),
                    ("tool", "Tool"),
                    ("cache", "Cache"),
                    ("fallback", "Fallback"),
                    ("place", "Place"),
                    ("places", "Places"),
                    ("latency", "Latency"),
                    ("availability", "Availability"),
                ]
            ),
        ),
    ]
