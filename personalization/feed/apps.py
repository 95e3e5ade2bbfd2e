from django.apps import AppConfig


class FeedConfig(AppConfig):
    name = "personalization.feed"
    verbose_name = "Newsfeed"
    periodic = {"personalization.feed.tasks.enqueue_due_spaces": 300}
