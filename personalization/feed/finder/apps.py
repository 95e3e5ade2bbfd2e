from django.apps import AppConfig


class FinderConfig(AppConfig):
    name = "personalization.feed.finder"
    verbose_name = "Search"
