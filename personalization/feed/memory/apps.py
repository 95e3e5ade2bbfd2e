from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "personalization.feed.memory"
    verbose_name = "Memory"
