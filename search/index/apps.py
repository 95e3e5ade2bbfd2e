from django.apps import AppConfig


class IndexConfig(AppConfig):
    name = "search.index"
    verbose_name = "Search index"
