from django.db import models

from weathermcp.keys.models import ApiKey
from weathermcp.storage.models import DemoFlagged


class Outcome(models.TextChoices):
    OK = "ok", "OK"
    TOOL_ERROR = "tool_error", "Tool error"
    PROTOCOL_ERROR = "protocol_error", "Protocol error"
    UNAUTHORIZED = "unauthorized", "Unauthorized"
    RATE_LIMITED = "rate_limited", "Rate limited"
    SERVER_ERROR = "server_error", "Server error"


class Record(DemoFlagged):
    class Cache(models.TextChoices):
        HIT = "hit"
        MISS = "miss"
        STALE = "stale"

    # Columns are text because PostgreSQL would index a varchar twice. The writer caps each one.
    request_id = models.TextField("request id")
    time = models.DateTimeField()
    # No constraint, so that a key deleted in mid-call cannot fail a whole batch of records.
    key = models.ForeignKey(ApiKey, models.PROTECT, null=True, db_constraint=False, db_index=False)
    key_name = models.TextField("key")
    client = models.TextField()
    address = models.TextField()
    revision = models.TextField("protocol revision")
    method = models.TextField()
    tool = models.TextField()
    arguments = models.TextField()
    place = models.TextField("matched place")
    cache = models.TextField(choices=Cache)
    upstream_ms = models.FloatField("upstream time")
    outcome = models.TextField(choices=Outcome)
    status = models.PositiveSmallIntegerField("HTTP status")
    error = models.TextField("error shown to the caller")
    unanswered = models.BooleanField(help_text="It failed through no fault of the caller's.")
    duration_ms = models.FloatField("duration")

    class Meta:
        verbose_name = "request"
        default_permissions = ["view"]
        constraints = [models.UniqueConstraint(fields=["request_id"], name="one_record_a_request")]
        indexes = [
            models.Index(fields=["time", "id"], name="record_by_time"),
            models.Index(fields=["duration_ms"], name="record_by_duration"),
            *(
                models.Index(fields=[field, "time"], name=f"record_by_{field}")
                for field in ("key", "tool", "outcome", "cache", "place")
            ),
        ]

    def __str__(self) -> str:
        return self.request_id


class Tally(DemoFlagged):
    """How many requests of one kind came in one minute, hour or day."""

    class Dimension(models.TextChoices):
        OUTCOME = "outcome"
        KEY = "key"
        TOOL = "tool"
        CACHE = "cache"
        PLACE = "place"
        PLACES = "places"  # Several in one call, under the text that its record has.
        LATENCY = "latency"
        AVAILABILITY = "availability"

    span = models.TextField()
    dimension = models.TextField(choices=Dimension)
    starts = models.BigIntegerField(help_text="Unix time")
    value = models.TextField()
    label = models.TextField()
    calls = models.BigIntegerField()
    errors = models.BigIntegerField()
    duration_ms = models.FloatField()

    class Meta:
        default_permissions = []
        constraints = [
            models.UniqueConstraint(
                fields=["simulated", "span", "dimension", "starts", "value"], name="one_tally"
            )
        ]

    def __str__(self) -> str:
        return f"{self.dimension} {self.value}"
