from django.apps import AppConfig


class TermsConfig(AppConfig):
    name = "personalization.feed.terms"
    verbose_name = "Specialist terms"
    periodic = {"personalization.feed.terms.tasks.resume_reindexing": 300}
