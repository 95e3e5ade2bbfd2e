import pytest

from crawling.translators import TranslationError, limits, translate
from crawling.translators.docx import read
from crawling.translators.errors import UnreadableError
from search.documents import Link
from tests.support.documents import WORD, docx


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def test_headings_tables_notes_and_links_are_read():
    cells = "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in ("Lamp", "$5"))
    body = f"""<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr>{run("Preise")}</w:p>
        <w:tbl><w:tr>{cells}</w:tr></w:tbl>
        <w:p><w:hyperlink xmlns:r="r" r:id="r1">{run("Mehr")}</w:hyperlink></w:p>"""
    parts = {
        "word/styles.xml": f"""<w:styles {WORD}>
            <w:docDefaults><w:rPr><w:lang w:val="de-DE"/></w:rPr></w:docDefaults>
            <w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style></w:styles>""",
        "word/footnotes.xml": f"<w:footnotes {WORD}><w:p>{run('Netto')}</w:p></w:footnotes>",
        "word/_rels/document.xml.rels": """<Relationships>
            <Relationship Id="r1" Target="https://example.org/" TargetMode="External"/>
            </Relationships>""",
    }
    document = translate(docx(body, parts), "prices.docx")
    assert [block[:2] for block in document.blocks] == [
        ("Preise", "heading"),
        ("Lamp\t$5", "row"),
        ("Mehr", "text"),
        ("Netto", "text"),
    ]
    assert (document.title, document.language) == ("Preise", "de-de")
    assert document.links == (Link("https://example.org/", "Mehr", 2),)


def test_the_text_is_what_word_shows():
    body = f"""<w:p>{run("inter")}<w:r><w:softHyphen/></w:r>{run("national")}
        <w:del>{run(" old")}</w:del><w:ins>{run(" new")}</w:ins>{run(" secret", "<w:vanish/>")}
        <w:r><w:instrText>PAGE</w:instrText><w:txbxContent><w:p>{run("Box")}</w:p></w:txbxContent>
        </w:r></w:p>"""
    assert read(docx(body), "").text == "international new\nBox"


def test_a_zip_bomb_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    with pytest.raises(UnreadableError, match="unpacks to more than 1 MB"):
        read(docx(" " * 2 * limits.MB), "")


@pytest.mark.parametrize("body", [docx("<w:p>"), docx("")[:-30]])
def test_a_broken_file_is_reported_by_name(body):
    with pytest.raises(TranslationError, match=r"a\.docx: it is a broken DOCX"):
        translate(body, "a.docx")
