from django.apps import AppConfig


class FinanceConfig(AppConfig):
    name = "tools.finance"
    label = "weathermcp_finance"  # An operator's own family may be called finance already.
