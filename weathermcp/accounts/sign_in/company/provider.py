"""allauth's OpenID Connect provider, set up from our settings and trusting fewer claims."""

from typing import Any

from allauth.socialaccount.models import SocialAccount, SocialApp, SocialLogin
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from weathermcp.accounts.sign_in.company import admission


class CompanyExchange(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_callback_url(self, request: HttpRequest, app: Any) -> str:
        return request.build_absolute_uri(settings.PUBLIC_URL + reverse("company_callback"))

    def _fetch_user_info(self, access_token: str) -> Any:
        has_endpoint = "userinfo_endpoint" in self.openid_config  # It is optional.
        return super()._fetch_user_info(access_token) if has_endpoint else {}


class CompanyProvider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = CompanyExchange

    def __init__(self, request: HttpRequest) -> None:
        app = SocialApp(
            provider=self.id,
            provider_id="company",
            name="Company",
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings={
                "server_url": f"{settings.OIDC_ISSUER}/.well-known/openid-configuration",
                "oauth_pkce_enabled": True,
                "scope": ["openid", "email"],
            },
        )
        super().__init__(request, app)

    def sociallogin_from_response(self, request: HttpRequest, response: dict[str, Any]) -> Any:
        """Every sign-in comes through here, before any account is looked up."""
        # allauth has checked the ID token's issuer, audience and expiry, if there was one.
        token, profile = response["id_token"], response["userinfo"]
        subject = token["sub"]
        if not (isinstance(subject, str) and subject) or (profile and profile["sub"] != subject):
            raise ValueError("The ID token and the user info must name one subject.")
        # An address and its being verified must come from the same place.
        is_in_profile = "email_verified" in profile or "email" not in token
        address = admission.allowed_address(profile if is_in_profile else token)
        account = SocialAccount(
            provider=self.sub_id,
            uid=admission.identity_of(subject),
            extra_data={"iss": settings.OIDC_ISSUER, "email": address},
        )
        return SocialLogin(user=admission.newcomer(address), account=account, provider=self)
