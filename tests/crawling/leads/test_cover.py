from hypothesis import given
from hypothesis import strategies as st

from crawling.leads.cover import above, lead_order
from crawling.leads.overview import coverage_of
from tests.support.watching import links
from tests.support.website import html

PAGES = "abcdefgh"
graphs = st.fixed_dictionaries({page: st.sets(st.sampled_from(PAGES)) for page in PAGES})


@given(graphs)
def test_each_lead_is_the_best_left_and_every_linked_page_is_covered_once(graph):
    uncovered = set(graph)

    def worth(page):
        children = (graph[page] & uncovered) - {page}
        return len(children), sum(len(graph[child]) for child in children)

    for url, gain, covers in lead_order(graph):
        assert worth(url) == max(map(worth, graph))
        assert (gain, covers) == (worth(url)[0], len((graph[url] | {url}) & uncovered))
        uncovered -= graph[url] | {url}
    assert not any(worth(page)[0] for page in graph)


def test_pages_that_link_to_each_other_give_no_loop():
    assert [lead.url for lead in lead_order({"a": "b", "b": "a"})] == ["a"]


def test_threshold_cuts_the_order():
    order = lead_order({"a": "bcd", "b": "e", "c": "", "d": "", "e": ""})
    assert [[lead.url for lead in above(order, at)] for at in (1, 2, 4)] == [["a", "b"], ["a"], []]


def test_later_crawl_enters_at_the_leads_and_asks_for_no_more(website, watch):
    items = [f"/item/{at}" for at in range(8)]
    website["/"] = html(links("/a"))
    website["/a"] = html(links("/b"))
    website["/b"] = html(links("/list"))
    website["/list"] = html(links(*items))
    for item in items:
        website[item] = html(f"<p>About {item}.")
    watched = watch("kettle")
    watched.crawl()
    first, coverage = website.take_paths(), coverage_of(watched.site)
    assert coverage.leads[0] == (website.url("/list"), 8, 9)
    assert coverage.covered == coverage.pages == 12

    watched.crawl(full=True)
    assert sorted(website.take_paths()) == sorted(first)
    watched.site.max_pages = 2
    watched.site.save()
    watched.crawl(full=True)
    assert website.take_paths()[-2:] == ["/", "/list"]
