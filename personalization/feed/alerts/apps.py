from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "personalization.feed.alerts"
    verbose_name = "Alerts"
    periodic = {
        "personalization.feed.alerts.tasks.enqueue_due": 3,
        "personalization.feed.alerts.outbox.forget_old": 6 * 3600,
    }

    def ready(self) -> None:
        from crawling.signals import crawl_finished
        from personalization.feed.alerts import receivers
        from search.signals import findings_made

        findings_made.connect(receivers.queue_findings)
        crawl_finished.connect(receivers.report_site_health)
