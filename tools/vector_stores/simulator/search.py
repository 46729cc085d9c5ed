"""Indexes text in chunks, and ranks them by the query's words. OpenAI goes by meaning instead."""

import math
import re
from functools import lru_cache

from anyascii import anyascii

from tools.vector_stores.simulator.project import Chunk, SimulatedStore
from tools.vector_stores.simulator.replies import Json, error
from weathermcp.family.simulation import Response

CHUNK_LETTERS = 1200
OVERLAP_LETTERS = 100

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


def chunks_of(text: str) -> list[Chunk]:
    text, step = text.strip(), CHUNK_LETTERS - OVERLAP_LETTERS
    starts = range(0, max(1, len(text) - OVERLAP_LETTERS), step)
    parts = (text[start : start + CHUNK_LETTERS] for start in starts)
    return [Chunk(part, _words(part)) for part in parts]


def respond(store: SimulatedStore, body: Json) -> Response:
    query, limit = body.get("query"), body.get("max_num_results", 10)
    if not query or not 1 <= limit <= 50:
        return error(400, "Invalid 'query' or 'max_num_results'.")
    queries = [query] if isinstance(query, str) else query
    least = body.get("ranking_options", {}).get("score_threshold", 0)
    indexed = [file for file in store.attached.values() if file.status == "completed"]
    chunks = [chunk for file in indexed for chunk in file.chunks]
    weights = {word: _rarity(word, chunks) for word in _words(" ".join(queries))}
    found: list[Json] = [
        {
            "file_id": file.fields["id"],
            "filename": file.filename,
            "score": score,
            "attributes": file.fields["attributes"],
            "content": [{"type": "text", "text": chunk.text}],
        }
        for file in indexed
        for chunk in file.chunks
        if (score := _score(chunk, weights)) and score >= least
    ]
    return Response(
        {
            "object": "vector_store.search_results.page",
            "search_query": queries,
            "data": sorted(found, key=lambda passage: -passage["score"])[:limit],
            "has_more": False,
            "next_page": None,
        }
    )


def _score(chunk: Chunk, weights: dict[str, float]) -> float:
    """The share of the query that the chunk has, from 0 to 1."""
    matched = sum(weights[word] for word in weights if word in chunk.words)
    return round(matched / sum(weights.values()), 4) if matched else 0


def _rarity(word: str, chunks: list[Chunk]) -> float:
    having = sum(word in chunk.words for chunk in chunks)
    return math.log(2 + len(chunks) / max(1, having))


def _words(text: str) -> frozenset[str]:
    return frozenset(map(_stem, set(_WORD.findall(text))))


@lru_cache(50_000)
def _stem(word: str) -> str:
    return anyascii(word).lower().removesuffix("s")
