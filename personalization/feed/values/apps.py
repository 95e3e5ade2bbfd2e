from django.apps import AppConfig


class ValuesConfig(AppConfig):
    name = "personalization.feed.values"
    verbose_name = "Values"
