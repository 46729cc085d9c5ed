"""Finds articles by their words."""

import re
import unicodedata
from functools import reduce
from operator import and_, or_

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from tools.news.models import Article, NewsFeed

# Words that a question has, and that its answer need not.
IDLE_WORDS = {"a", "about", "an", "and", "any", "at", "by", "for", "from", "in", "is", "of", "on"}
IDLE_WORDS |= {"the", "to", "what", "with", "headlines", "latest", "news", "recent", "today"}
SHORTEST_STEM = 6  # A word of this length also finds the words that begin with it.
# In these scripts no space marks the start of a word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
_INITIALS = re.compile(r"\b(?:[A-Za-z]\.){2,}|\b[A-Z]\.[A-Z]\b")


def words_of(text: str) -> str:
    """Without case, accents or punctuation, and each between spaces."""
    text = _INITIALS.sub(lambda letters: letters[0].replace(".", ""), text)
    text = re.sub(r"\bUS\b", "USA", text)  # Or it would be the word "us".
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    plain = re.sub("[\u0300-\u036f]|(?<=\\w)['\u2019]s\\b", "", decomposed)
    plain = re.sub(r"(?<=[a-z])(?=\d)", " ", plain)  # COVID19 is COVID-19.
    letters = (each if unicodedata.category(each)[0] in "LMN" else " " for each in plain)
    return f" {' '.join(''.join(letters).split())} "


def index_of(text: str) -> str:
    """What an article is searched by."""
    return "".join(_spellings(text))


def matching(feeds: list[NewsFeed], query: str) -> QuerySet[Article]:
    """The articles that have every word in some form, newest first."""
    articles = Article.objects.filter(feed__in=feeds).select_related("feed").defer("words")
    found = articles.filter(reduce(or_, map(_has_every, _spellings(query))))
    return found.order_by(Coalesce("published", "first_seen").desc(), "pk")


def _spellings(text: str) -> list[str]:
    """Its words, split at each invisible joiner and also not, since Persian is typed both ways."""
    joined = "".join(each for each in text if unicodedata.category(each) != "Cf")
    return [words_of(text)] if joined == text else [words_of(text), words_of(joined)]


def _has_every(words: str) -> Q:
    wanted = (
        reduce(or_, (Q(words__contains=form) for form in _forms_of(word)))
        for word in set(words.split()) - IDLE_WORDS
    )
    return reduce(and_, wanted, Q())


def _forms_of(word: str) -> set[str]:
    """With its English singular or plural. "AI" must not find "air", nor "Paris" "parity"."""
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
