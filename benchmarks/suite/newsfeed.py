"""What a newsfeed page costs as findings pile up, and what it cost in the release."""

import os
import sys
from pathlib import Path

import benchmarks.scratch  # noqa: F401  (before the release's own benchmarks can shadow it)
from benchmarks.processes import apart
from benchmarks.suite.options import Options
from benchmarks.suite.release import OURS, RELEASE, label, unpacked
from benchmarks.suite.report import Figure, Report, table

Sentences = list[tuple[str, str]]
Milliseconds = dict[int, dict[str, float]]  # by the number of findings, then by the view


def read_sentences(manual: Path) -> Sentences:
    from crawling.translators import translate
    from search.text.sentences import split_sentences

    documents = (translate(f.read_bytes(), f.as_uri()) for f in sorted(manual.glob("*.html"))[::5])
    return [
        (document.title, text)
        for document in documents
        for block in document.blocks
        for text in split_sentences(block.text)
        if 40 < len(text) < 400
    ]


def time_pages(
    checkout: Path | None, sizes: list[int], sentences: Sentences, rounds: int
) -> Milliseconds:
    if checkout:
        sys.path.insert(0, str(checkout))
    from benchmarks.suite import newsfeed_pages

    if checkout and not Path(sys.modules["personalization"].__file__).is_relative_to(checkout):
        raise SystemExit(f"The newsfeed was not loaded from {checkout}.")
    return newsfeed_pages.measure(sizes, sentences, rounds)


def run(options: Options) -> Report:
    sizes = few, _, many = [options.findings * times for times in (1, 10, 100)]
    work = read_sentences(options.manual), 3 * options.rounds
    ours = apart(time_pages, None, sizes, *work)
    measured, (*views, _) = {OURS: ours}, ours[few]
    growth = max(ours[many][view] / ours[few][view] for view in views)
    figures = [Figure(f"Newsfeed with {many:,} findings, against {few:,}", growth, " times", 2)]
    # The release cannot share a PostgreSQL database that a later version has migrated.
    if options.wants(RELEASE) and not os.environ.get("TEST_DATABASE_URL"):
        checkout = unpacked(options.release, options.peers)
        theirs = measured[RELEASE] = apart(time_pages, checkout, sizes, *work)
        for order in ("newest", "relevance"):
            gain = theirs[few][f"Page, {order}"] / ours[few][f"Page, {order}"]
            name = f"A newsfeed page by {order}: CPU, against the release"
            figures.append(Figure(name, gain, " times less", must=3, aim=10, more_is_better=True))
    rows = [
        (label(name, options), f"{size:,}", *(f"{each:,.0f}" for each in times.values()))
        for name, by_size in measured.items()
        for size, times in by_size.items()
    ]
    headings = ("Contender", "Findings", *(f"{view}, ms" for view in ours[few]))
    return Report(figures, table(headings, rows))
