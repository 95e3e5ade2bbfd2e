from django.apps import AppConfig


class FeedConfig(AppConfig):
    name = "personalization.feed"
    verbose_name = "Newsfeed"
