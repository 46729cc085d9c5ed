from django.db import models

from weathermcp.keys.models import ApiKey
from weathermcp.storage.models import DemoFlagged

WORKER = "worker"  # The client in the record of a job's work.


class Outcome(models.TextChoices):
    OK = "ok", "OK"
    TOOL_ERROR = "tool_error", "Tool error"
    PROTOCOL_ERROR = "protocol_error", "Protocol error"
    UNAUTHORIZED = "unauthorized", "Unauthorized"
    RATE_LIMITED = "rate_limited", "Rate limited"
    SERVER_ERROR = "server_error", "Server error"


class Detail(models.TextChoices):
    """How much a record keeps about its caller. HISTORY_DETAIL is one of the first three."""

    FULL = "full"
    COARSE = "coarse"
    NONE = "none"
    ERASED = "erased"
    REQUEST_ONLY = "request_only"  # It has the arguments and places, but no answer or rivals.


class Record(DemoFlagged):
    """One MCP message, or one HTTP request that was refused before its body was read."""

    class Cache(models.TextChoices):
        HIT = "hit"
        MISS = "miss"
        STALE = "stale"

    # Columns are text because PostgreSQL would index a varchar twice. `entries.storable` limits
    # their length.
    request_id = models.TextField("request id")
    time = models.DateTimeField()
    # No foreign key constraint, or a key deleted during a call would fail a whole batch of records.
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
    answer = models.TextField()
    provider = models.TextField()
    data_age_seconds = models.IntegerField(null=True)  # Null if no stored data was used.
    used_a_fallback = models.BooleanField()
    rivals = models.TextField()  # JSON: the other candidates for each place, by its label.
    team = models.TextField(null=True)  # noqa: DJ001  # The key's team at the time, if it had one.
    quota_used = models.FloatField(null=True)  # Null if it was not measured.
    is_metered = models.BooleanField()  # It ran a tool, read a resource or got a prompt.
    detail = models.TextField(choices=Detail)
    topic_id = models.BigIntegerField()  # 0 if it has no Topic.

    class Meta:
        verbose_name = "request"
        default_permissions = ["view"]
        constraints = [models.UniqueConstraint(fields=["request_id"], name="one_record_a_request")]
        indexes = [
            models.Index(fields=["time", "id"], name="record_by_time"),
            models.Index(fields=["duration_ms"], name="record_by_duration"),
            *(
                models.Index(fields=[field, "time"], name=f"record_by_{field}")
                for field in ("key", "tool", "outcome", "cache", "team", "topic_id")
            ),
            *(
                models.Index(fields=["time"], condition=models.Q(**{flag: True}), name=name)
                for flag, name in (
                    ("unanswered", "record_unanswered"),
                    ("used_a_fallback", "record_from_a_fallback"),
                )
            ),
        ]

    def __str__(self) -> str:
        return self.request_id

    @property
    def is_background_work(self) -> bool:
        """Whether a job wrote it. A client may take the worker's name, but its calls take time."""
        return self.client == WORKER and not self.duration_ms


class Receipt(models.Model):
    """Marks a request that has no record as counted, so that a spool replay does not recount it.

    It is deleted once the request's process knows that the commit succeeded.
    """

    request_id = models.CharField(max_length=100, primary_key=True)
    time = models.DateTimeField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.request_id


class Topic(models.Model):
    """One distinct set of places and words that requests have been about.

    A search scans these few rows, and then finds the many records by their `topic_id`.
    """

    id = models.BigIntegerField(primary_key=True)  # A hash of `places` and `words`.
    places = models.TextField()  # The ids of places and missed names, each between two newlines.
    words = models.TextField()  # The text arguments and place labels, after `search.fold`.

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.words


class UsageRollup(DemoFlagged):
    """The totals for one value of one dimension, such as one tool, in a minute, hour or day."""

    class Dimension(models.TextChoices):
        OUTCOME = "outcome"
        KEY = "key"
        TEAM = "team"
        TOOL = "tool"
        CACHE = "cache"
        FALLBACK = "fallback"
        PLACE = "place"
        MISSED = "missed"
        LATENCY = "latency"
        AVAILABILITY = "availability"
        OVER_BUDGET = "over_budget"  # Unanswered calls whose error names our own budget or queue.

    span = models.TextField()
    dimension = models.TextField(choices=Dimension)
    starts = models.BigIntegerField(help_text="Unix time")
    value = models.TextField()
    label = models.TextField()
    calls = models.BigIntegerField()
    errors = models.BigIntegerField()
    duration_ms = models.FloatField()
    quota_used = models.FloatField(db_default=0)
    only_counted = models.BigIntegerField(null=True)  # Calls with no record. Null if unknown.

    class Meta:
        db_table = "history_tally"
        default_permissions = []
        constraints = [
            models.UniqueConstraint(
                fields=["simulated", "span", "dimension", "starts", "value"], name="one_tally"
            )
        ]

    def __str__(self) -> str:
        return f"{self.dimension} {self.value}"
