from django.apps import AppConfig


class ThingsConfig(AppConfig):
    name = "personalization.things"

    def ready(self) -> None:
        from personalization.things.tracking import on_pages_compared
        from search.signals import pages_compared

        pages_compared.connect(on_pages_compared)
