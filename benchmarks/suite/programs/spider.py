"""Scrapy crawls a site, tries one regex on each page and prints the pages that fit."""

import re
import sys

import scrapy
from scrapy.linkextractors import IGNORED_EXTENSIONS
from tuned import crawl

start, regex, at_once = sys.argv[1], re.compile(sys.argv[2]), int(sys.argv[3])
folder = start.rpartition("/")[0] + "/"
NO_PAGES = tuple(f".{extension}" for extension in IGNORED_EXTENSIONS)


class Spider(scrapy.Spider):
    name = "site"

    async def start(self):
        yield scrapy.Request(start)

    def parse(self, response):
        if not isinstance(response, scrapy.http.HtmlResponse):
            return
        if regex.search(response.xpath("string(//body)").get()):
            print(response.url)
        # One query takes a quarter less of the whole time than a LinkExtractor.
        links = {link.partition("#")[0] for link in response.xpath("//a/@href").getall()}
        for url in map(response.urljoin, links):
            if url.startswith(folder) and not url.endswith(NO_PAGES):
                yield scrapy.Request(url)


crawl(Spider, at_once)
