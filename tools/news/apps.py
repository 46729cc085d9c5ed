from django.apps import AppConfig


class NewsConfig(AppConfig):
    name = "tools.news"
    label = "weathermcp_news"  # An operator's own family may be called news already.
    verbose_name = "News"

    def ready(self) -> None:
        from tools.news.models import NewsFeed
        from weathermcp.family.storage import audit_changes

        # The audit trail hides the address, because a private feed's has a token in it.
        audit_changes(NewsFeed, ["name", "topic"], hidden=["url"])
