from django.apps import AppConfig


class OfflineConfig(AppConfig):
    name = "personalization.feed.offline"
    verbose_name = "Web app"
