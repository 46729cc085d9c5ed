from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("health", "0002_announcements_and_notices"),
    ]

    operations = [
        migrations.AddField(
            model_name="incident",
            name="is_counted",
            field=models.BooleanField(db_default=True, default=True),
        ),
    ]
