from django.apps import AppConfig
from django.db.models.signals import post_migrate


class IndexConfig(AppConfig):
    name = "search.index"
    verbose_name = "Search index"
    periodic = {
        "search.index.tasks.learn_changed_sources": 30,
        "search.index.tasks.request_sweep": 6 * 3600,
    }

    def ready(self) -> None:
        from search.index import receivers

        post_migrate.connect(receivers.after_migrate_or_flush, sender=self)
