from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_stored_access")]

    operations = [
        migrations.AddField(
            model_name="restriction",
            name="tools",
            field=models.JSONField(default=list, help_text="Its tool list. Empty: none is set."),
        ),
    ]
