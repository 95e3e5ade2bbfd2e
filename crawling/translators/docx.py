"""Word's DOCX: paragraphs, headings, tables, text boxes, notes and links."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from lxml import etree

from aigents_lib.encoding import decode_as
from crawling.net.urlnorm import normalise
from crawling.translators import limits
from crawling.translators.cleanup import BLANK_LINE, clean, label, language_tag
from crawling.translators.errors import UnreadableError
from crawling.translators.html.flow import join_cells
from crawling.translators.hyphens import SOFT_HYPHEN, LineJoiner, without_ligatures
from crawling.translators.safe_xml import defused
from crawling.translators.xml import SAFE_OPTIONS, Element, local_name
from search.documents import Block, Document, Link

_MAIN_PART = re.compile(r"word/document\d*\.xml")
_HEADING_STYLE = re.compile(r"heading ?\d|title", re.IGNORECASE)
_SIGNS = {"br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-", "softHyphen": SOFT_HYPHEN}
# Tracked deletions, the second copy of a drawing, and readings above Japanese text.
_UNSEEN = ("{*}del", "{*}moveFrom", "{*}Fallback", "{*}rt")
_OFF = ("0", "false", "off")


def read(body: bytes, url: str) -> Document:
    try:
        with ZipFile(BytesIO(body)) as archive:
            main = next(filter(_MAIN_PART.fullmatch, archive.namelist()), None)
            if main is None:
                raise UnreadableError("it is an archive, not a DOCX file")
            texts = (main, "word/footnotes.xml", "word/endnotes.xml")
            others = ("word/styles.xml", "docProps/core.xml", f"word/_rels/{main[5:]}.rels")
            *parts, styles, properties, relations = _parts(archive, texts + others)
    except (BadZipFile, EOFError, zlib.error, etree.XMLSyntaxError) as error:
        raise UnreadableError("it is a broken DOCX file") from error
    reader = _Reader(parts, styles, relations, url)
    for part in parts:
        reader.read(part)
    blocks = reader.blocks
    title = label(properties.findtext("{*}title") or "") or label(blocks[0].text if blocks else "")
    return Document(
        kind="docx",
        title=title,
        language=_language(parts[0], styles),
        blocks=tuple(blocks),
        links=tuple(reader.links[: limits.LINKS]),
    )


def _parts(archive: ZipFile, names: tuple[str, ...]) -> list[Element]:
    """The root of each part; an empty element for one that is missing."""
    present = [member for member in archive.infolist() if member.filename in names]
    if sum(member.file_size for member in present) > limits.UNPACKED_BYTES:
        raise UnreadableError(f"it unpacks to more than {limits.UNPACKED_BYTES // limits.MB} MB")
    roots = {}
    for member in present:
        if member.flag_bits & 1:
            raise UnreadableError("it is encrypted, and opens only with a password")
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile
        with archive.open(member) as stream:
            # Asking for the stated size bounds a member that understates it.
            source = decode_as(stream.read(member.file_size), "", "xml")
        roots[member.filename] = etree.fromstring(defused(source), etree.XMLParser(**SAFE_OPTIONS))
    return [roots.get(name, etree.Element("missing")) for name in names]


class _Reader:
    def __init__(self, parts: list[Element], styles: Element, relations: Element, url: str) -> None:
        self.blocks: list[Block] = []
        self.links: list[Link] = []
        for part in parts:
            etree.strip_elements(part, *_UNSEEN)
        lines = (line for part in parts for each in part.iter("{*}p") for line in _lines(each))
        self._joiner = LineJoiner(lines)
        self._headings = {
            _attribute(style, "styleId")
            for style in styles.iter("{*}style")
            if _HEADING_STYLE.fullmatch(_value(style, "{*}name")) or _has_outline_level(style)
        }
        self._targets = {
            relation.get("Id"): normalise(relation.get("Target", ""), url)
            for relation in relations
            if relation.get("TargetMode") == "External"
        }

    def read(self, container: Element) -> None:
        for child in container:
            name = local_name(child)
            if name == "p":
                self._paragraph(child)
            elif name == "tr":
                self._row(child)
            else:
                self.read(child)

    def _paragraph(self, paragraph: Element) -> None:
        style = _value(paragraph, "{*}pPr/{*}pStyle")
        is_heading = style in self._headings or _HEADING_STYLE.fullmatch(style)
        for part in BLANK_LINE.split("\n".join(_lines(paragraph))):
            if text := clean(self._joiner.join(part.split("\n"))):
                heading = is_heading or _has_outline_level(paragraph)
                self.blocks.append(Block(text, "heading" if heading else "text"))
        for link in paragraph.iterfind("{*}hyperlink"):
            if url := self._targets.get(_attribute(link, "id")):
                self.links.append(Link(url, label(" ".join(_lines(link))), len(self.blocks) - 1))
        self.read(paragraph)  # its text boxes

    def _row(self, row: Element) -> None:
        start, first_link = len(self.blocks), len(self.links)
        cells = []
        for cell in row:
            edge = len(self.blocks)
            self.read(cell)
            cells.append(self.blocks[edge:])
        if joined := join_cells([cell for cell in cells if cell]):
            self.blocks[start:] = [joined]
            self.links[first_link:] = [x._replace(block=start) for x in self.links[first_link:]]


def _lines(element: Element) -> list[str]:
    return [clean(line) for line in without_ligatures("".join(_pieces(element))).split("\n")]


def _pieces(element: Element) -> Iterator[str]:
    for child in element:
        name = local_name(child)
        if name == "t":
            yield (child.text or "").replace("\n", " ")
        elif name in _SIGNS:
            yield _SIGNS[name]
        elif name not in ("p", "pPr", "rPr") and not _is_hidden(child):
            yield from _pieces(child)


def _is_hidden(run: Element) -> bool:
    vanish = run.find("{*}rPr/{*}vanish")
    return vanish is not None and _attribute(vanish, "val") not in _OFF


def _has_outline_level(element: Element) -> bool:
    return _value(element, "{*}pPr/{*}outlineLvl") not in ("", "9")


def _language(document: Element, styles: Element) -> str:
    """The default language, unless the text is marked with another."""
    default = _value(styles, "{*}docDefaults//{*}lang")
    marked = Counter(_attribute(mark, "val") for mark in document.iter("{*}lang"))
    runs = sum(1 for _ in document.iter("{*}r"))
    return language_tag(
        next((tag for tag, count in marked.most_common(1) if count > runs / 2), default)
    )


def _value(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else _attribute(found, "val")


def _attribute(element: Element, name: str) -> str:
    """By local name, since strict and transitional files use different namespaces."""
    return next((str(value) for key, value in element.items() if key.endswith("}" + name)), "")
