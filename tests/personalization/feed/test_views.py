import html
import re

import pytest

from personalization.feed.feedback import give_feedback
from search.models import Subscription, Topic
from tests.support.reading import finding, site_of, stories, trust
from tests.support.stored import HOSTILE, is_inert, set_schedule


def click(client, action, *findings, query=""):
    data = {"action": action, "findings": " ".join(str(found.pk) for found in findings)}
    return client.post(f"/news/act/{query}", data, follow=True)


def test_the_empty_feed_takes_a_site_and_a_topic_then_shows_progress_or_the_error(signed_in, user):
    data = {"url": "example.org/news/", "choice": "subject", "pattern": "launch*"}
    assert "Paste an address" in signed_in.get("/").text
    assert "About to be read" in signed_in.post("/sites/new/", data, follow=True).text
    site = user.subscriptions.get().site
    assert site.schedule.requested
    assert user.topics.get().pattern == "launch*"
    set_schedule(site, requested=False, failures=1, error="The host does not exist.")
    text = signed_in.get("/").text
    assert "The host does not exist." in text
    assert "About to be read" not in text


def test_a_finding_shows_its_change_its_page_and_our_copy_of_its_image(signed_in, user):
    finding(
        site_of(user),
        "Price: $12",
        title="Red kettle",
        vars={"price": "$12"},
        previous_vars={"price": "$10"},
        marks=[[7, 10, "price"]],
        image_url="https://cdn.example/kettle.png",
    )
    text = signed_in.get("/").text
    assert re.search(r"<del[^>]*>\$10</del> → <ins[^>]*>\$12</ins>", text)
    assert "Red kettle" in text
    assert re.search(r'class="finding-image" src="/', text)


def test_a_feeds_item_shows_its_title_once(signed_in, user):
    finding(site_of(user), "Rocket news · It flew.", title="Rocket news")
    text = signed_in.get("/").text
    assert text.count("Rocket news") == text.count(">It flew.<") == 1


def test_remove_and_undo_work_as_plain_forms_and_keep_the_filter(signed_in, user):
    site = site_of(user)
    found = finding(site, "Rocket launch")
    removed = click(signed_in, "remove", found, query=f"?site={site.pk}")
    assert removed.redirect_chain == [(f"/?site={site.pk}", 302)]
    assert "Rocket launch" not in removed.text
    assert f'name="findings" value="{found.pk}"' in removed.text
    assert "Rocket launch" in click(signed_in, "undo", found).text


def test_clicks_on_someone_elses_findings_or_without_sense_change_nothing(signed_in, other_user):
    theirs = finding(site_of(other_user), "Secret")
    assert click(signed_in, "check", theirs).status_code == 200
    assert click(signed_in, "burn", theirs).status_code == 400
    assert not theirs.feedback.exists()


@pytest.mark.parametrize("query", ["site=x", "topic=" + "9" * 30, "show=x", "cursor=x", "since=²"])
def test_odd_addresses_still_give_a_page(signed_in, user, query):
    finding(site_of(user), "One")
    assert signed_in.get(f"/?{query}", follow=True).status_code == 200
    assert signed_in.get(f"/news/status/?{query}").status_code == 200


def test_the_chosen_order_is_remembered(signed_in, user):
    site_of(user)
    signed_in.get("/?order=newest")
    assert signed_in.get("/").context["query"].order == "newest"


def test_the_status_strip_announces_only_what_arrived_since(signed_in, user):
    site = site_of(user)
    finding(site, "Already there")
    strip = html.unescape(re.search(r'data-poll="([^"]+)"', signed_in.get("/").text)[1])
    assert "new finding" not in signed_in.get(strip).text
    finding(site, "Just in")
    link = re.search(r'href="([^"]+)">Show 1 new finding', signed_in.get(strip).text)[1]
    shown = signed_in.get(html.unescape(link)).context["page"].items
    assert [item.finding.text for item in shown] == ["Just in"]


def test_text_from_the_web_stays_text(signed_in, user):
    site = site_of(user)
    Subscription.objects.update(name=HOSTILE)
    topic = Topic.objects.create(user=user, pattern=HOSTILE)
    fields = {"title": HOSTILE, "topic": topic, "vars": {"x": HOSTILE}}
    give_feedback(user, finding(site, HOSTILE, **fields), 1)
    finding(site, HOSTILE, url="javascript:alert(1)", **fields)
    response = signed_in.get("/")
    assert is_inert(response)
    assert 'href="javascript' not in response.text


@pytest.mark.parametrize("each", [10, 40])
def test_the_ranked_page_after_a_click_takes_a_fixed_number_of_queries(
    signed_in, user, other_user, django_assert_num_queries, each
):
    found = stories(site_of(user), each)
    give_feedback(other_user, stories(site_of(other_user), seed=1)["music"][0], 1)
    trust(user, other_user)
    signed_in.get("/")
    give_feedback(user, found["space"][0], 1)
    with django_assert_num_queries(25):
        assert signed_in.get("/").text.count('class="finding"') == 30
