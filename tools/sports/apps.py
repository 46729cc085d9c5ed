from django.apps import AppConfig


class SportsConfig(AppConfig):
    name = "tools.sports"
    label = "weathermcp_sports"  # An operator's own family may be called sports already.
