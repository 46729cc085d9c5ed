from django import template

from weathermcp.console import display

register = template.Library()

for function in (display.ago, display.meter, display.milliseconds, display.percent):
    register.filter(function.__name__, function)
