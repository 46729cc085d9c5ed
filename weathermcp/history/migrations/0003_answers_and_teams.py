from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("history", "0002_topics")]

    operations = [
        migrations.AddField(model_name="record", name="answer", field=models.TextField(null=True)),
        migrations.AddField(
            model_name="record", name="data_age_seconds", field=models.IntegerField(null=True)
        ),
        migrations.AddField(
            model_name="record",
            name="detail",
            field=models.TextField(
                choices=[
                    ("full", "Full"),
                    ("coarse", "Coarse"),
                    ("none", "None"),
                    ("erased", "Erased"),
                ],
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="record", name="is_metered", field=models.BooleanField(null=True)
        ),
        migrations.AddField(
            model_name="record", name="provider", field=models.TextField(null=True)
        ),
        migrations.AddField(
            model_name="record", name="quota_used", field=models.FloatField(null=True)
        ),
        migrations.AddField(model_name="record", name="rivals", field=models.TextField(null=True)),
        migrations.AddField(model_name="record", name="team", field=models.TextField(null=True)),
        migrations.AddField(
            model_name="record", name="topic_id", field=models.BigIntegerField(null=True)
        ),
        migrations.AddField(
            model_name="record", name="used_a_fallback", field=models.BooleanField(null=True)
        ),
        migrations.AddField(
            model_name="tally", name="only_counted", field=models.BigIntegerField(null=True)
        ),
        migrations.AddField(
            model_name="tally", name="quota_used", field=models.FloatField(db_default=0)
        ),
        migrations.AddIndex(
            model_name="record", index=models.Index(fields=["team", "time"], name="record_by_team")
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["topic_id", "time"], name="record_by_topic_id"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("unanswered", True)), fields=["time"], name="record_unanswered"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("used_a_fallback", True)),
                fields=["time"],
                name="record_from_a_fallback",
            ),
        ),
        migrations.RemoveIndex(model_name="record", name="record_by_place"),
    ]
