from django.apps import AppConfig


class KeysConfig(AppConfig):
    name = "weathermcp.keys"
    verbose_name = "Access"
