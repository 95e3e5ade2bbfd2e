from datetime import timedelta

import pytest
from django.utils import timezone

from aigents_lib.prepared import fetch, has_rows, prepared, save_fields, update_rows
from crawling.models import Schedule, Site
from crawling.sites import add_site
from search.models import Source, SpecialistTerm


def test_query_is_built_once_for_each_user_and_its_rows_are_fresh(user, other_user):
    built = []

    @prepared
    def terms(owner, prefix):
        built.append(owner)
        found = SpecialistTerm.objects.filter(user=owner, text__startswith=prefix)
        return found.values_list("text")

    assert terms(user, "50%") == []
    SpecialistTerm.objects.create(user=user, text="50% off")
    assert (terms(user, "50%"), terms(other_user, "50%")) == ([("50% off",)], [])
    assert built == [user, other_user]


def test_query_that_can_match_nothing_gives_no_rows(db):
    assert prepared(lambda: SpecialistTerm.objects.filter(pk=2**70).values_list("pk"))() == []


@pytest.fixture
def sites(user):
    return [
        add_site(user, f"http://127.0.0.1/{n}'%s", paused=n == 1, depth=n or None) for n in range(3)
    ]


def plain(row):
    return {k: v for k, v in vars(row).items() if k != "_state"} if hasattr(row, "pk") else row


def test_rows_are_those_that_the_orm_gives(sites):
    Schedule.objects.update(notes={"a": [1, "é"]}, interval=timedelta(hours=2))
    shapes = [
        Site.objects.order_by("pk"),
        Site.objects.order_by("pk").defer("name"),
        Site.objects.order_by("-pk").values_list(
            "source__schedule__notes", "max_time", "paused", "pk"
        ),
        Site.objects.exclude(source__url__contains="2")
        .order_by("pk")
        .values_list("created_at", flat=True),
    ]
    conditions = [
        *({"source": site.source_id} for site in sites),
        *({"source__url": site.url, "paused": False} for site in sites),
        *({"pk__in": [site.pk for site in sites[:n]]} for n in range(4)),
        *({"created_at__lt": site.created_at} for site in sites),
        *({"depth": None}, {"depth__isnull": False}, {"depth__gte": 2}, {"paused": True}),
    ]
    for rows in shapes:
        for each in conditions:
            expected = list(map(plain, rows.filter(**each)))
            assert list(map(plain, fetch(rows, **each))) == expected, each
            assert has_rows(rows, **each) == bool(expected)


def test_value_that_would_need_converting_is_refused(sites):
    with pytest.raises(TypeError, match="Source"):
        fetch(Site.objects, source=sites[0].source)


def test_update_writes_what_the_orm_reads_back_and_only_where_asked(sites):
    schedule = Schedule.objects.get(pk=sites[0].source_id)
    new = {"notes": {"a": "%s"}, "interval": timedelta(days=3), "checked_at": timezone.now()}
    vars(schedule).update(new, error="unsaved")
    save_fields(schedule, *new, "crawl")
    assert list(Schedule.objects.exclude(checked_at=None).values(*new, "error")) == [
        new | {"error": ""}
    ]
    assert update_rows(Source, {"pk": schedule.pk, "title": "other"}, title="new") == 0
    assert update_rows(Source, {"pk": schedule.pk, "title": ""}, title="new") == 1
    assert update_rows(Schedule, {"checked_at": None}, failures=2) == len(sites) - 1
