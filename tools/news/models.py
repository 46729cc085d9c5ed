from django.db import models
from django.utils import timezone

from weathermcp.family.simulation import DemoFlagged


class NewsFeed(DemoFlagged):
    name = models.CharField(max_length=60, help_text="Callers see it beside each article.")
    url = models.URLField("address", max_length=500, help_text="Of the RSS or Atom feed itself.")
    topic = models.CharField(
        max_length=40, blank=True, help_text="Such as business. Callers can ask for one topic."
    )
    checked_at = models.DateTimeField(null=True, editable=False)
    read_at = models.DateTimeField(null=True, editable=False)  # The last check that worked.
    failure = models.CharField(max_length=200, blank=True, editable=False)
    # The headers that make the next request a conditional one.
    conditions = models.JSONField(default=dict, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["url", "simulated"], name="one_news_feed")]

    def __str__(self) -> str:
        return self.name


class Article(models.Model):
    feed = models.ForeignKey(NewsFeed, models.CASCADE, related_name="articles")
    title = models.TextField()
    link = models.TextField(blank=True)
    published = models.DateTimeField(null=True)
    first_seen = models.DateTimeField(default=timezone.now)  # Orders an article with no date.
    summary = models.TextField(blank=True)
    # The title and summary as a search compares them, which is the same on every database.
    words = models.TextField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.title
