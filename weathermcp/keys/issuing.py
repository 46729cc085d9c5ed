"""Making, rotating and revoking keys. A key's secret is returned once and never stored."""

import hashlib
from datetime import timedelta

import structlog
from django.utils import timezone
from django.utils.crypto import get_random_string

from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.keys.credentials import known_credentials
from weathermcp.keys.models import ENVIRONMENT_NAME, ApiKey

log = structlog.get_logger()


def digest_of(secret: str) -> str:
    # 238 random bits need no salt or stretching, and this way outlive a change of SECRET_KEY.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(key: ApiKey) -> str:
    secret = _give_new_secret(key)
    key.save()
    return secret


def rotate(key: ApiKey, *, overlap: timedelta) -> str:
    """The old secret keeps working for the overlap, on the same history and limits."""
    key.previous_digest = key.digest
    key.previous_valid_until = timezone.now() + overlap
    secret = _give_new_secret(key)
    key.save(update_fields=["hint", "digest", "previous_digest", "previous_valid_until"])
    known_credentials.invalidate()
    log.info("key rotated", key=key.name)
    return secret


def revoke(key: ApiKey) -> None:
    key.revoked_at = key.revoked_at or timezone.now()
    key.save(update_fields=["revoked_at"])
    known_credentials.invalidate()
    log.info("key revoked", key=key.name)


def environment_key() -> ApiKey:
    """The row for MCP_API_KEY. It holds no digest, since the operator's value may be guessable."""
    key, _ = ApiKey.objects.get_or_create(
        name=ENVIRONMENT_NAME,
        defaults={"from_environment": True, "per_minute": 0, "per_day": 0},
    )
    return key


def _give_new_secret(key: ApiKey) -> str:
    secret = KEY_PREFIX + get_random_string(40)
    key.hint, key.digest = secret[: len(KEY_PREFIX) + 4], digest_of(secret)
    return secret
