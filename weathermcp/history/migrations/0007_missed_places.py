from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("history", "0006_required_columns"),
    ]

    operations = [
        migrations.AlterField(
            model_name="usagerollup",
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
                    ("missed", "Missed"),
                    ("latency", "Latency"),
                    ("availability", "Availability"),
                    ("over_budget", "Over Budget"),
                ]
            ),
        ),
    ]
