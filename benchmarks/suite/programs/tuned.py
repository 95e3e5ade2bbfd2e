"""Runs a spider with settings that follow the page "Optimization" of Scrapy's manual."""

from scrapy.crawler import CrawlerProcess

UNUSED = ("COOKIES", "HTTPPROXY", "MEMUSAGE", "METAREFRESH", "REDIRECT", "REFERER", "RETRY")
CONSOLES = ("REMOTE_CONTROL", "TELNETCONSOLE")


def crawl(spider: type, at_once: int) -> None:
    process = CrawlerProcess(
        {
            "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
            "CONCURRENT_REQUESTS": at_once,
            "CONCURRENT_REQUESTS_PER_DOMAIN": at_once,
            "DOWNLOAD_DELAY": 0,
            "LOG_LEVEL": "ERROR",
            **{f"{component}_ENABLED": False for component in (*UNUSED, *CONSOLES)},
        }
    )
    process.crawl(spider)
    process.start()
