from django.apps import AppConfig


class FinderConfig(AppConfig):
    name = "personalization.feed.finder"
    verbose_name = "Search"
    periodic = {"personalization.feed.finder.tasks.resume_lost_searches": 60}
