import json

from tests.support.website import Reply

PAGE = '<meta charset=gbk><ul><li><a href="a/1.html">第一</a><li><a href="/2">第二</a></ul>'


def test_a_file_is_decoded_as_a_browser_does(aigents, tmp_path):
    (tmp_path / "page.html").write_bytes(PAGE.encode("gbk"))
    result = aigents("extract", str(tmp_path / "page.html"), "--path", "document.ul[0].li[i:*]")
    assert (result.returncode, result.stdout) == (0, "第一\n第二\n")


def test_links_of_a_fetched_page_are_whole_addresses(aigents, website):
    website["/list/"] = Reply(PAGE.encode("gbk"), content_type="text/html")
    result = aigents("extract", website.url("/list/"), "--path", "//a/@href", "--json")
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"value": website.url("/list/a/1.html")},
        {"value": website.url("/2")},
    ]


def test_a_bad_path_is_refused_before_anything_is_fetched(aigents, website):
    result = aigents("extract", website.url(), "--path", "document.ul[0")
    assert (result.returncode, website.hits) == (2, [])
    assert result.stderr == 'DOM path, column 12: "[" is never closed.\n'
