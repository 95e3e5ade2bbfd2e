"""The cost of matching many topics, against few, for the same matches.

Ten topics are about the manual. The others are distinct phrases of two to four words from another
text, less those that match. They are tried as people write them, where words may stand between,
and in quotes.
"""

import random
import re
import time
from pathlib import Path
from pydoc_data.topics import topics as language_reference
from statistics import median

from benchmarks.suite.options import Options
from benchmarks.suite.report import Figure, Report, table
from crawling.translators import translate
from search.patterns import Matcher, compile_pattern
from search.text.words import is_stop_word

MANY = 10_000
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
FEW, BARE, QUOTED = "10", f"{MANY:,}", f"{MANY:,} in quotes"

Pages = list[list[str]]


def read_pages(folder: Path) -> Pages:
    documents = (translate(f.read_bytes(), f.as_uri()) for f in sorted(folder.glob("*.html")))
    return [[block.text for block in document.blocks] for document in documents]


def phrases_in(text: str) -> list[str]:
    phrases = set()
    for run in re.findall(r"[a-z]+(?:\s+[a-z]+)+", text.lower()):
        words = run.split()
        for size in (2, 3, 4):
            for at in range(len(words) - size + 1):
                if not is_stop_word(words[at]) and not is_stop_word(words[at + size - 1]):
                    phrases.add(" ".join(words[at : at + size]))
    return random.Random(1).sample(sorted(phrases), min(len(phrases), 3 * MANY // 2))


def matcher_of(sources: list[str]) -> Matcher[str]:
    return Matcher({source: compile_pattern(source) for source in sources})


def many_topics(phrases: list[str], pages: Pages) -> list[str]:
    matcher = matcher_of(phrases)
    matching = {match.key for blocks in pages for match in matcher.find(blocks, "en")}
    topics = [*TEN_TOPICS, *(phrase for phrase in phrases if phrase not in matching)]
    if len(topics) < MANY:
        raise SystemExit(f"The text gives only {len(topics):,} topics. Use a longer one.")
    return topics[:MANY]


def matching(matcher: Matcher[str], pages: Pages) -> tuple[float, int]:
    started = time.process_time()
    matches = sum(1 for blocks in pages for _ in matcher.find(blocks, "en"))
    return time.process_time() - started, matches


def run(options: Options) -> Report:
    pages, file = read_pages(options.manual), options.phrases
    phrases = phrases_in(file.read_text("utf-8") if file else ".".join(language_reference.values()))
    topics = {
        FEW: list(TEN_TOPICS),
        BARE: many_topics(phrases, pages),
        QUOTED: many_topics([f'"{phrase}"' for phrase in phrases], pages),
    }
    matchers, compiling = {}, {}
    for name, sources in topics.items():
        started = time.process_time()
        matchers[name] = matcher_of(sources)
        compiling[name] = time.process_time() - started
    matching(matchers[FEW], pages)  # or it alone would pay for what is imported on first use
    rounds = [
        {name: matching(matcher, pages) for name, matcher in matchers.items()}
        for _ in range(2 * options.rounds - 1)
    ]
    if len(counts := {matches for each in rounds for _, matches in each.values()}) > 1:
        raise SystemExit(f"The sets of topics differ in their matches: {sorted(counts)}.")
    seconds = {name: median(each[name][0] for each in rounds) for name in topics}
    rows = [
        (name, f"{rounds[0][name][1]:,}", f"{seconds[name]:.2f}", f"{compiling[name]:.2f}")
        for name in topics
    ]
    return Report(
        [
            Figure(
                f"Matching topics: {name}, against {FEW}",
                seconds[name] / seconds[FEW],
                " times",
                must=2,
                aim=1.2,
            )
            for name in (BARE, QUOTED)
        ],
        table(("Topics", "Matches", "Matching all pages, CPU s", "Compiling, CPU s"), rows),
    )
