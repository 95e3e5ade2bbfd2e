from django.apps import AppConfig


class PathsConfig(AppConfig):
    name = "crawling.paths"
    verbose_name = "Learned paths"
