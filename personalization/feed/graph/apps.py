from django.apps import AppConfig


class GraphConfig(AppConfig):
    name = "personalization.feed.graph"
    verbose_name = "Graph"
    periodic = {"personalization.feed.graph.tasks.enqueue_due": 60}
