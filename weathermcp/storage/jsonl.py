"""Django's JSON Lines format for `dumpdata`, but keeping the microseconds that Django drops."""

from datetime import datetime
from typing import Any

from django.core.serializers import jsonl
from django.core.serializers.json import DjangoJSONEncoder

Deserializer = jsonl.Deserializer


class ExactEncoder(DjangoJSONEncoder):
    def default(self, value: Any) -> Any:
        return value.isoformat() if isinstance(value, datetime) else super().default(value)


class Serializer(jsonl.Serializer):
    def serialize(self, queryset: Any, **options: Any) -> Any:
        # `dumpdata --output` writes in the system's encoding, which is not UTF-8 on Windows.
        return super().serialize(queryset, cls=ExactEncoder, ensure_ascii=True, **options)
