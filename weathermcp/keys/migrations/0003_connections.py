from django.conf import settings
from django.db import migrations, models

from weathermcp.storage.operations import AddColumn


class Migration(migrations.Migration):
    atomic = False
    dependencies = [
        ("keys", "0002_team"),
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        AddColumn(
            model_name="apikey",
            name="person",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                null=True,
                on_delete=models.SET_NULL,
                related_name="connections",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
    ]
