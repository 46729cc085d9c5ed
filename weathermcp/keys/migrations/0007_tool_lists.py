from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("keys", "0006_owners")]

    operations = [
        migrations.AddField(
            model_name="apikey", name="tools", field=models.JSONField(blank=True, default=list)
        ),
    ]
