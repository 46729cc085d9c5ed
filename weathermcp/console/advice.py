"""Settings that work but that an operator should look at. `doctor` and the dashboard show these."""

from django.conf import settings

SHORTEST_GOOD_KEY = 20


def setting_warnings() -> list[str]:
    warnings = []
    if not settings.OPERATOR_CONTACT:
        warnings.append(
            "OPERATOR_CONTACT is not set. Set it to an email address or a website: some upstreams "
            "block callers that they cannot contact."
        )
    if 0 < len(settings.MCP_API_KEY) < SHORTEST_GOOD_KEY:
        warnings.append(
            f"MCP_API_KEY could be guessed. Use {SHORTEST_GOOD_KEY} characters or more."
        )
    if settings.PUBLIC_URL.startswith("https:") and not settings.TRUSTED_PROXIES:
        warnings.append(
            "TRUSTED_PROXIES is not set, so every request seems to come from your TLS proxy. "
            "Set it to the proxy's address."
        )
    return warnings
