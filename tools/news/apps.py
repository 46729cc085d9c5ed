from django.apps import AppConfig


class NewsConfig(AppConfig):
    name = "tools.news"
    label = "weathermcp_news"  # An operator's own family may be called news already.
    verbose_name = "News"
