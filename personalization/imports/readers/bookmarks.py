"""Bookmarks: the HTML that every browser exports, Chrome's JSON file and Firefox's JSON backup."""

from personalization.imports.readers.tags import tags_named
from personalization.imports.readers.upload import Upload, objects_in
from personalization.imports.result import FileContents


def read_html(upload: Upload) -> FileContents:
    contents = FileContents()
    for attributes, title, _, cut, *_ in tags_named("a", upload.text):
        if cut:
            contents.skips.add("the file ends in the middle of it")
        elif "href" in attributes:
            labels = attributes.get("tags", "").replace(",", " ")
            contents.add_page(attributes["href"], f"{title} {labels}")
    return contents


def read_json(upload: Upload) -> FileContents:
    contents, roots = FileContents(), upload.json.get("roots")
    nodes = objects_in(list(roots.values())) if isinstance(roots, dict) else [upload.json]
    for node in nodes:
        nodes += objects_in(node.get("children"))
        if url := node.get("url") or node.get("uri"):
            contents.add_page(url, node.get("name") or node.get("title"))
    return contents
