from django.apps import AppConfig


class SyndicationConfig(AppConfig):
    name = "personalization.feed.syndication"
    verbose_name = "Feeds"
