from collections.abc import Container

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_save

from aigents_lib.users import User


class CrawlingConfig(AppConfig):
    name = "crawling"
    periodic = {"crawling.tasks.dispatch": 1, "crawling.tasks.dispatch_deferred": 2}

    def ready(self) -> None:
        post_save.connect(_user_saved, settings.AUTH_USER_MODEL)


def _user_saved(
    instance: User, created: bool, update_fields: Container[str] | None, **_: object
) -> None:
    if not created and (update_fields is None or "time_zone" in update_fields):
        from crawling.sites import follow_time_zone

        follow_time_zone(instance)
