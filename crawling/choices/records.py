"""A look and a watch as plain data, for the API and for assistants."""

from typing import Any

from crawling.choices.kinds import listed
from crawling.choices.offers import Choice
from crawling.choices.outlook import outlook_of
from crawling.choices.sight import Sight, Wish
from crawling.choices.watching import Watch
from search.item_details import item_record

MOST_SHOWN = 20


def sight_record(sight: Sight, wish: Wish, *, picks: bool = False) -> dict[str, Any]:
    """The preview is that of the wish's choice, or else of the fitting one."""
    items = [sight.product] if sight.product else listed(sight.document)
    obstacle = sight.obstacle
    return {
        "url": sight.url,
        "kind": None if obstacle else sight.kind,
        "title": sight.title,
        "items": [item_record(item) for item in items[:MOST_SHOWN]],
        "obstacle": obstacle and {"why": obstacle.why, "next_step": obstacle.step},
        "choices": [_choice_record(choice) for choice in sight.choices],
        "preview": None if obstacle else _preview_record(sight, wish),
        "picks": [
            {"id": each["id"], "label": each["label"], "context": each["context"]}
            for each in (sight.picks() if picks else ())
        ],
    }


def watch_record(watch: Watch) -> dict[str, Any]:
    return {
        "site_id": watch.site.pk,
        "url": watch.site.url,
        "choice": watch.choice.name,
        "topic_id": watch.topic and watch.topic.pk,
        "pattern": watch.topic and watch.topic.pattern,
        "notice": watch.notice,
    }


def _choice_record(choice: Choice) -> dict[str, Any]:
    return {"choice": choice.name, "label": choice.label, "asks": choice.asks or None}


def _preview_record(sight: Sight, wish: Wish) -> dict[str, Any]:
    outlook = outlook_of(sight, wish)
    return {
        "choice": outlook.choice.name,
        "pattern": outlook.wanted.pattern or None,
        "today": outlook.today,
        "count": len(outlook.findings),
        "findings": [
            {"title": each.title, "text": each.text, "url": each.url}
            for each in outlook.findings[:MOST_SHOWN]
        ],
        "later": outlook.later,
        "pages": outlook.pages,
        "reading": outlook.reading,
    }
