import pytest

from crawling.regions.trial import try_path
from crawling.translators import TranslationError, limits

TABLE = """<h1>Stock</h1><table>
<tr><th rowspan=2>Name<th colspan=2>Price<tr><th>net<th>gross
<tr><td><a href=/p>Pen</a><td rowspan=2>1<td>2
<tr><td>Ink<td>3
<tr><td>Pad</table>"""


def records(markup, path, fields=()):
    return try_path(markup.encode(), "http://a.test/", "page", path, fields)["records"]


@pytest.mark.parametrize("path", ["table", "document.table[0].tr[i:*]"])
def test_a_table_is_named_by_its_header_through_spanning_cells(path):
    assert records(TABLE, path) == [
        {"Name": "Pen", "Price net": "1", "Price gross": "2", "link": "http://a.test/p"},
        {"Name": "Ink", "Price net": "1", "Price gross": "3"},
        {"Name": "Pad"},
    ]


def test_columns_with_no_name_or_the_same_name_stay_apart():
    assert records("<table><tr><th>a<th>a<th><tr><td>1<td>2<td>3</table>", "table") == [
        {"a": "1", "a (2)": "2", "column 3": "3"}
    ]


def test_lists_give_their_items():
    assert records("<ul><li><a href=x>One</a><li>Two</ul>", "ul") == [
        {"text": "One", "link": "http://a.test/x"},
        {"text": "Two"},
    ]
    assert records("<dl><dt>a<dd>1<dt>b</dl>", "dl") == [
        {"term": "a", "definition": "1"},
        {"term": "b", "definition": ""},
    ]


@pytest.mark.parametrize(
    "link",
    ["td[0].a[0].href", "a::attr(href)", ".//a/@href", "document.table[0].tr[i:*].td[0].a[0].href"],
)
def test_a_missing_field_leaves_a_gap_and_shifts_no_other(link):
    found = records(
        TABLE, "document.table[0].tr[i:3-]", [["name", "td[0]"], ["link", link], ["list", "//h1"]]
    )
    assert [list(record.values()) for record in found] == [
        ["Pen", "http://a.test/p", "Stock"],
        ["Ink", "", "Stock"],
        ["Pad", "", "Stock"],
    ]


def test_a_path_that_would_take_hours_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "CHILD_SECONDS", 1)
    with pytest.raises(TranslationError, match="longer than 1 seconds"):
        records("<p>a" * 500, "//*[count(//*[count(//*[count(//*) > 1]) > 1]) > 1]")
