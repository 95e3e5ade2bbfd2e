from django.apps import AppConfig


class SuggestionsConfig(AppConfig):
    name = "personalization.feed.suggestions"
    verbose_name = "Suggestions"
