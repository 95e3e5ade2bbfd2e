"""Processor time to translate a folder of HTML pages, against parsing them and nothing else.

python -m benchmarks.documents FOLDER
"""

import sys
import time
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from crawling.translators import translate


def bare(body: bytes, url: str) -> object:
    tree = LexborHTMLParser(body)
    return tree.text(), [link.attributes for link in tree.css("a")]


def main() -> None:
    pages = {path.name: path.read_bytes() for path in Path(sys.argv[1]).glob("*.html")}
    seconds = {translate: 0.0, bare: 0.0}
    for name, body in pages.items():
        for read in seconds:
            start = time.process_time()
            read(body, f"https://example.org/{name}")
            seconds[read] += time.process_time() - start
    print(f"{len(pages)} pages: {seconds[translate]:.2f} s; bare parse {seconds[bare]:.2f} s")


if __name__ == "__main__":
    main()
