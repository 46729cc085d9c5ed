"""The two pages of the second factor that need more than allauth does."""

from typing import Any, cast

from allauth.mfa.base.views import AuthenticateView
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.views import ActivateTOTPView
from django.contrib.auth.models import User
from django.db import IntegrityError
from django.http import HttpRequest
from django.shortcuts import redirect

from weathermcp.accounts.sign_in import second_factor


class CodePage(AuthenticateView):  # type: ignore[misc]
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.method == "POST" and "code" not in request.POST:
            return redirect("mfa_authenticate")  # allauth would take it for a security key's reply.
        return super().dispatch(request, *args, **kwargs)


class SetUpPage(ActivateTOTPView):  # type: ignore[misc]
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if second_factor.is_set_up(cast(User, request.user)):
            return redirect("mfa_index")  # After Back, allauth would offer to turn it off.
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: Any) -> Any:
        try:
            response = super().form_valid(form)
        except IntegrityError:  # The form was sent twice at once.
            return redirect("mfa_view_recovery_codes")
        # This uses the code up. It would otherwise be good for one sign-in as well.
        app = Authenticator.objects.get(user=form.user, type=Authenticator.Type.TOTP)
        app.wrap().validate_code(form.cleaned_data["code"])
        return response


enter_code = CodePage.as_view()
set_up = SetUpPage.as_view()
