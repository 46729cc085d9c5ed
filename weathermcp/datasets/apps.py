from django.apps import AppConfig


class DatasetsConfig(AppConfig):
    name = "weathermcp.datasets"
    label = "weathermcp_datasets"  # An operator's own family may be called datasets already.
