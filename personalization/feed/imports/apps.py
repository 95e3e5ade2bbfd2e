from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "personalization.feed.imports"
    verbose_name = "Imports"
