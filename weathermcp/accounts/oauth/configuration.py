"""django-oauth-toolkit's settings. The settings file imports this, so it may import no model."""

import re
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ImproperlyConfigured

GRANT_TYPES = ["authorization_code", "refresh_token"]
AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"]
# Code editors redirect to a scheme of their own, though MCP allows only https and loopback.
EDITOR_SCHEMES = ["cursor", "vscode", "vscode-insiders"]
# A browser handles these itself: it would run a script, open a file or send the code in the clear.
BROWSER_SCHEMES = {
    *("about", "blob", "data", "file", "filesystem", "intent", "jar", "javascript", "vbscript"),
    *("view-source", "ftp", "http", "https", "mailto", "ws", "wss"),
}


def toolkit_settings(
    public_url: str, server_name: str, more_schemes: Sequence[str] = ()
) -> dict[str, Any]:
    here = "weathermcp.accounts.oauth"
    return {
        "OIDC_ISS_ENDPOINT": public_url,
        "OAUTH2_PROTECTED_RESOURCE_IDENTIFIER": f"{public_url}/mcp",
        "OAUTH2_PROTECTED_RESOURCE_NAME": server_name,
        "OAUTH2_GRANT_TYPES_SUPPORTED": GRANT_TYPES,
        "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": AUTH_METHODS,
        "OAUTH2_VALIDATOR_CLASS": f"{here}.validator.Validator",
        "SCOPES_BACKEND_CLASS": f"{here}.tokens.ToolScopes",
        "ACCESS_TOKEN_GENERATOR": f"{here}.tokens.new_access_token",
        "REFRESH_TOKEN_GENERATOR": f"{here}.tokens.new_refresh_token",
        # Access tokens last long, because a client's processes race each other at every refresh.
        "ACCESS_TOKEN_EXPIRE_SECONDS": 8 * 3600,
        "REFRESH_TOKEN_EXPIRE_SECONDS": 30 * 86_400,
        # This keeps used refresh tokens until they expire, so that the validator detects reuse.
        "REFRESH_TOKEN_REUSE_PROTECTION": True,
        "CLEAR_EXPIRED_TOKENS_BATCH_SIZE": 500,  # Other writers wait for each batch.
        "DCR_ENABLED": True,
        "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
        "CLIENT_SECRET_HASHER": "client_secret",
        "CIMD_ENABLED": True,
        "CIMD_METADATA_FETCHER": f"{here}.clients.DocumentFetcher",
        "CIMD_REGISTRATION_PERMISSION_CLASSES": [f"{here}.clients.ConsentPageOnly"],
        "ALLOW_LOCALHOST_LOOPBACK": True,
        "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", *_app_schemes(more_schemes)],
        "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
        "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
        "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
        "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
        "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
        "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
    }


def _app_schemes(listed: Sequence[str]) -> list[str]:
    """Return the editors' schemes, and then those that OAUTH_REDIRECT_SCHEMES lists."""
    added = [re.sub(":(//)?$", "", item.lower()) for item in listed]
    for scheme in added:
        if not re.fullmatch(r"[a-z][a-z0-9+.-]*", scheme):
            raise ImproperlyConfigured(
                "OAUTH_REDIRECT_SCHEMES must list bare schemes, such as myeditor,com.example.app."
            )
        if scheme in BROWSER_SCHEMES:
            raise ImproperlyConfigured(
                f"OAUTH_REDIRECT_SCHEMES is for desktop apps' own schemes, and {scheme} is not one."
            )
    return list(dict.fromkeys([*EDITOR_SCHEMES, *added]))
