"""Changed text, matches that are gone and muted text, wherever a user meets them."""

import csv
import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from aigents_site import clock
from aigents_site.accounts.tokens import new_token
from crawling.sites import remove_site
from personalization.alerts.channels import add_channel
from personalization.alerts.mail import send_mail
from personalization.alerts.models import Alert
from personalization.alerts.stories import Story, subject_of
from personalization.chat.dialogue import say
from personalization.feed.duplicates import fold_stories, story_text
from personalization.feed.records import finding_lines
from personalization.imports.exporter import as_csv, as_json
from personalization.imports.importer import import_file
from personalization.syndication.formats import entry_of, items_of
from search.models import Finding
from search.news.models import Flip, Mention
from search.tiers import search
from search.topics import change_topic, delete_topic
from tests.support.dumps import exported
from tests.support.mailbox import text_of as mail_text
from tests.support.website import Reply, html

INTRO = "<h1>The town pool</h1><p>The pool has six lanes and a sauna for all of its guests."
RULES = [f"Rule {n} asks that locker {n} is left tidy by its user." for n in range(300)]


@pytest.fixture
def signed_in(signed_in, user):
    """For the API too."""
    signed_in.defaults["HTTP_AUTHORIZATION"] = f"Token {new_token(user, 'Test')}"
    return signed_in


def entry(finding):
    return entry_of(items_of(finding.user, [finding.pk])[0], "https://aigents.example")


@pytest.fixture
def changed(website, watch):
    def changed(old, new):
        website["/"] = html(f"{INTRO}<p>{old}")
        watched = watch(depth=0)
        watched.crawl()
        website["/"] = html(f"{INTRO}<p>{new}")
        [finding] = watched.crawl()
        return finding

    return changed


@pytest.fixture
def sold_out_twice(website, watch):
    watched = watch("sold out $money", depth=0)
    change_topic(watched.topics[0], tells_gone=True)
    for state in ("in stock", "sold out", "in stock", "sold out"):
        website["/"] = html(f"{INTRO}<p>The yearly pass is {state} at $90 for now.")
        watched.crawl()
    assert [each.gone for each in watched.site.findings.order_by("pk")] == [False, True, False]
    return watched


def test_changed_words_are_marked_everywhere(changed, signed_in, user):
    finding = changed(*(f"We open on {day} at &lt;b&gt; noon." for day in ("Monday", "Friday")))
    marked = "We open on <del>Monday</del> → <ins>Friday</ins> at &lt;b&gt; noon."
    assert marked in signed_in.get("/").text
    assert marked in entry(finding).html
    note = "Changed: We open on [Monday → Friday] at <b> noon."
    assert Story([finding]).text.headline.endswith(note.removeprefix("Changed"))
    assert note in finding_lines(finding)
    assert note in say(user, "what is new?")


def test_long_change_is_an_excerpt_that_opens_and_is_whole_elsewhere(
    changed, signed_in, user, other_user, tmp_path
):
    finding = changed("Bring a walrus towel.", "<p>".join([*RULES, "Mind the heron."]))
    whole = f"/news/{finding.pk}/text/"
    feed = signed_in.get("/").text
    assert (whole in feed, "heron" in feed) == (True, False)
    assert "heron" in signed_in.get(whole).text
    assert "heron" in search(user, "heron", tier=1).hits[0].snippet
    assert search(user, "walrus", tier=1).hits[0].snippet.startswith("No longer says: Bring")
    assert list(csv.DictReader(as_csv(user)))[-1]["added"] == finding.added
    (path := tmp_path / "export.json").write_text("".join(as_json(user)))
    import_file(other_user, path)
    copy = other_user.findings.get()
    assert (copy.added, copy.removed) == (finding.added, finding.removed)


def test_changed_fields_of_json_read_old_to_new(website, watch):
    watched = watch(depth=0)
    for turn in range(9):
        price, status = [(10, "ok"), (12, "down for repairs")][turn % 2]
        kettle = {"id": 1, "name": "Kettle", "price": price, "status": status}
        records = {"items": [kettle, {"id": 2, "name": "Pan", "price": 3, "status": "ok"}]}
        body = json.dumps(records).encode()
        website["/"] = Reply(body=body, headers={"Content-Type": "application/json"})
        found = watched.crawl()
    assert Story(found).text.headline == "Kettle: price: 12 → 10 · status: down for repairs → ok"


def test_mail_marks_the_changed_words(changed, user, mailbox):
    channel = add_channel(user, "ada@example.org")
    finding = changed(*(f"We open on {day} at noon." for day in ("Monday", "Friday")))
    send_mail(Alert.objects.create(channel=channel, subject="News"), [finding])
    assert "<del>Monday</del> → <ins>Friday</ins>" in mail_text(mailbox.mails[-1], "html")
    assert "[Monday → Friday]" in mail_text(mailbox.mails[-1])


def test_text_that_only_came_is_plain_news(changed, signed_in):
    changed("", "<p>".join(RULES[:30]))
    feed = signed_in.get("/").text
    assert "<ins>" not in feed
    assert "Show all" in feed
    assert RULES[29] in feed


def test_what_is_gone_says_so_and_is_no_value(sold_out_twice, signed_in, user):
    gone, topic = Finding.objects.get(gone=True), sold_out_twice.topics[0]
    label = "No longer says “The yearly pass is sold out"
    for shown in (subject_of("news", [gone]), entry(gone).title, *finding_lines(gone)[:1]):
        assert shown.startswith(label)
    assert Story([gone]).text.details == []
    assert signed_in.get("/").text.count("No longer says") == 1
    assert "No longer says" not in say(user, "what is new where money > 5")
    values = signed_in.get(f"/api/v1/topics/{topic.pk}/values/").json()["results"]
    [line] = signed_in.get(f"/api/v1/topics/{topic.pk}/history/").json()["results"]
    assert len(values) == len(line["points"]) == 2
    Finding.objects.filter(gone=False).delete()
    assert search(user, "sold out $money", tier=1).hits == []


def test_item_that_is_gone_is_named_without_its_old_price():
    item = {"kind": "job", "place": "Hull", "price": 5.0, "availability": "in_stock"}
    gone = Finding(title="Senior Welder", text="Senior Welder", item=item, gone=True)
    assert finding_lines(gone)[0] == "Gone: Senior Welder · Hull"


def test_going_is_not_one_story_with_coming():
    texts = [story_text(n, n, "/", "Senior welder wanted", gone=n == 2) for n in (1, 2, 3)]
    assert fold_stories(texts, 10) == [[1, 3], [2]]


def test_import_brings_back_the_one_of_two_equal_findings_that_is_missing(
    sold_out_twice, user, tmp_path
):
    before = exported(user)["findings"]
    (path := tmp_path / "export.json").write_text("".join(as_json(user)))
    user.findings.earliest("pk").delete()
    import_file(user, path)
    assert sorted(exported(user)["findings"], key=lambda each: each["found_at"]) == before


def test_equal_findings_are_two_in_the_newsfeed_and_in_feeds(sold_out_twice, signed_in, user):
    assert len(signed_in.get("/api/v1/findings/?fold=true").json()["results"]) == 3
    assert len({entry(each).id for each in user.findings.all()}) == 3


@pytest.fixture
def flipping(website, watch):
    watched = watch("sauna", depth=0, all_news=True)
    texts = ["Try our famous lemon cake in the cafe.", "Children swim for free with an adult."]

    def flip():
        texts.reverse()
        website["/"] = html(f"{INTRO}<p>{texts[0]}")
        return watched.crawl()

    for _ in range(8):
        told = flip()
    assert told == []
    watched.flip = flip
    return watched


def test_muted_text_is_shown_as_one_change_and_can_be_unmuted(flipping, signed_in):
    pk = flipping.site.pk
    assert "lemon cake" in signed_in.get(f"/sites/{pk}/").text
    [muted] = signed_in.get("/api/v1/sites/").json()["results"][0]["muted"]
    assert len(muted["texts"]) == 2
    assert muted["since"] < muted["changed_at"]
    assert "Muted text" not in signed_in.post(f"/sites/{pk}/unmute/", follow=True).text
    assert len(flipping.flip()) == 1


def test_clock_set_back_does_not_prolong_the_muting(flipping):
    Flip.objects.update(flipped_at=F("flipped_at") + timedelta(days=400))
    clock.catch_up()
    assert not Flip.objects.filter(flipped_at__gt=timezone.now()).exists()


def test_mentions_and_flips_go_with_their_topic_and_site(flipping):
    assert Mention.objects.exclude(topic=None).exists()
    delete_topic(flipping.topics[0])
    assert not Mention.objects.exclude(topic=None).exists()
    remove_site(flipping.site)
    assert (Mention.objects.count(), Flip.objects.count()) == (0, 0)


def test_commands_tell_a_known_topic_what_is_gone_and_what_is_muted(small_aigents, website):
    website["/"] = html(f"{INTRO}<p>The yearly pass is sold out for now.")
    watch = ("watch", website.url("/"), "--topic", "sold out", "--tells-gone")
    assert "already have" not in small_aigents(*watch).stderr
    website["/"] = html(INTRO)
    again = small_aigents(*watch)
    assert "You already have the topic" in again.stderr
    assert again.stdout.startswith("No longer says “The yearly pass")
    assert json.loads(small_aigents("sites", "--json").stdout)["muted"] == []
