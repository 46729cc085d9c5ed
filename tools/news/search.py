"""Finds articles by their words."""

import re
import unicodedata

from django.db.models import F, QuerySet

from tools.news.models import Article, NewsFeed

# Words that a question has, and that its answer need not.
IDLE_WORDS = {"a", "about", "an", "and", "in", "latest", "news", "of", "on", "the"}
# In these scripts no space marks the start of a word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")


def words_of(*texts: str) -> str:
    """Without case, accents or punctuation, and each between spaces."""
    decomposed = unicodedata.normalize("NFKD", " ".join(texts)).casefold()
    plain = re.sub("[\u0300-\u036f]|(?<=\\w)['\u2019]s\\b", "", decomposed)
    letters = (each if unicodedata.category(each)[0] in "LMN" else " " for each in plain)
    return f" {' '.join(''.join(letters).split())} "


def matching(feeds: list[NewsFeed], query: str) -> QuerySet[Article]:
    """The articles that have every word, or a word that begins so, newest first."""
    articles = Article.objects.filter(feed__in=feeds).select_related("feed").defer("words")
    for word in set(words_of(query).split()) - IDLE_WORDS:
        articles = articles.filter(words__contains=_as_sought(word))
    return articles.order_by(F("published").desc(nulls_last=True), "pk")


def _as_sought(word: str) -> str:
    if _UNSPACED.search(word):
        return word
    # "AI" must not find "air", while "rates" finds "rate" and "election" finds "elections".
    return (
        f" {word} " if len(word) <= 3 else f" {word.removesuffix('s') if len(word) > 4 else word}"
    )
