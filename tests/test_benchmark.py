"""What `make bench` concludes from its figures, what it refuses, and how it writes them down."""

import sys

import pytest

from benchmarks.processes import environment, measure
from benchmarks.suite import feed_readers
from benchmarks.suite.feeds import read_feeds
from benchmarks.suite.options import AT_ONCE
from benchmarks.suite.pages import on_loopback
from benchmarks.suite.race import linked_pages
from benchmarks.suite.report import Figure, rewritten, summary
from benchmarks.suite.rows import ROWS
from crawling.net.fetcher import FULL_CONCURRENCY
from tests.support.installation import ROOT


def test_the_peers_get_as_many_requests_at_once_as_we_make():
    assert AT_ONCE == FULL_CONCURRENCY


@pytest.mark.parametrize(
    ("value", "must", "aim", "more_is_better", "verdict"),
    [
        (2.99, 3, 5, True, "**missed**"),
        (3, 3, 5, True, "met, short of the aim"),
        (5, 3, 5, True, "aim met"),
        (2.01, 2, 1.2, False, "**missed**"),
        (1.2, 2, 1.2, False, "aim met"),
        (1, 0, None, False, "**missed**"),
        (301, None, 300, False, "short of the aim"),
    ],
)
def test_verdict_follows_the_bounds(value, must, aim, more_is_better, verdict):
    assert Figure("Work", value, "", must, aim, more_is_better).verdict == verdict


def test_the_manual_has_a_place_for_each_row_and_a_stray_figure_is_refused():
    page = (ROOT / "docs" / "performance.md").read_text("utf-8")
    blocks = {name: f"The table of {name}." for name in ("machine", *ROWS)}
    figure = Figure("First crawl, against Scrapy", 1234.0, " times as fast")
    written = rewritten(page, blocks, [figure])
    assert all(written.count(text) == 1 for text in (*blocks.values(), figure.line))
    assert written.partition("## Quality")[2] == page.partition("## Quality")[2]
    assert rewritten(written, blocks, [figure]) == written
    with pytest.raises(SystemExit, match="no place"):
        rewritten(page, {}, [Figure("Unheard of", 1, "")])


def test_targets_are_printed_but_not_written_into_the_manual():
    figure = Figure("Work", 1.5, " times", must=3, aim=5, more_is_better=True)
    assert summary([figure]).endswith("| Work | 1.50 times | ≥ 3 | ≥ 5 | **missed** |")
    assert rewritten("| Work | 9 times |", {}, [figure]) == "| Work | 1.50 times |"


def test_feeds_are_served_whole_and_then_as_unchanged():
    rounds = read_feeds("floor", feed_readers.floor, 4, repeats=1)
    assert [each.requests for each in rounds] == [4, 4]


def test_a_reader_that_skips_a_feed_is_refused():
    def reader(feeds):
        yield from feed_readers.floor(feed_readers.Subscriptions(feeds.folder, feeds.urls[1:], 0))

    with pytest.raises(
        SystemExit, match=r"got \[\] from http://127\.1\.0\.1:\d+/feed.xml, not 200"
    ):
        list(read_feeds("It", reader, 2))


def test_a_reader_that_forgets_its_etags_is_refused():
    def reader(feeds):
        while True:
            yield next(feed_readers.floor(feeds))

    with pytest.raises(SystemExit, match=r"got \[200\] from .*, not 304"):
        list(read_feeds("It", reader, 2, repeats=1))


def test_a_command_is_not_charged_the_memory_of_the_benchmark():
    ballast = b"x" * 100_000_000
    cost, _ = measure([sys.executable, "-c", "pass"], environment())
    assert cost.megabytes < len(ballast) / 1e6


def test_only_linked_pages_are_due(tmp_path):
    (tmp_path / "part").mkdir()
    pages = {"index": "part/a.html#top", "part/a": "../b.html", "b": "gone.html", "stray": "b.html"}
    for name, link in pages.items():
        (tmp_path / f"{name}.html").write_text(f'<a href="{link}">Next</a><a href>Nothing</a>')
    assert linked_pages(tmp_path) == {"/index.html", "/part/a.html", "/b.html"}


@pytest.mark.parametrize(
    ("saved", "served"),
    [
        ('"https://own.example/a"', '"http://here/a"'),
        ('"HTTP://cdn.example:8080/a"', '"http://there/cdn.example/a"'),
        ("a.png 1x, //cdn.example/b.png", "a.png 1x, http://there/cdn.example/b.png"),
        (r'"https:\/\/own.example\/a"', r'"http:\/\/here\/a"'),
        ("https&#x3a;&#x2f;&#x2f;own.example", "http:&#x2f;&#x2f;here"),
        ('"https:/own.example"', '"http://here"'),
        ('"/a/b.html"', '"/a/b.html"'),
        ('"http://intranet/a"', '"http://there/intranet/a"'),
        ('"https://schema.org/Product"', '"https://schema.org/Product"'),
    ],
)
def test_a_saved_page_leads_to_no_real_host(saved, served):
    assert on_loopback(saved, "own.example", "http://here", "http://there") == served
