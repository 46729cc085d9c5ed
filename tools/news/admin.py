"""The News feeds tab."""

from typing import Any
from urllib.parse import urldefrag, urlsplit

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, QuerySet, URLField
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from tools.news import feeds
from tools.news.models import Article, NewsFeed, search_articles
from weathermcp.family.console import AuditedAdmin, Tab, TabAdmin, ago, pill
from weathermcp.family.upstream import run_all

MAX_READ_NOW = 2 * feeds.AT_ONCE
STORIES_SHOWN = 50


class NewsFeedForm(forms.ModelForm[NewsFeed]):
    class Meta:
        model = NewsFeed
        fields = ["name", "url", "topic"]

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if self._others().filter(name__iexact=name).exists():
            raise forms.ValidationError("Another feed has this name.")
        return name

    def clean_url(self) -> str:
        url: str = urldefrag(self.cleaned_data["url"]).url
        if urlsplit(url).scheme not in ("http", "https"):
            raise forms.ValidationError("The address must start with http:// or https://.")
        if same := self._others().filter(url=url).first():
            raise forms.ValidationError(f"This feed is listed already, as {same}.")
        return url

    def clean_topic(self) -> str:
        return " ".join(self.cleaned_data["topic"].lower().split())

    def _others(self) -> QuerySet[NewsFeed]:
        return NewsFeed.objects.in_this_mode().exclude(pk=self.instance.pk)


@admin.register(NewsFeed)
class NewsFeedAdmin(TabAdmin[NewsFeed], AuditedAdmin[NewsFeed]):
    tab = Tab(75, "News feeds", under="Tools")
    is_for_operators = True
    when_empty = "No feeds are listed yet. get_news searches the RSS and Atom feeds added here."
    form = NewsFeedForm
    change_form_template = "news/feed.html"
    formfield_overrides = {URLField: {"assume_scheme": "https"}}
    list_display = ["name", "topic", "host", "state", "article_count", "last_read"]
    actions = ["read_now"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[NewsFeed]:
        return super().get_queryset(request).annotate(count=Count("articles")).order_by("name")

    def get_fields(self, request: HttpRequest, obj: NewsFeed | None = None) -> list[Any]:
        if obj is None:
            return ["name", "url", "topic"]
        address = "url" if self.has_change_permission(request, obj) else "host"
        return ["name", address, "topic", "state", "last_read"]

    def get_readonly_fields(self, request: HttpRequest, obj: NewsFeed | None = None) -> list[str]:
        return ["host", "state", "last_read"]

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        feed = self.get_object(request, object_id)
        stories = search_articles([feed], "")[:STORIES_SHOWN] if feed and feed.is_fetched else []
        return super().change_view(request, object_id, form_url, {"stories": stories})

    def save_model(self, request: HttpRequest, feed: NewsFeed, form: Any, change: bool) -> None:
        if "url" not in form.changed_data:
            feed.save(update_fields=["name", "topic"])  # The worker may be writing the rest.
            return
        feed.read_at, feed.failure, feed.conditions = None, "", {}
        feed.save()
        Article.objects.filter(feed=feed).delete()
        # Download only after the commit, so that no transaction waits for it.
        transaction.on_commit(lambda: self.read_now(request, NewsFeed.objects.filter(pk=feed.pk)))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Leave articles off the confirmation page. They are copies, and need no permission."""
        return [str(feed) for feed in objs], {"news feeds": len(objs)}, set(), []

    @admin.action(description="Read now", permissions=["change"])
    def read_now(self, request: HttpRequest, chosen: QuerySet[NewsFeed]) -> None:
        if chosen.count() > MAX_READ_NOW:
            messages.error(request, f"Choose {MAX_READ_NOW} feeds at most.")
            return
        run_all(feeds.refresh, [feed for feed in chosen if feed.is_fetched])
        for feed in chosen.all():
            if not feed.is_fetched:
                messages.warning(request, f"The demo does not fetch {feed}, or any real feed.")
            elif feed.failure:
                messages.warning(request, f"{feed} cannot be read: {feed.failure}.")
            else:
                messages.success(request, f"{feed} was read. Articles: {feed.articles.count()}.")

    def host(self, feed: NewsFeed) -> str:
        return urlsplit(feed.url).hostname or ""

    def state(self, feed: NewsFeed) -> str:
        if not feed.is_fetched:
            return format_html("{} The demo does not fetch it.", pill("quiet", "Not read"))
        if feed.failure:
            return format_html("{} {}", pill("bad", "Failing"), feed.failure)
        return pill("good", "Working") if feed.read_at else pill("quiet", "Not read yet")

    @admin.display(description="articles", ordering="count")
    def article_count(self, feed: Any) -> int:
        return int(feed.count) if feed.is_fetched else 0

    @admin.display(ordering="read_at")
    def last_read(self, feed: NewsFeed) -> str:
        return ago(feed.read_at if feed.is_fetched else None)
