"""The listed feeds, their articles, and the search of those by their words."""

import re
import unicodedata
from functools import reduce
from operator import and_, or_

from django.db import models
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from weathermcp.family.simulation import DemoFlagged

# The names and addresses of the demo's made-up feeds, by topic.
SAMPLES = {
    topic: (f"Sample {topic} news", f"https://news.example/{topic}.xml")
    for topic in ("world", "business", "technology")
}

# These words in a query are ignored.
STOP_WORDS = {"a", "about", "an", "and", "any", "at", "by", "for", "from", "in", "is", "of", "on"}
STOP_WORDS |= {"the", "to", "what", "with", "headlines", "latest", "news", "recent", "today"}
SHORTEST_STEM = 6  # A word of this length also finds the words that begin with it.
# In these scripts no space marks the start of a word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
_INITIALS = re.compile(r"\b(?:[A-Za-z]\.){2,}|\b[A-Z]\.[A-Z]\b")


class NewsFeed(DemoFlagged):
    name = models.CharField(max_length=60, help_text="Callers see it beside each article.")
    url = models.URLField("address", max_length=500, help_text="Of the RSS or Atom feed itself.")
    topic = models.CharField(
        max_length=40, blank=True, help_text="Such as business. Callers can ask for one topic."
    )
    checked_at = models.DateTimeField(null=True, editable=False)
    read_at = models.DateTimeField(null=True, editable=False)  # When a check last succeeded.
    failure = models.CharField(max_length=200, blank=True, editable=False)
    # The headers that make the next request a conditional one.
    conditions = models.JSONField(default=dict, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["url", "simulated"], name="one_news_feed")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_fetched(self) -> bool:
        """The demo has only its samples, so that no made-up story gets a real publisher's name."""
        return not self.simulated or (self.name, self.url) in SAMPLES.values()


class Article(models.Model):
    feed = models.ForeignKey(NewsFeed, models.CASCADE, related_name="articles")
    title = models.TextField()
    link = models.TextField(blank=True)
    published = models.DateTimeField(null=True)
    # An article with no date is sorted by this.
    first_seen = models.DateTimeField(default=timezone.now)
    summary = models.TextField(blank=True)
    # The title and summary, normalized by `search_text` so that every database finds the same.
    words = models.TextField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.title


def words_of(text: str) -> str:
    """The text's words without case, accents or punctuation, each with a space on both sides."""
    text = _INITIALS.sub(lambda letters: letters[0].replace(".", ""), text)
    text = re.sub(r"\bUS\b", "USA", text)  # Otherwise it would become the word "us".
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    plain = re.sub("[\u0300-\u036f]|(?<=\\w)['\u2019]s\\b", "", decomposed)
    plain = re.sub(r"(?<=[a-z])(?=\d)", " ", plain)  # COVID19 is COVID-19.
    letters = (each if unicodedata.category(each)[0] in "LMN" else " " for each in plain)
    return f" {' '.join(''.join(letters).split())} "


def search_text(text: str) -> str:
    """The form of an article's text that is stored for searching."""
    return "".join(_spellings(text))


def search_articles(feeds: list[NewsFeed], query: str) -> QuerySet[Article]:
    """The articles that have every word in some form, newest first."""
    articles = Article.objects.filter(feed__in=feeds).select_related("feed").defer("words")
    found = articles.filter(reduce(or_, map(_has_every, _spellings(query))))
    return found.order_by(Coalesce("published", "first_seen").desc(), "pk")


def _spellings(text: str) -> list[str]:
    """The words, both split and joined at invisible joiners, since Persian is typed both ways."""
    joined = "".join(each for each in text if unicodedata.category(each) != "Cf")
    return [words_of(text)] if joined == text else [words_of(text), words_of(joined)]


def _has_every(words: str) -> Q:
    wanted = (
        reduce(or_, (Q(words__contains=form) for form in _forms_of(word)))
        for word in set(words.split()) - STOP_WORDS
    )
    return reduce(and_, wanted, Q())


def _forms_of(word: str) -> set[str]:
    """The patterns for a word and its English singular or plural. "AI" must not find "air"."""
    if _UNSPACED.search(word):
        return {word}
    if len(word) <= 2:
        return {" usa " if word == "us" else f" {word} "}
    plurals = {f"{word}s", re.sub("(?<=[sxzh])$", "es", word), re.sub("y$", "ies", word)}
    singulars = {
        word.removesuffix("s"),
        re.sub("(?<=[sxzh])es$", "", word),
        re.sub("ies$", "y", word),
    }
    whole_words = {f" {form} " for form in {word, *plurals, *singulars}}
    return whole_words | ({f" {word}"} if len(word) >= SHORTEST_STEM else set())
