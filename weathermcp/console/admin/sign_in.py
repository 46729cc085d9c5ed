"""Hides django-allauth's admin pages, which would show secrets and could tie accounts together."""

import allauth.account.admin
import allauth.mfa.admin
import allauth.socialaccount.admin  # noqa: F401  They register what is removed here.
from django.contrib import admin

admin.site.unregister(
    [model for model in admin.site._registry if model.__module__.startswith("allauth.")]
)
