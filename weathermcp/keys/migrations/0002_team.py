from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("keys", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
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
