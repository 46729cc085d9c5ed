from django.apps import AppConfig


class GazetteConfig(AppConfig):
    name = "gazette"
    label = "news"
