import pytest

from crawling.translators import TranslationError, translate

URL = "https://example.org/data"


def test_each_json_object_is_a_row_with_numbers_as_spelt():
    body = b"""{"items": [{"name": "Lamp", "offer": {"price": 5.50}, "tags": ["a", "b"], "x": null},
        {"sold": true, "body": "<p>See https://example.org/more.</p>"}]}"""
    document = translate(body, URL)
    assert document.text.splitlines() == [
        "name: Lamp\ttags: a, b\toffer price: 5.50",
        "sold: true",
        "See https://example.org/more.",
    ]
    assert [(link.url, link.block) for link in document.links] == [("https://example.org/more", 2)]


def test_json_lines_are_read():
    assert translate(b'{"a": 1}\r\n{"a": 2}\r\n', URL).text == "a: 1\na: 2"


def test_cut_off_json_is_reported_with_its_place():
    with pytest.raises(TranslationError, match=r"broken JSON \(line 2, column 6"):
        translate(b'{"a": 1,\n "b":', URL)


def test_each_xml_record_is_a_row():
    body = b'<?xml version="1.0"?><all><it id="1"><name>Lamp</name><price>5</price></it></all>'
    assert translate(body, URL).text == "id: 1\tname: Lamp\tprice: 5"


def test_markdown_is_read_as_the_page_it_stands_for():
    text = "---\ntitle: 'Prices'\n---\n# Lamps\nNow **5**\n[euros](more).\n\na|b\n-|-\n1|2\n"
    document = translate(text.replace("\n", "\r\n").encode(), f"{URL}.md", "text/plain")
    assert (document.kind, document.title) == ("markdown", "Prices")
    assert document.text == "Lamps\nNow 5 euros.\na\tb\n1\t2"
    assert document.links[0].url == "https://example.org/more"
