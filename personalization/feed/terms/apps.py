from django.apps import AppConfig


class TermsConfig(AppConfig):
    name = "personalization.feed.terms"
    verbose_name = "Specialist terms"
