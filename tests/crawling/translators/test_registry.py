import pickle
import re
import subprocess
import sys

import billiard
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawling.translators import (
    TranslationError,
    is_heavy,
    limits,
    sniff,
    translate,
    worth_fetching,
)
from tests.support.documents import docx, pdf
from tests.support.installation import ROOT

URL = "https://example.org/file"
SAMPLES = {
    "html": b"<!-- hi -->\n<!DOCTYPE html><p>Hello",
    "feed": b"<?xml version='1.0'?><rss version='2.0'><channel><item><title>Hello</title></item>",
    "json": b'["Hello"]',
    "pdf": pdf(["Hello"]),
    "docx": docx("<w:p><w:r><w:t>Hello</w:t></w:r></w:p>"),
}


@pytest.mark.parametrize("content_type", ["text/html", "text/plain", "image/png"])
@pytest.mark.parametrize("kind", SAMPLES)
def test_a_false_content_type_fools_nothing(kind, content_type):
    document = translate(SAMPLES[kind], f"{URL}.pdf", content_type)
    assert (document.kind, document.text) == (kind, "Hello")


@pytest.mark.parametrize(
    "text", ["Use <b> if a < b.", "[1] A note.", '{"a": 1} is JSON.', "<ann> hi"]
)
def test_text_that_resembles_another_kind_stays_text(text):
    assert translate(text.encode(), "notes.txt").text == text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (b"\x1f\x8b\x08", "an archive"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (bytes(range(256)), "binary data"),
    ],
)
def test_an_unsupported_file_is_named_with_what_it_is(body, cause):
    with pytest.raises(TranslationError, match=f"{URL}: it is .*{cause}"):
        translate(body, URL, "text/html")


def test_only_documents_are_worth_fetching():
    wanted = ["/", "/a.PDF", "/v1.2", "/get?f=a.zip", "/wiki/Node.js"]
    assert all(worth_fetching(f"https://example.zip{path}") for path in wanted)
    assert not any(worth_fetching(f"{URL}{end}") for end in (".JPG?w=2", ".tar.gz", ".css"))


def needs_child(body, content_type=""):
    return is_heavy(sniff(body, URL, content_type), body)


def test_an_ordinary_page_needs_no_child_and_no_heavy_library():
    assert needs_child(SAMPLES["pdf"])
    assert not needs_child(SAMPLES["html"])
    script = "import sys, crawling.translators as t; t.translate(b'<p>a', ''); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "selectolax" in loaded
    assert not {"django", "lxml", "pypdfium2", "feedparser", "chardet"} & set(loaded)


def test_a_heavy_file_is_read_from_inside_celerys_process_pool():
    with billiard.Pool(1) as pool:
        assert pool.apply(translate, (SAMPLES["pdf"], URL)).text == "Hello"


@pytest.mark.parametrize(
    ("unit", "count", "cause"),
    [
        (b"<div></ul>", 6_000, "nested more than 5,000 deep"),
        (b"<span><span></span> <span>", 3_000, "nested more than 5,000 deep"),
        (b"<p><fieldset>", 6_000, "nested more than 5,000 deep"),
        (b"<b>" + b"a" * 2_000_001, 1, "a paragraph of more than 2,000,000 characters"),
        (b"a", 50 * limits.MB, "larger than 32 MB"),
        (b'{"a":', 40_000, "nested too deeply"),
    ],
)
def test_input_past_a_limit_is_refused_with_its_cause(unit, count, cause):
    with pytest.raises(TranslationError, match=cause):
        translate(unit * count, URL)


def test_deep_nesting_and_many_links_within_the_limits_are_read(monkeypatch):
    monkeypatch.setattr(limits, "LINKS", 100)
    document = translate(b"<div>" * 3000 + b"<a href=x>y</a>" * 200, URL)
    assert (document.text, len(document.links)) == ("y" * 200, 100)


def test_markup_that_multiplies_itself_meets_the_memory_cap(monkeypatch):
    monkeypatch.setattr(limits, "CHILD_MEMORY", 200 * limits.MB)
    body = b"<p>" + b"".join(b"<b id=%d>" % n for n in range(4000)) + b"<p>x" * 4000
    with pytest.raises(TranslationError, match="200 MB of memory"):
        translate(body, URL)


def attributes(count):
    return " ".join(f"a{number}" for number in range(count))


@pytest.mark.parametrize(
    "markup",
    [
        lambda: f"<p title='>' {attributes(30_000)}>",
        lambda: f"<p><b {attributes(3000)}>" + "<p>x" * 1900,
        lambda: f"<p><a href='/{'x' * 500_000}'>" + "<p>x" * 1900,
    ],
)
def test_markup_with_few_tags_that_is_costly_all_the_same_goes_to_a_child(markup):
    assert needs_child(markup().encode(), "text/html")


SCRIPTS = {
    "comparisons": "if (a<b && c<i ) n = 1; " * 8000,
    "many": "x=a<1;" * 30_000,
    "strings": "".join(f"s += '<b id={n}><div class=x>..<\\/div>';" for n in range(6000)),
}


@pytest.mark.parametrize("tag", ["script", "SCRIPT type='module'", "style", "textarea"])
@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_is_not_taken_for_markup(script, tag):
    hidden = "<script>a<b</script>"
    body = f"""<html><!--[if IE]>{hidden}<![endif]--><template>{hidden}</template>
        <{tag}>{SCRIPTS[script]}</{tag.split()[0]}><p>Hello""".encode()
    assert not needs_child(body)
    assert translate(body, URL).text.endswith("Hello")


@pytest.mark.parametrize("tag", ['<a title="All"">', "<b it's>", '<p alt="16" screen">'])
def test_a_stray_quote_does_not_make_the_rest_of_the_page_a_tag(tag):
    assert not needs_child(f"<html>{tag}{'<p title=a>Some more words.</p>' * 6000}".encode())


@pytest.mark.parametrize(
    "around",
    [
        "<script>a<b</script>{}",
        "<svg><script>{}</script>",
        "<math><style>{}</style>",
        "<!-- <script> -->{}</script>",
        "<p title='<script>'>{}</script>",
        "<title><script></title>{}</script>",
        "<noscript><!--</noscript><script>-->{}</script>",
        "<frameset><script>{}</script>",
        "<script><!--<script></script><style></script>{}</style>",
        "<scr\0ipt>{}</script>",
        "\x1b$B<script>\x1b(B{}</script>",
    ],
)
def test_costly_markup_that_only_seems_to_be_in_a_script_goes_to_a_child(around):
    for costly in (f"<p {attributes(30_000)}>", f'<p a" {attributes(30_000)} ">', "<p>" * 30_000):
        assert is_heavy("html", around.format(costly).encode())


def test_deep_nesting_that_only_seems_to_be_in_a_script_is_refused():
    with pytest.raises(TranslationError, match="nested more than"):
        translate(b"<html><svg><script>" + b"<div>" * 6000, URL)


def test_markup_that_takes_far_too_long_for_its_size_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "HTML_SECONDS", 1)
    monkeypatch.setattr(limits, "HTML_SECONDS_PER_MB", 0)
    with pytest.raises(TranslationError, match="longer than 1 seconds"):
        translate(f"<p {attributes(500_000)}>".encode(), URL)


def test_text_without_blank_lines_is_cut_at_the_ends_of_sentences(monkeypatch):
    monkeypatch.setattr(limits, "PLAIN_BLOCK_CHARS", 30)
    blocks = translate(b"Rye costs $3 a\nloaf. Tea costs $2 a cup.", URL).blocks
    assert [block.text for block in blocks] == ["Rye costs $3 a loaf.", "Tea costs $2 a cup."]


OPENINGS = [b"", b"<html><title>", b"<html>", b"# ", b'{"title":"', b"<rss><channel><item><title>"]
FRAGMENTS = rb"""<p> <table> <tr> <td> </table> <dl> <dt> <dd> </dl> <br> <pre> <nav> </a> <svg>
    word <img/src=i> <a/href=x> &#0; &#xD800; &#55357; &#27; \u0000 \ud800 "}
    </title></item>""".split()


@given(
    st.sampled_from(OPENINGS),
    st.lists(st.sampled_from([*FRAGMENTS, b"\0", b"\xed\xa0\x80", b"\xff", b" "]), max_size=30),
    st.sampled_from(["", "text/markdown", "text/html; charset=utf-16"]),
)
def test_any_bytes_give_clean_text_or_a_cause(opening, fragments, content_type):
    try:
        document = translate(opening + b"".join(fragments), URL, content_type)
    except TranslationError as error:
        refusal = error.cause
    else:
        refusal = ""
        texts = [document.title, *(each.text for each in (*document.blocks, *document.links))]
        assert not re.search("[\0-\x08\n-\x1f\ud800-\udfff]", "".join(texts))
        assert all(block.text for block in document.blocks)
        places = [each.block for each in (*document.links, *document.images)]
        assert all(-1 <= place < len(document.blocks) for place in places)
    assert "parser failed" not in refusal


def test_document_crosses_between_processes_whole():
    document = translate(b"<title>Tea</title><h1>Tea</h1><a href=/1><img src=1.jpg>Now $5</a>", URL)
    assert repr(pickle.loads(pickle.dumps(document))) == repr(document)
