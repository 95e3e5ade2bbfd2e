"""The cost of many topics: `python -m benchmarks.matcher DATA_FOLDER [SITE_FOLDER]`.

The pages are the PostgreSQL manual. Ten topics are about it. The others are distinct phrases of
two to four words from the Reuters stories, less those that match in the manual, so both sets give
the same matches. They are tried in quotes, and bare, where each word alone may wake the prefilter.
"""

import json
import random
import re
import sys
import time
from pathlib import Path
from statistics import median

from crawling.translators import translate
from search.patterns import Matcher, compile_pattern
from search.text.words import is_stop_word

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
MANY = 10_000
ROUNDS = 7
TEN_TOPICS = (
    "release date $date",
    "autovacuum",
    '"is deprecated"',
    '"write-ahead log"',
    '"logical replication"',
    '"foreign key"',
    '"query planner"',
    "default is $number",
    '"shared memory"',
    "{fix prevent} crash*",
)

Pages = list[list[str]]


def read_pages(folder: Path) -> Pages:
    documents = (translate(f.read_bytes(), f.as_uri()) for f in sorted(folder.glob("*.html")))
    return [[block.text for block in document.blocks] for document in documents]


def real_phrases(folder: Path) -> list[str]:
    phrases = set()
    for line in (folder / "reuters" / "stories.jsonl").read_text("utf-8").splitlines():
        for run in re.findall(r"[a-z]+(?: [a-z]+)+", json.loads(line)["text"].lower()):
            words = run.split()
            for size in (2, 3, 4):
                for at in range(len(words) - size + 1):
                    if not is_stop_word(words[at]) and not is_stop_word(words[at + size - 1]):
                        phrases.add(" ".join(words[at : at + size]))
    return random.Random(1).sample(sorted(phrases), 2 * MANY)


def matcher_of(sources: list[str]) -> Matcher[str]:
    return Matcher({source: compile_pattern(source) for source in sources})


def many_topics(sources: list[str], pages: Pages) -> list[str]:
    matcher = matcher_of(sources)
    matching = {match.key for blocks in pages for match in matcher.find(blocks, "en")}
    return [*TEN_TOPICS, *(source for source in sources if source not in matching)][:MANY]


def run(matcher: Matcher[str], pages: Pages) -> tuple[float, int]:
    started = time.process_time()
    matches = sum(1 for blocks in pages for _ in matcher.find(blocks, "en"))
    return time.process_time() - started, matches


def main(data: Path, site: Path = MANUAL) -> None:
    pages = read_pages(site)
    phrases = real_phrases(data)
    topics = {
        "10 topics": list(TEN_TOPICS),
        "in quotes": many_topics([f'"{phrase}"' for phrase in phrases], pages),
        "bare": many_topics(phrases, pages),
        "no hit": ["xylophone"],
    }
    matchers, built = {}, {}
    for name, sources in topics.items():
        started = time.process_time()
        matchers[name] = matcher_of(sources)
        built[name] = time.process_time() - started
    rounds = [{name: run(m, pages) for name, m in matchers.items()} for _ in range(ROUNDS)]
    print(f"{len(pages):,} pages; CPU time, median of {ROUNDS} interleaved rounds")
    print(f"{'':11}{'topics':>8}{'matches':>9}{'pages/s':>9}{'cost':>7}{'compile s':>11}")
    for name, sources in topics.items():
        speed = len(pages) / median(times[name][0] for times in rounds)
        cost = median(times[name][0] / times["10 topics"][0] for times in rounds)
        matches = rounds[0][name][1]
        print(f"{name:11}{len(sources):8,}{matches:9,}{speed:9,.0f}{cost:7.2f}{built[name]:11.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
