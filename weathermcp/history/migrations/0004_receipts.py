from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("history", "0003_answers_and_teams"),
    ]

    operations = [
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("request_id", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("time", models.DateTimeField()),
            ],
            options={
                "default_permissions": [],
            },
        ),
    ]
