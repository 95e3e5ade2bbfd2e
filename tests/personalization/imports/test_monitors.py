"""Tags in files, and the files of changedetection.io and urlwatch."""

import io
import json
import zipfile
from datetime import timedelta

import pytest

from aigents_lib.errors import BadInputError
from crawling.crawler.runner import crawl_now
from crawling.regions.edits import MOST_REGIONS
from crawling.sites import add_site, sites_of
from personalization.alerts.rules import set_rule
from personalization.imports.exporter import as_csv, as_json, as_opml
from personalization.imports.importer import import_file
from search.tags import tag_sites
from search.topics import save_topic

A, B, C = (f"https://{name}.example/" for name in "abc")


@pytest.fixture
def bring(tmp_path, user):
    def bring(content, who=user):
        body = content if isinstance(content, bytes) else "".join(content).encode()
        (path := tmp_path / "file").write_bytes(body)
        return import_file(who, path).record()

    return bring


def tags(user):
    return {site.url: [tag.name for tag in site.tags.all()] for site in sites_of(user)}


def regions(site):
    return list(site.regions.order_by("pk").values_list("role", "path"))


def skipped(report):
    return {each["reason"]: each["examples"] for each in report["skipped"]}


def backup(**files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, entry in files.items():
            archive.writestr(f"{name}.json", json.dumps(entry))
    return packed.getvalue()


@pytest.mark.parametrize("end", ["/>", "></outline>", ">"])
def test_opml_folders_become_tags(bring, user, end):
    add_site(user, A)
    report = bring(
        f"""<opml><body><outline text="News, local"><outline xmlUrl="{A}"{end}
        <outline text="Sport"><!-- </outline> --><outline xmlUrl="{B}"{end}</outline></outline>
        <outline text="Empty"/><outline title="Work"><outline xmlUrl="{A}"{end}</outline>
        <outline xmlUrl="{C}" category="/Fun"{end}</body></opml>"""
    )
    assert tags(user) == {A: ["News local", "Work"], B: ["News local", "Sport"], C: ["Fun"]}
    assert (report["added"], report["skipped"]) == ({"sites": 2, "tags": 4}, [])


@pytest.mark.parametrize("write", [as_opml, as_csv, as_json])
def test_tags_come_back_from_each_export(bring, user, other_user, write):
    add_site(user, A, tags=['=R&D "x"', "<b>"])
    add_site(user, B, tags=["<b>"])
    add_site(user, C)
    bring(write(user), other_user)
    assert tags(other_user) == tags(user)


def test_export_keeps_hours_and_what_follows_a_tag(bring, user, other_user):
    add_site(user, A, tags=["work"], hours="Sat")
    save_topic(user, "kettle", tags=list(user.tags.all()))
    set_rule(user, user.tags.get(), mode="weekly")
    bring(as_json(user), other_user)
    assert bring(as_json(user), other_user)["added"] == {}
    site, tag = sites_of(other_user).get(), other_user.tags.get()
    assert (site.hours, tag.alert_rule.mode) == ("Sat", "weekly")
    assert list(site.topics_by_tag.all()) == list(tag.topics.all()) != []
    tag_sites(other_user, [add_site(other_user, B).pk], ["work"])
    assert other_user.topics.get().subscriptions.count() == 2


def test_backup_brings_tags_intervals_hours_and_selectors(bring, user):
    day = {"enabled": True, "start_time": "09:00", "duration": {"hours": "8", "minutes": "30"}}
    settings = {
        "requests": {"time_between_check": {"weeks": None, "hours": 3}},
        "application": {"global_subtractive_selectors": ["footer"]},
    }
    files = {
        "changedetection": {"settings": settings},
        "url-watches": {"watching": {"old": {"url": "https://deleted.example/"}}},
        "t/tag": {"title": "Shops", "subtractive_selectors": [".ad"]},
        "u/tag": {"title": "Bees", "url_match_pattern": "*b.example*"},
        "1/watch": {
            "url": A,
            "title": "Kettle",
            "tags": ["t"],
            "include_filters": ["#price", "xpath1://h1"],
            "time_between_check": {"minutes": 20},
            "time_between_check_use_default": False,
            "time_schedule_limit": {"enabled": True, "monday": day, "timezone": "Asia/Tokyo"},
            "trigger_text": ["sale"],
        },
        "2/watch": {"url": B, "include_filters": ["p", "json:$.x"], "headers": {"Key": "s3cret"}},
        "3/watch": {"url": C, "processor": "restock_diff"},
        "3/restock_diff": {"restock_diff": {"in_stock_processing": "off"}},
        "4/watch": {"url": "https://d.example/{% now 'utc' %}"},
    }
    report = bring(backup(**files))
    kettle, keyed, product = sites_of(user)
    assert tags(user) == {A: ["Shops"], B: ["Bees"], C: []}
    assert (kettle.name, kettle.depth, kettle.hours) == ("Kettle", 0, "Mon 09:00-17:30")
    assert kettle.min_interval == kettle.max_interval == timedelta(minutes=20)
    assert regions(kettle) == [
        *(("watch", "css:#price"), ("watch", "xpath://h1")),
        *(("ignore", "css:.ad"), ("ignore", "css:footer")),
    ]
    assert (keyed.paused, keyed.max_interval) == (True, timedelta(hours=3))
    assert regions(keyed) == [("watch", "css:p"), ("ignore", "css:footer")]
    assert not kettle.schedule.requested
    assert not keyed.schedule.requested
    assert [topic.pattern for topic in product.topics.all()] == ["price $money"]
    told = json.dumps(skipped(report))
    for words in ("trigger text", "request headers", "json:$.x", "template", "Asia/Tokyo"):
        assert words in told
    assert "s3cret" not in told
    assert bring(backup(**files))["added"] == {}


def test_store_of_an_older_version_is_read_packed_or_not(bring, user, other_user):
    watch = {"url": A, "tag": "x, y", "css_filter": "p", "minutes_between_check": 5}
    store = {"watching": {"1": watch, "2": 7, "3": {"url": None}}, "settings": []}
    bring(backup(**{"url-watches": store}))
    bring(json.dumps(store), other_user)
    for site in (sites_of(user).get(), sites_of(other_user).get()):
        assert (site.max_interval, regions(site)) == (timedelta(minutes=5), [("watch", "css:p")])
    assert tags(user) == {A: ["x", "y"]}


def test_urlwatch_jobs_come_over_and_no_command_runs(bring, user, tmp_path):
    mark = tmp_path / "ran"
    report = bring(
        f"""# My jobs
name: 2024
url: {A}#1
tags: [work]
filter:
  - css: {{selector: main, exclude: .ad}}
  - html2text:
  - shellpipe: touch {mark}
---
url: {A}#2
filter: element-by-id:price,strip
---
name: Disk
command: touch {mark}
---
url: https://ada:s3cret@b.example/
name: !!python/object/apply:os.system ["touch {mark}"]
---
url: {C}
enabled: false
tags: !!python/object/apply:builtins.frozenset
- - jobs
  - work
---
"""
    )
    first, second, third = sites_of(user)
    assert (first.name, tags(user)) == ("2024", {A: ["work"], B: [], C: ["jobs", "work"]})
    assert regions(first) == [("watch", "css:main"), ("watch", 'css:[id="price"]')]
    assert (second.url, second.paused, third.paused) == (B, True, True)
    assert skipped(report) == {
        "a filter, so more changes may be told": [f"{A}#1: shellpipe"],
        "a shell job, which Aigents never runs": ["Line 13: Disk"],
        "a password in the address, so the site is paused": [B],
    }
    assert not mark.exists()


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_job_list_may_end_its_lines_otherwise(bring, user, end):
    bring(end.join(["name: One", f"url: {A}", "tags: [x]", "---", f"url: {B}"]))
    assert tags(user) == {A: ["x"], B: []}


@pytest.mark.parametrize("selector", ["css: '#a'", "xpath: //p[1]/text()", "element-by-class: x y"])
def test_imported_selector_decides_what_is_news(bring, user, website, selector):
    page = '<p id="a" class="x y">The hall opens on {}.</p><p>The pool closes on {}.</p>'
    bring(f"url: {website.url('/')}\nfilter:\n- {selector}")
    for days in (("Monday", "Monday"), ("Monday", "request"), ("holidays", "request")):
        website.pages["/"] = page.format(*days)
        crawl_now(sites_of(user).get())
    told = " ".join(user.findings.values_list("text", flat=True))
    assert ("holidays" in told, "pool" in told) == (True, False)


@pytest.mark.parametrize(
    "selectors",
    [
        ["css: 'p::nonsense('"],
        ["jq: .price"],
        ["xpath: {path: //item, method: xml}"],
        ["css: p", "xpath: '//p['"],
        [f"css: p.n{number}" for number in range(MOST_REGIONS + 1)],
    ],
)
def test_watch_whose_selector_cannot_be_used_is_paused(bring, user, selectors):
    report = bring("\n---\n".join(f"url: {A}\nfilter:\n- {each}" for each in selectors))
    site = sites_of(user).get()
    assert (site.paused, site.schedule.requested) == (True, False)
    assert "a selector, so the site is paused" in json.dumps(skipped(report))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"url: {A}\n\tname: x", "YAML is broken at line 2"),
        (f"url: {A}\nname: " + "[" * 3000, "nested too deeply"),
        ("command: ls", "shell job"),
        (f"---\nurl: {A}\nurl: {B}", "--- missing"),
        (backup(changedetection={})[:-30], "damaged"),
    ],
    ids=["tab", "deep", "shell", "twice", "cut"],
)
def test_unusable_file_is_refused_with_its_cause(bring, content, cause):
    with pytest.raises(BadInputError, match=cause):
        bring(content)
