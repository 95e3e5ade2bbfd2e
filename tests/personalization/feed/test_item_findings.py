"""A finding about an item carries its name, link, image and fields wherever it is shown."""

import csv
import io
import json
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from aigents_lib.errors import BadInputError
from personalization.alerts.stories import Story
from personalization.chat.actions.news import _fields
from personalization.chat.conditions import conditions_of
from personalization.feed.records import finding_lines
from personalization.imports.exporter import as_json
from personalization.imports.schema import FindingEntry
from personalization.syndication.formats import entry_of, items_of
from search.index.writer import index_findings
from search.models import Finding
from search.topics import watch_for
from search.values.history import histories
from tests.support.stored import HOSTILE, is_inert, stored_site

FIELDS = {"kind": "product", "old_price": 30.0, "currency": "USD", "availability": "in_stock"}


@pytest.fixture
def found(user):
    site = stored_site(user, "Welcome.")
    topic = watch_for(user, site, "price $money")

    def found(name, price, series, days_ago=0, **more):
        finding = Finding.objects.create(
            user=user,
            subscription=site,
            topic=topic,
            url=f"{site.url}{series}",
            title=name,
            image_url=f"{site.url}{series}.png",
            text=f"price ${price} · in stock",
            vars={"money": f"${price}"},
            parsed={"money": {"kind": "money", "value": price, "currency": "USD"}},
            item={**FIELDS, "price": price, **more.pop("fields", {})},
            series=series,
            found_at=timezone.now() - timedelta(days=days_ago),
            **more,
        )
        index_findings([finding])
        return finding

    return found


def test_plain_text_names_the_item_and_repeats_nothing(found, user):
    finding = found("Steel kettle", 24.99, 1, previous_vars={"money": "$27"})
    line = "Steel kettle: price $24.99 · in stock · was $30"
    assert finding_lines(finding) == [line, "money: $27 → $24.99", finding.url]
    told = Story([finding]).text
    assert (told.headline, told.details) == (
        "Steel kettle: $27 → $24.99 (−7%)",
        ["was $30 · in stock"],
    )
    entry = entry_of(items_of(user, [finding.pk])[0], "http://localhost")
    assert entry.title == "Steel kettle: price $24.99 · in stock"
    assert "<s>$30</s>" in entry.html


def test_pages_show_its_fields_as_text(found, signed_in):
    finding = found("Steel kettle", 24.99, 1, fields={"place": HOSTILE})
    values = reverse("search:values", args=[finding.topic_id])
    for path in (reverse("feed:index"), values, "/search/?q=kettle"):
        page = signed_in.get(path)
        assert is_inert(page), path
        assert all(part in page.text for part in ("Steel kettle", "<s>$30</s>", finding.url))


def test_each_item_has_a_named_line_and_a_row_with_its_fields(found, signed_in):
    found("Steel kettle", 27, 1, days_ago=2)
    found("Toaster", 27, 2, days_ago=2)
    topic = found("Steel kettle", 24.99, 1, previous_text="price $27 · in stock").topic
    [history] = histories(topic)
    lines = {name: [value for _, value in points] for name, points in history.lines.items()}
    assert lines == {"Steel kettle": [27, 24.99], "Toaster": [27]}
    sheet = (
        signed_in.get(reverse("search:values-csv", args=[topic.pk])).getvalue().decode("utf-8-sig")
    )
    row = next(csv.DictReader(io.StringIO(sheet)))
    assert (row["title"], row["item availability"]) == ("Steel kettle", "in_stock")


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("price < 25", True),
        ("price > 25", False),
        ("place is Leeds", True),
        ("date > 2027-04-01", False),
    ],
)
def test_chat_conditions_reach_its_fields(found, condition, holds):
    finding = found("Steel kettle", 24.99, 1, fields={"place": "Leeds", "date": "2027-03-14"})
    assert conditions_of(condition)[0].holds(_fields(finding)) == holds


def test_export_keeps_its_fields_and_import_checks_them(found, user):
    finding = found("Steel kettle", 24.99, 1)
    [entry] = json.loads("".join(as_json(user)))["findings"]
    assert FindingEntry().run_validation(entry)["item"] == finding.item
    with pytest.raises(BadInputError, match='"price"'):
        FindingEntry().run_validation(entry | {"item": {"price": "cheap"}})
