"""The stored article behind a finding, as clean text with the story's matches marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from search.codec import unpack_document
from search.documents import CELL_EDGE, Block
from search.models import Finding, Page, Subscription
from search.templatetags.marks import marked


@dataclass(frozen=True)
class Article:
    page: Page
    blocks: list[Block]
    published: str
    is_whole: bool  # not only what a feed or a list says of it


def may_have_article(finding: Finding) -> bool:
    is_stored = finding.page_id and finding.subscription_id and not finding.gone
    return bool(is_stored) and finding.item.get("kind", "article") == "article"


def article_of(finding: Finding) -> Article | None:
    """From its own page if that is stored, else from its entry. For the finding's own user only."""
    site = Subscription.objects.filter(pk=finding.subscription_id or 0)
    pages = Page.objects.filter(source__in=site.values("source")).open_to(site)
    pages = pages.exclude(text_hash=0).defer("links")
    own = pages.filter(url=finding.url.partition("#")[0]).first()
    if own and own.pk != finding.page_id:
        return _whole(own, finding.title)
    if (page := own or pages.filter(pk=finding.page_id or 0).first()) is None:
        return None
    document = unpack_document(page.content)
    for item in document.items if finding.item else ():
        is_it = item.url == finding.url if item.url else item.name[:300] == finding.title
        if is_it and not item.main:
            blocks = _readable(document.blocks[item.start : item.end], finding.title)
            return Article(page, blocks, item.date, is_whole=False)
    return _whole(page, finding.title) if own and document.kind != "feed" else None


def _whole(page: Page, title: str) -> Article:
    document = unpack_document(page.content)
    main = [block for block in document.blocks if not (block.chrome or block.doubtful)]
    return Article(page, _readable(main, title), document.published[:10], is_whole=True)


def _readable(blocks: Sequence[Block], title: str) -> list[Block]:
    """Without the title, which stands above it, and without what was forgotten."""
    kept = [block for block in blocks if block.text]
    return [each for at, each in enumerate(kept) if at > 2 or each.text.lower() != title.lower()]


def parts_of(blocks: Sequence[Block], findings: Sequence[Finding]) -> list[dict[str, Any]]:
    """For the template. Rows that follow each other are one table."""
    parts: list[dict[str, Any]] = []
    for is_table, run in groupby(blocks, key=lambda block: CELL_EDGE in block.text):
        if is_table:
            rows = [[_marked(cell, findings) for cell in row.text.split(CELL_EDGE)] for row in run]
            parts.append({"kind": "table", "rows": rows})
        else:
            parts += ({"kind": each.kind, "text": _marked(each.text, findings)} for each in run)
    return parts


def _marked(text: str, findings: Sequence[Finding]) -> str:
    places = ((text.find(finding.text), finding.marks) for finding in findings if finding.marks)
    marks = [(at + a, at + b, name) for at, marks in places if at >= 0 for a, b, name in marks]
    return marked(text, marks)
