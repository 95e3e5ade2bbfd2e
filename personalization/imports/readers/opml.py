"""OPML: every outline with an address is a site, and the folders around it are its tags."""

from collections.abc import Iterator

from aigents_lib.errors import BadInputError
from personalization.imports.readers.tags import Tag, tags_named
from personalization.imports.readers.upload import Upload
from personalization.imports.result import FileContents, SiteRow

MOST_TAGS = 20


def read(upload: Upload) -> FileContents:
    contents = FileContents()
    for outline, folders in _with_folders(upload.text):
        attributes, line = outline.attributes, outline.line
        url, name = _address(outline), _name(outline)
        if outline.cut:
            contents.skips.add("the file ends in the middle of it", f"Line {line}: {name}")
        elif url:
            # Our own export gives a page's address as both.
            is_feed = url != attributes.get("htmlurl")
            row = SiteRow(url, "" if name == url else name, place=f"Line {line}", is_feed=is_feed)
            categories = attributes.get("category", "").replace(",", "/").split("/")
            contents.add_site(row._replace(tags=(*folders, *categories[:MOST_TAGS])))
        elif "xmlurl" in attributes or attributes.get("type", "").lower() in ("rss", "atom"):
            contents.skips.add("no address", f"Line {line}: {name}")
    if not contents.sites and not contents.skips.counts:
        raise BadInputError("It is OPML, but no outline in it has an address (xmlUrl).")
    return contents


def _with_folders(source: str) -> Iterator[tuple[Tag, list[str]]]:
    around: list[Tag] = []
    closes_feeds = True
    for outline in tags_named("outline", source):
        if around and not outline.closed and around[-1].attributes.get("xmlurl"):
            # A feed holds no outlines, so this file leaves its feeds unclosed.
            around.pop()
            closes_feeds = False
        del around[max(len(around) - outline.closed, 0) :]
        yield outline, [_name(each) for each in around[:MOST_TAGS]]
        if not outline.is_empty and (closes_feeds or not _address(outline)):
            around.append(outline)


def _address(outline: Tag) -> str:
    return next(filter(None, map(outline.attributes.get, ("xmlurl", "url", "htmlurl"))), "")


def _name(outline: Tag) -> str:
    return outline.attributes.get("title") or outline.attributes.get("text", "")
