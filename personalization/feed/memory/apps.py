from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "personalization.feed.memory"
    verbose_name = "Memory"
    periodic = {
        "personalization.feed.memory.tasks.enqueue_if_due": 120,
        "personalization.feed.memory.tasks.trim_log": 60,
    }
