import csv
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from aigents_lib.errors import BadInputError
from crawling.crawler.runner import crawl_now
from crawling.sites import add_site, sites_of, update_site
from personalization.feed.feedback import give_feedback, mark_read
from personalization.feed.newsfeed import feed_page
from personalization.feed.selection import FeedQuery
from personalization.imports.exporter import as_csv, as_json, as_opml
from personalization.imports.importer import import_file
from personalization.suggestions.offers import open_suggestions
from search.models import Source
from search.topics import save_topic
from tests.support.interests import BREAD, OTHERS, STARS
from tests.support.stored import HOSTILE, is_inert, store, stored_site

BOOKMARKS = "<!DOCTYPE NETSCAPE-Bookmark-file-1>" + "".join(
    f'<DT><A HREF="https://{host}/secret{at}?from=mail">{title} | The Daily</A>'
    for host, titles in {"bread.example": BREAD, "stars.example": STARS}.items()
    for at, title in enumerate(titles)
)


@pytest.fixture
def bring(tmp_path, user):
    def bring(text, who=user):
        (path := tmp_path / "file").write_text("".join(text), "utf-8")
        return import_file(who, path).record()

    return bring


def without_ids(user):
    exported = json.loads("".join(as_json(user)))
    places = {site["id"]: at for at, site in enumerate(exported["sites"])}
    for section in ("sites", "topics", "findings", "facts"):
        for entry in exported[section]:
            entry.update(id=0, topic_id=0, site_id=places.get(entry.get("site_id")))
            for name in ("sites", "published_sites"):
                entry[name] = [places[pk] for pk in entry.get(name, ())]
    return exported


def test_report_tells_added_had_and_skipped(bring, user):
    add_site(user, "a.example", name="Mine")
    report = bring(
        "url,name,topic\na.example,Other,rye\nb.example,B,Rye\nc.example,,{\nc.example\nc.example\nnope\n"
    )
    assert (report["added"], report["already_had"]) == ({"sites": 2, "topics": 1}, {"sites": 1})
    assert sorted(each["examples"][0][:6] for each in report["skipped"]) == [
        f"Line {number}" for number in (4, 6, 7)
    ]
    assert sorted(site.name for site in user.topics.get().subscriptions.all()) == ["B", "Mine"]
    assert {site.status for site in sites_of(user)} == {"waiting"}


def test_site_that_another_user_watches_is_shared_and_tried_at_once(bring, user, other_user):
    stored_site(other_user, "Rye costs $3.")
    bring("url,topic\nshop.example,costs $money\n")
    assert Source.objects.count() == 1
    assert user.findings.get().vars == {"money": "$3"}


def test_large_opml_takes_two_queries_a_site(bring, django_assert_max_num_queries):
    outlines = "".join(f'<outline xmlUrl="https://s{n}.example/feed"/>' for n in range(300))
    with django_assert_max_num_queries(650):
        assert bring(f"<opml>{outlines}</opml>")["added"] == {"sites": 300}


def test_bookmarks_become_suggestions_and_are_not_kept(bring, user):
    bring(BOOKMARKS)
    assert {each.value for each in open_suggestions(user)} == {
        *("sourdough", "telescope", "https://bread.example/", "https://stars.example/")
    }
    assert not Source.objects.exists()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            stored = str(cursor.fetchall()).lower()
            assert not any(word in stored for word in ("secret0", "from=mail", "collimating"))
    assert bring(BOOKMARKS)["added"] == {}


def test_bookmarks_give_a_starting_relevance(bring, user):
    site = stored_site(user, "Welcome.", all_news=True)
    for number, text in enumerate(["A new sourdough bakery opens", *OTHERS]):
        store(site, str(number), text, title="")
    bring(BOOKMARKS)
    assert "sourdough" in feed_page(user, FeedQuery()).items[0].finding.text


def test_export_comes_back_whole_and_old_facts_stay_old(bring, user, other_user, watch, website):
    def crawl(price):
        website["/"] = f"<p>The oven costs {price} today.</p><p>The pot costs $1 today.</p>"
        crawl_now(sites_of(other_user).first() or watched.site, full=True)

    watched = watch(depth=0, name="Shop")
    cost = save_topic(user, "costs", sites=[])
    switches = {"word_forms": True, "surroundings": True}
    save_topic(user, "costs $money", name="prices", sites=[watched.site], **switches)
    save_topic(user, "@prices $when", domains={"when": "today"}, topic=cost, public=True)
    update_site(add_site(user, "paused.example"), paused=True, max_pages=7)
    for price in ("$10", "$12", "$10"):
        crawl(price)
    first, second, third, *_ = user.findings.order_by("pk")
    give_feedback(user, first, 1)
    give_feedback(user, second, -1)
    mark_read(user, [third.pk])
    user.findings.filter(text__contains="pot", feedback=None, read_marks=None).delete()
    exported, before = "".join(as_json(user)), without_ids(user)
    user.delete()
    Source.objects.all().delete()

    assert not bring(exported, other_user)["skipped"]
    assert without_ids(other_user) == before
    assert other_user.topics.get(**switches).name == "prices"
    assert bring(exported, other_user)["added"] == {}
    crawl("$10")
    assert without_ids(other_user) == before
    crawl("$15")
    assert other_user.findings.latest("pk").previous_vars["money"] == "$10"


def test_equal_topic_takes_the_findings_in(bring, user, other_user):
    for who in (user, other_user):
        save_topic(who, "costs $money")
    stored_site(user, "The oven costs $10 today.")
    assert bring(as_json(user), other_user)["already_had"] == {"topics": 1}
    assert other_user.topics.get().findings.count() == 1


def test_damaged_entries_of_an_export_are_skipped(bring, user, other_user):
    save_topic(user, "costs $money")
    stored_site(user, "The oven costs $10 today.")
    export = json.loads("".join(as_json(user)))
    (good,) = export["findings"]
    damage = [{"marks": [[1]]}, {"fact": 2**70}, {"text": "\0"}, {"found_at": "0001-01-01"}]
    damage += [{"parsed": {"money": {"value": [1]}}}, {"site_id": 0}]
    export["findings"] += [None, *(good | each for each in damage)]
    report = bring(json.dumps(export), other_user)
    assert report["added"]["findings"] == 1
    assert sum(each["count"] for each in report["skipped"]) == 7


def test_export_larger_than_other_json_is_read_by_lines(bring, user, other_user, monkeypatch):
    for module in ("upload", "export"):
        monkeypatch.setattr(f"personalization.imports.readers.{module}.MOST_JSON_BYTES", 100)
    monkeypatch.setattr("personalization.imports.restore._SECTION_IN_MEMORY", 1)
    monkeypatch.setattr("personalization.imports.restore._BATCH", 2)
    save_topic(user, "costs $money")
    stored_site(user, "The café costs $10 today. Tea costs $2 today. Rye costs $3 today.")
    text = "".join(as_json(user))
    for changed, cause in {
        text[: text.index("Rye costs")]: "cut short or changed at line",
        text.replace('"Rye costs', "Rye costs"): "JSON is broken at line",
    }.items():
        line = text[: text.index("Rye costs")].count("\n") + 1
        with pytest.raises(BadInputError, match=rf"{cause} {line}\b"):
            bring(changed, other_user)
    assert not sites_of(other_user)
    assert bring(text.replace("\n", "\r\n"), other_user)["added"]["findings"] == 3
    assert without_ids(other_user)["findings"] == without_ids(user)["findings"]


@pytest.mark.parametrize("write", [as_csv, as_opml])
def test_csv_and_opml_bring_the_sites_back(bring, user, other_user, write):
    site = stored_site(user, "Welcome.", name='=1+1 & "<b>"')
    store(site, "new", "+cmd is the news of today.")
    bring(write(user), other_user)
    assert [(each.url, each.name) for each in sites_of(other_user)] == [(site.url, site.name)]
    assert not any(cell.startswith(("=", "+")) for row in csv.reader(as_csv(user)) for cell in row)


def test_page_imports_and_exports(signed_in, other_user):
    def upload(*files):
        sent = [SimpleUploadedFile(name, text.encode()) for name, text in files]
        return signed_in.post("/settings/import/", {"file": sent})

    add_site(other_user, "theirs.example")
    page = upload(("a.txt", f"a.example\nx {HOSTILE}"), ("a.txt-wal", ""))
    assert "1 site" in page.text
    assert is_inert(page)
    assert "Cannot import b.csv. It is empty." in upload(("b.csv", "")).text
    assert "one file at a time" in upload().text
    opml = b"".join(signed_in.get("/settings/export.opml").streaming_content)
    assert b"a.example" in opml
    assert b"theirs" not in opml


def test_api_imports_and_exports(api):
    def upload(body):
        return api.post("/api/v1/import/", {"file": SimpleUploadedFile("f", body)}, "multipart")

    assert upload(b"a.example").json()["added"] == {"sites": 1}
    assert upload(b"nothing").status_code == 400
    exported = json.loads(b"".join(api.get("/api/v1/export/json/").streaming_content))
    assert exported["sites"][0]["url"] == "https://a.example/"
    assert api.get("/api/v1/export/xls/").status_code == 404


def test_commands(aigents, tmp_path):
    (path := tmp_path / "sites.csv").write_text("url\n")
    refused = aigents("import", str(path))
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "no web address" in refused.stderr
    path.write_text("url\na.example\n")
    assert "Added: 1 site\n" in aigents("import", str(path)).stdout
    assert 'xmlUrl="https://a.example/"' in aigents("export", "--format", "opml").stdout


def test_open_suggestions_survive_an_export(bring, user, other_user):
    def offered(who):
        return list(
            who.suggestions.order_by("pk").values("kind", "value", "reason", "strength", "state")
        )

    bring(BOOKMARKS)
    for _ in range(2):
        bring("".join(as_json(user)), who=other_user)
    assert offered(other_user) == offered(user) != []
