from django.apps import AppConfig


class RegionsConfig(AppConfig):
    name = "crawling.regions"
    verbose_name = "Page regions"

    def ready(self) -> None:
        from crawling.regions.receivers import after_crawl
        from crawling.signals import crawl_finished

        crawl_finished.connect(after_crawl)
