"""Scrapy reads each page of a list, and prints how much trafilatura and extruct got from it."""

import json
import sys

import extruct
import scrapy
import trafilatura
from tuned import crawl

start, at_once = sys.argv[1], int(sys.argv[2])
SYNTAXES = ["json-ld", "microdata", "opengraph"]  # RDFa and microformats are slow, and rare


class Spider(scrapy.Spider):
    name = "pages"

    async def start(self):
        yield scrapy.Request(start)

    def parse(self, response):
        yield from response.follow_all(css="a", callback=self.read)

    def read(self, response):
        # Both take Scrapy's tree, so that a page is parsed once. trafilatura may change it.
        tree = response.selector.root
        data = extruct.extract(tree, response.url, syntaxes=SYNTAXES, errors="ignore")
        text = trafilatura.extract(tree, response.url) or ""
        things = sum(map(len, data.values()))
        print(json.dumps({"url": response.url, "words": len(text.split()), "things": things}))


crawl(Spider, at_once)
