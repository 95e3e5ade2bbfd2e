from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "personalization.feed.alerts"
    verbose_name = "Alerts"
