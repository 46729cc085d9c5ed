import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models


def date_the_articles(apps: Apps, schema_editor: object) -> None:
    """Also forget each feed's ETag, or an unchanged feed would keep its misread dates and titles."""
    feeds = apps.get_model("weathermcp_news", "NewsFeed").objects
    for feed in feeds.exclude(read_at=None):
        feed.articles.update(first_seen=feed.read_at)
    feeds.update(conditions={})


class Migration(migrations.Migration):
    dependencies = [("weathermcp_news", "0001_initial")]

    operations = [
        migrations.AlterField(
            model_name="newsfeed",
            name="name",
            field=models.CharField(help_text="Callers see it beside each article.", max_length=60),
        ),
        migrations.AddField(
            model_name="article",
            name="first_seen",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.RunPython(date_the_articles, migrations.RunPython.noop),
    ]
