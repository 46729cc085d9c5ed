"""Offers the functions of `display` as template filters."""

from django import template

from weathermcp.console import display

register = template.Library()

for function in (
    *(display.ago, display.duration, display.meter),
    *(display.milliseconds, display.old_and_new, display.outcome, display.percent),
):
    register.filter(function.__name__, function)
