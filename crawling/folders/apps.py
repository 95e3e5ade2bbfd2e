from django.apps import AppConfig


class FoldersConfig(AppConfig):
    name = "crawling.folders"
    verbose_name = "Collections"
