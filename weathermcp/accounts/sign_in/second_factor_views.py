"""The two second-factor views that differ from django-allauth's.

They are apart from `second_factor` so that their libraries load only at the first request.
"""

from typing import Any, cast

from allauth.mfa.base.views import AuthenticateView
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.views import ActivateTOTPView
from django.contrib.auth.models import User
from django.db import IntegrityError
from django.http import HttpRequest
from django.shortcuts import redirect

from weathermcp.accounts.sign_in import second_factor


class EnterCodeView(AuthenticateView):  # type: ignore[misc]
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.method == "POST" and "code" not in request.POST:
            # Without a code, allauth would treat the POST as a WebAuthn response.
            return redirect("mfa_authenticate")
        return super().dispatch(request, *args, **kwargs)


class SetUpView(ActivateTOTPView):  # type: ignore[misc]
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if second_factor.is_set_up(cast(User, request.user)):
            # allauth would offer to turn the factor off to someone who has pressed Back.
            return redirect("mfa_index")
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: Any) -> Any:
        try:
            response = super().form_valid(form)
        except IntegrityError:  # The form was sent twice at once.
            return redirect("mfa_view_recovery_codes")
        # Mark the code as used. It would otherwise also work for one sign-in.
        app = Authenticator.objects.get(user=form.user, type=Authenticator.Type.TOTP)
        app.wrap().validate_code(form.cleaned_data["code"])
        return response


enter_code = EnterCodeView.as_view()
set_up = SetUpView.as_view()
