import subprocess
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from personalization.feed.feedback import give_feedback
from personalization.feed.models import SpaceGeneration
from personalization.feed.relevance import generations
from personalization.feed.relevance.evidence import set_starting_interests
from personalization.feed.relevance.freshness import due_readers
from personalization.feed.relevance.scores import personal_scores
from personalization.feed.tasks import learn_space
from search.models import Topic
from search.topics import save_topic
from tests.support.installation import ROOT
from tests.support.reading import SUBJECTS, finding, items, listed, site_of, stories, subject_of
from tests.support.stored import store


def leading(user, count):
    return {subject_of(found) for found in listed(user)[:count]}


def test_one_checkmark_lifts_its_subject_at_once_and_undo_forgets_it(user):
    found = stories(site_of(user))
    give_feedback(user, found["farming"][0], 1)
    assert leading(user, 10) == {"farming"}
    assert all(0 <= item.personal <= 1 for item in items(user))
    give_feedback(user, found["farming"][0], 0)
    assert listed(user) == listed(user, order="newest")


def test_unlabelled_findings_link_words_that_the_checked_one_lacks(user):
    site = site_of(user)
    stories(site, each=40)
    texts = ("Wheat harvest by tractor", "Barley soil of a farmer", "Violin opera tour")
    checked, related, other = (finding(site, text) for text in texts)
    give_feedback(user, checked, 1)
    near, far = personal_scores(user, [related, other])
    assert near > 1.25 * far


def test_a_removal_alone_sinks_its_subject(user):
    give_feedback(user, stories(site_of(user))["banking"][0], -1)
    assert {subject_of(found) for found in listed(user)[-9:]} == {"banking"}


def test_a_small_interest_survives_beside_a_large_one(user):
    found = stories(site_of(user))
    for checked in [*found["space"][:8], found["music"][0]]:
        give_feedback(user, checked, 1)
    assert leading(user, 20) == {"space", "music"}


def test_old_feedback_fades(user):
    found = stories(site_of(user))
    for old in found["space"][:3]:
        give_feedback(user, old, 1, at=timezone.now() - timedelta(days=365))
    give_feedback(user, found["music"][0], 1)
    faded, fresh, unrelated = (
        personal_scores(user, found[s][3:]) for s in ("space", "music", "banking")
    )
    assert min(fresh) > max(faded)
    assert min(faded) > max(unrelated)


def test_site_topic_and_values_count(user):
    here, there = site_of(user, "here.example"), site_of(user, "there.example")
    stories(site_of(user))
    topic = Topic.objects.create(user=user, pattern="offer")

    def priced(amount):
        parsed = {"price": {"kind": "money", "value": amount, "currency": "USD"}}
        return {"vars": {"price": f"${amount}"}, "parsed": parsed}

    give_feedback(user, finding(here, "An offer", topic=topic, **priced(100)), 1)
    plain, *alike = personal_scores(
        user,
        [
            finding(there, "An offer", **priced(90_000)),
            finding(here, "An offer", **priced(90_000)),
            finding(there, "An offer", topic=topic, **priced(90_000)),
            finding(there, "An offer", **priced(110)),
        ],
    )
    assert min(alike) > plain


def test_a_bare_sentence_is_judged_by_its_page(user):
    site = site_of(user)
    save_topic(user, "published")
    for number in range(3):
        for subject, words in SUBJECTS.items():
            text = " ".join(words.split()[number:])
            store(site, f"{subject}/{number}", text, f"It was published as {subject[0]}{number}.")
    give_feedback(user, user.findings.filter(url__contains="/space/").first(), 1)
    assert leading(user, 3) == {"space"}


def test_a_subject_that_is_newer_than_the_space_is_learned_too(user):
    site = site_of(user)
    give_feedback(user, stories(site)["banking"][0], -1)
    listed(user)
    generation = SpaceGeneration.objects.get()
    checked, alike = finding(site, "Volcano erupts lava"), finding(site, "Lava from a volcano")
    finding(site, "Chess final")
    give_feedback(user, checked, 1)
    assert listed(user)[:2] == [checked, alike]
    assert SpaceGeneration.objects.get() == generation


def test_a_request_replaces_a_space_that_is_far_behind(user):
    site = site_of(user)
    give_feedback(user, finding(site, "Rocket"), 1)
    listed(user)
    stories(site)
    assert leading(user, 11) >= {"space"}
    assert SpaceGeneration.objects.get().size == 41


def test_scores_stay_the_same_when_placed_findings_are_dropped_from_memory(user, monkeypatch):
    site = site_of(user)
    give_feedback(user, stories(site)["space"][0], 1)
    listed(user)
    late = [finding(site, text) for text in ("Rocket", "Piano", "Comet orbit")]
    kept = personal_scores(user, late[:2])
    monkeypatch.setattr(generations, "MOST_PLACED", 42)
    assert personal_scores(user, late)[:2] == pytest.approx(kept, abs=1e-4)


def test_the_worker_builds_a_due_space_once(user, other_user):
    stories(site_of(user), each=130)
    assert list(due_readers()) == [user.pk]
    learn_space(user.pk)
    built = SpaceGeneration.objects.get()
    learn_space(user.pk)
    assert (SpaceGeneration.objects.get(), list(due_readers())) == (built, [])


def test_findings_without_words_are_ranked_without_error(user):
    site = site_of(user)
    checked, other = finding(site, "12"), finding(site, "—")
    give_feedback(user, checked, 1)
    assert listed(user) == [checked, other]


def test_chinese_is_learned_by_its_words(user):
    site = site_of(user)
    texts = ["火箭发射卫星", "卫星进入轨道", "银行提高贷款利率", "小麦丰收"]
    checked, alike, *_ = (finding(site, text) for text in texts)
    give_feedback(user, checked, 1)
    assert listed(user)[:2] == [checked, alike]


def test_starting_interests_rank_before_any_click_and_are_replaced(user):
    stories(site_of(user))
    set_starting_interests(user, [("guitar concerts", 40), ("", 9), ("loans", float("nan"))])
    assert leading(user, 10) == {"music"}
    assert "imported" in items(user)[0].why
    set_starting_interests(user, [("tractors and wheat", 1)])
    assert leading(user, 10) == {"farming"}


def test_each_finding_says_why(user):
    site = site_of(user)
    stories(site)
    liked, disliked = finding(site, "Lunar rocket"), finding(site, "Mortgage lender")
    near_liked, near_disliked = finding(site, "Two rockets"), finding(site, "A mortgage")
    give_feedback(user, liked, 1)
    give_feedback(user, disliked, -1)
    why = {item.finding: item.why for item in items(user)}
    assert why[liked] == "You checked this."
    assert why[near_liked] == "Like “Lunar rocket”, which you checked (rockets)."
    assert why[near_disliked] == "Like “Mortgage lender”, which you removed (mortgage)."
    assert all(why.values())


def test_a_page_that_must_learn_a_space_needs_no_scikit_learn_and_no_threads():
    code = (
        "import django, sys; django.setup(); "
        "from personalization.feed.relevance import reasons, scorer, space; "
        "space.FindingSpace.fit([space.Profile(['rye', 'oat']), space.Profile(['rye'])]); "
        "import psutil; "
        "sys.exit('sklearn' in sys.modules or psutil.Process().num_threads() > 1)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0


def test_pages_and_jobs_load_no_numerical_library():
    code = (
        "import django, sys; django.setup(); "
        "import personalization.feed.urls, personalization.feed.api, personalization.feed.tasks; "
        "sys.exit(any(name in sys.modules for name in ('numpy', 'sklearn')))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0
