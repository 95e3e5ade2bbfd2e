from django.apps import AppConfig


class FrameConfig(AppConfig):
    name = "personalization.frame"
    periodic = {"personalization.frame.tasks.enqueue_due": 5}

    def ready(self) -> None:
        from crawling.signals import crawl_finished, removing_sites
        from personalization.frame import cards, hosts
        from search.signals import pages_gone, pages_saved, pages_withheld

        pages_saved.connect(cards.keep_in_step)
        pages_gone.connect(hosts.stop_offering)
        pages_withheld.connect(hosts.stop_offering)
        removing_sites.connect(hosts.sites_in_use)
        crawl_finished.connect(hosts.consider_crawl)
