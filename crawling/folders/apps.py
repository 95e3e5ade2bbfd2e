from django.apps import AppConfig


class FoldersConfig(AppConfig):
    name = "crawling.folders"
    verbose_name = "Collections"
    periodic = {"crawling.folders.tasks.refresh_due_collections": 10}
