"""How often a pasted page gets the fitting choice, and how often one click corrects it.

    python -m benchmarks.choices DATA [--errors] [--sets NAME ...]

DATA has web/products, lists, histories and content, as .jsonl.xz. Nothing is fetched, so a feed
that a page announces is taken to be alive.
"""

import argparse
import json
import lzma
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.scratch import open_scratch_store

SETS = ("products", "lists", "histories", "content")
# The kind that fits each set, and each of the content set's types. Forums and services fit several.
FITTING = {
    **dict.fromkeys(("products", "product"), "product"),
    **dict.fromkeys(("lists", "collection", "listing"), "list"),
    **dict.fromkeys(("histories", "article", "documentation"), "document"),
}
Row = dict[str, Any]


def rows_of(data: Path, name: str) -> Iterator[Row]:
    with lzma.open(data / "web" / f"{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if name == "histories":
                row = {"url": "https://example.org/legal/terms", "html": row["steps"][0]["html"]}
            if row.setdefault("type", name) in FITTING:
                yield row


def judge(row: Row) -> Iterator[tuple[str, bool, object]]:
    """Each check on a page: its name, whether it passed, and what was seen."""
    from crawling.choices.kinds import gate_on, kind_of
    from crawling.choices.offers import choices_for
    from crawling.download.loader import read_document
    from crawling.download.outcomes import LoadFailure
    from crawling.net.messages import Response

    body = row["html"].encode(errors="replace")
    response = Response(row["url"], body=body, content_type="text/html; charset=utf-8")
    page = read_document(response)
    if isinstance(page, LoadFailure) or gate_on(page, row["url"]):
        yield "fitting choice", False, "wall"
        return
    kind = kind_of(page, row["url"])
    made = choices_for(page, kind)[0][0].name
    fitting = {"product": {"price", "stock"}, "list": {"items"}, "document": {"text"}}
    if row["type"] == "products":
        fitting["product"] = {"price" if row["in_stock"] else "stock"}
    wanted = FITTING[row["type"]]
    yield "fitting choice", kind == wanted and made in fitting[wanted], f"{kind}: {made}"
    if row["type"] == "products" and row["price"]:
        yield from _prices(row, response, page)
    elif row["type"] == "lists":
        yield from _lists(row, response, page)


def _corrections(response: Any, page: Any, role: str) -> Iterator[Any]:
    from crawling.regions.extractor import read_with
    from crawling.regions.models import Region
    from crawling.regions.picks import picks_on

    for pick in picks_on(response.body, response.url, page.language):
        if pick["role"] == role:
            region = Region(role=role, path=pick["path"], fields=pick["fields"])
            yield read_with(response, page, [region])


def _prices(row: Row, response: Any, page: Any) -> Iterator[tuple[str, bool, object]]:
    from search.news.matching import matches_in
    from search.patterns import Matcher, compile_pattern

    matcher = Matcher({"": compile_pattern("@item price $money")})
    right = [[float(price)] for price in row["price"]]

    def told(document: Any) -> list[float]:
        return [each.parsed["money"]["value"] for each in matches_in(matcher, document).get("", ())]

    picked = [told(each) for each in _corrections(response, page, "price")]
    is_offered = any(each in right for each in picked)
    yield "right price", told(page) in right, told(page)[:5]
    yield "right price among the picks", is_offered, (right, picked)
    yield "right price within one click", is_offered or told(page) in right, ""


def _lists(row: Row, response: Any, page: Any) -> Iterator[tuple[str, bool, object]]:
    def plain(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    names = [plain(item["name"]) for item in row["items"]]

    def f1(document: Any) -> float:
        ours = [name for item in document.items if (name := plain(item.name))]
        found = sum(any(name in each or each in name for each in ours) for name in names)
        return round(2 * min(found, len(ours)) / (len(ours) + len(names)), 2)

    picked = [f1(each) for each in _corrections(response, page, "records")]
    yield "right list (F1 of names 0.8)", f1(page) >= 0.8, f1(page)
    yield "right list among the picks", max(picked, default=0) >= 0.8, picked
    yield "right list within one click", max([f1(page), *picked]) >= 0.8, ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    options = parser.parse_args()
    counts: dict[tuple[str, str], Counter[bool]] = defaultdict(Counter)
    open_scratch_store()
    for row in (row for name in options.sets for row in rows_of(options.data, name)):
        for check, passed, seen in judge(row):
            counts[row["type"], check][passed] += 1
            if options.errors and not passed:
                print(row["type"], check, seen, row["url"][:90], sep="\t")
    for (group, check), count in sorted(counts.items()):
        print(
            f"{group}: {check}: {count[True]}/{count.total()} ({count[True] / count.total():.0%})"
        )


if __name__ == "__main__":
    main()
