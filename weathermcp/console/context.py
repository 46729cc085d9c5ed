from django.conf import settings
from django.http import HttpRequest

from weathermcp.storage.models import is_demo


def service(request: HttpRequest) -> dict[str, object]:
    return {
        "service_name": settings.MCP_SERVER_NAME,
        "is_demo": is_demo(),
        "oauth_enabled": settings.OAUTH_ENABLED,
        "has_company_sign_in": bool(settings.OIDC_ISSUER),
    }
