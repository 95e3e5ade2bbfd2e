from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "search"
    verbose_name = "Topics and findings"
    periodic = {"search.tasks.dispatch": 20}
