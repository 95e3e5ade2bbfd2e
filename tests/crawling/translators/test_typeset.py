import pytest

from crawling.translators import TranslationError, limits, translate
from crawling.translators.hyphens import LineJoiner
from tests.support.documents import distilled, docx, pdf, postscript
from tests.support.programs import require

LINES = ["On Monday the board approved the acqui-", "sition of Widget Labs for", "$12 million."]
SENTENCE = "On Monday the board approved the acquisition of Widget Labs for $12 million."
RUNS = "<w:br/>".join(f"<w:t>{line}</w:t>" for line in LINES)
FILES = {
    "pdf": lambda: distilled(postscript(LINES)),
    "ps": lambda: require("gs", "ghostscript") and postscript(LINES),
    "docx": lambda: docx(f"<w:p><w:r>{RUNS}</w:r></w:p>"),
}


def blocks(body):
    return translate(body, "https://example.org/report").blocks


@pytest.mark.parametrize("ending", FILES)
def test_match_finds_a_sentence_with_a_word_broken_across_lines(aigents, tmp_path, ending):
    file = tmp_path / f"report.{ending}"
    file.write_bytes(FILES[ending]())
    [found] = aigents.json("match", "acquisition of $company for $money", file)
    assert found["text"] == SENTENCE
    assert found["vars"] == {"company": "Widget Labs", "money": "$12 million"}


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["an inter-", "national deal"], "an international deal"),
        (["INTER-", "NATIONAL"], "INTERNATIONAL"),
        (["a well-", "known firm"], "a well-known firm"),
        (["Hewlett-", "Packard"], "Hewlett-Packard"),
        (["COVID-", "19"], "COVID-19"),
        (["a co-op, a co-", "op"], "a co-op, a co-op"),
        (["data base database data-", "base"], "data base database database"),
        (["pre-", "and post-war"], "pre- and post-war"),
        (["a dash -", "here"], "a dash - here"),
        (["软件", "包"], "软件包"),
    ],
)
def test_a_hyphen_stays_only_where_it_belongs_to_the_word(lines, joined):
    assert LineJoiner(lines).join(lines) == joined


def test_a_pdf_has_headings_paragraphs_and_whole_ligatures():
    page = [("Annual report", 72, 740, 20), "The \xaerst of two paragraphs runs", "over two lines."]
    assert [(block.text, block.kind) for block in blocks(pdf([*page, "", "Second one"]))] == [
        ("Annual report", "heading"),
        ("The first of two paragraphs runs over two lines.", "text"),
        ("Second one", "text"),
    ]


def test_a_sentence_runs_past_page_furniture_and_links_to_the_page_where_it_starts():
    def page(number, text):
        return [("Acme report", 72, 760, 12), text, (str(number), 300, 40, 12)]

    found = blocks(pdf(page(1, "The board approved the acqui-"), page(2, "sition. Sales rose.")))
    assert [(block.text, block.anchor) for block in found if not block.chrome] == [
        ("The board approved the acquisition.", "#page=1"),
        ("Sales rose.", "#page=2"),
    ]


def test_short_lines_are_apart_unless_a_sentence_was_broken_early():
    page = [
        "Price: $10",
        "Acme Corp has acquired",
        "Widget Labs, a maker of lamps, from its founders.",
    ]
    assert [block.text for block in blocks(pdf(page))] == [page[0], " ".join(page[1:])]


def test_a_sentence_runs_into_the_next_column():
    page = ["The left column has a first line", "and then it ends in the middle"]
    [block] = blocks(pdf([*page, ("of a sentence.", 320, 700, 12)]))
    assert block.text.endswith("in the middle of a sentence.")


def test_words_that_only_letter_spacing_sets_apart_are_words():
    program = b"""%!PS\n/Times-Roman 10 selectfont 72 700 moveto
        (mak) show 2.5 0 (es) ashow -2.5 0 rmoveto (ure of it w) show -2.6 0 32 (ork s) widthshow
        showpage"""
    assert blocks(distilled(program))[0].text == "make sure of it works"


def test_a_pdf_gives_its_title_and_links():
    marks = b"""%!PS\n[/Title (Prices) /DOCINFO pdfmark [/Rect [0 0 9 9] /Subtype /Link
        /Action <</Subtype /URI /URI (https://example.org/more)>> /ANN pdfmark\n"""
    document = translate(distilled(marks + postscript(LINES)), "report.pdf")
    assert document.title == "Prices"
    assert [link.url for link in document.links] == ["https://example.org/more"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda: distilled(postscript(LINES), "-sOwnerPassword=a", "-sUserPassword=b"),
            "encrypted",
        ),
        (lambda: pdf([]), "scan"),
        (lambda: pdf(LINES)[:60], "broken PDF"),
        (lambda: require("gs", "ghostscript") and b"%!PS\nnonsense", "PostScript that is broken"),
    ],
)
def test_an_unreadable_file_is_reported_by_name(make, cause):
    with pytest.raises(TranslationError, match=f"read /my files/report: .*{cause}"):
        translate(make(), "file:///my%20files/report")


def test_postscript_cannot_read_our_files(tmp_path):
    require("gs", "ghostscript")
    (tmp_path / "private").write_text("x")
    with pytest.raises(TranslationError, match="safe mode"):
        blocks(f"%!PS\n({tmp_path}/private) (r) file pop\n".encode() + postscript(LINES))


def test_postscript_that_never_ends_is_stopped(monkeypatch):
    require("gs", "ghostscript")
    monkeypatch.setattr(limits, "CHILD_SECONDS", 1)
    with pytest.raises(TranslationError, match="longer than 1 seconds"):
        blocks(b"%!PS\n{} loop")


def test_without_ghostscript_the_message_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TranslationError, match="apt-get install ghostscript"):
        blocks(postscript(LINES))
