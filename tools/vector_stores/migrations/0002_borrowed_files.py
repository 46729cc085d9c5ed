from django.db import migrations, models

import weathermcp.storage.models


class Migration(migrations.Migration):
    dependencies = [
        ("vector_stores", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BorrowedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "simulated",
                    models.BooleanField(default=weathermcp.storage.models.is_demo, editable=False),
                ),
                ("store_id", models.CharField(max_length=128)),
                ("file_id", models.CharField(max_length=128)),
            ],
            options={
                "default_permissions": [],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("store_id", "file_id", "simulated"), name="one_borrowed_file"
                    )
                ],
            },
        ),
    ]
