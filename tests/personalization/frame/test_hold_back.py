"""Visits that get popular links, and what the others gain over them."""

import random

import numpy as np
import pytest
from django.utils import timezone
from scipy.stats import ttest_ind

from aigents_lib.errors import BadInputError
from personalization.frame.dashboard.gain import gains_of
from personalization.frame.dashboard.intervals import Arm, compare
from personalization.frame.hosts import update_host
from personalization.frame.models import VisitorSession
from tests.support.hosts import log_of

POPULAR = ["/stars/moon", "/stars/mars", "/about"]


def arm(values):
    values = np.asarray(values, float)
    return Arm(len(values), values.sum(), values @ values)


def add_visits(host, count, share, *, held_back=False, pages=1, clicks=0):
    now = timezone.now()
    fields = {"hold_back": share, "held_back": held_back, "link_clicks": clicks, "frames": pages}
    fields |= {"trail": " ".join(["/about"] * pages), "started_at": now, "last_seen_at": now}
    VisitorSession.objects.bulk_create(VisitorSession(host=host, **fields) for _ in range(count))


def test_held_back_visit_gets_popular_links_to_its_end(new_frame):
    new_frame.load(log_of([POPULAR[:1], POPULAR[:2], POPULAR]))
    new_frame.update()
    update_host(new_frame.host, link_count=2)
    usual = new_frame.visit("/garden/bean")["session"]
    update_host(new_frame.host, hold_back=100)
    held = new_frame.visit("/garden/bean")["session"]
    assert new_frame.links("/garden/pea") == POPULAR[:2]
    assert new_frame.links("/garden/pea", session=usual) != POPULAR[:2]
    update_host(new_frame.host, hold_back=0)
    assert new_frame.links("/stars/moon", session=held) == POPULAR[1:]
    update_host(new_frame.host, pinned=["/garden/kale"], excluded=["/stars/mars"])
    assert new_frame.links("/garden/pea", session=held) == ["/garden/kale", "/about"]


def test_the_share_is_drawn_once_something_is_learned(new_frame, monkeypatch):
    monkeypatch.setattr("personalization.frame.serving.visits.random", random.Random(0))
    visits = update_host(new_frame.host, hold_back=25).visits
    new_frame.visit("/")
    assert list(visits.values_list("hold_back", "held_back")) == [(0, False)]
    new_frame.update()
    for _ in range(200):
        new_frame.visit("/")
    assert visits.filter(hold_back=25).count() == 200
    assert 35 <= visits.filter(held_back=True).count() <= 65


@pytest.mark.parametrize("share", [-1, 101])
def test_share_is_a_percentage(new_frame, share):
    with pytest.raises(BadInputError, match="hold_back"):
        update_host(new_frame.host, hold_back=share)


def test_changed_share_does_not_bias_the_gain(new_frame):
    """Visits grew longer in both arms just when more were held back."""
    host = new_frame.host
    for share, pages in ((0, 9), (10, 2), (50, 6), (100, 1)):
        add_visits(host, 3 * (100 - share), share, pages=pages + 1, clicks=share == 50)
        add_visits(host, 3 * share, share, pages=pages, clicks=share == 50, held_back=True)
    gains = gains_of(host.visits.all())
    assert gains["pages_a_visit"][:2] == (420, 180)
    assert gains["pages_a_visit"].gain == pytest.approx(1)
    assert gains["followed_a_link"].gain == pytest.approx(0)
    assert gains["followed_a_link"].low < 0 < gains["followed_a_link"].high


def test_page_and_api_tell_the_gain_or_that_it_is_too_early(new_frame, signed_in, api):
    host, address = new_frame.host, f"/hosts/{new_frame.host.pk}/gain/"
    assert "Hold back a share of visits" in signed_in.get(address).text
    assert api.patch(f"/api/v1/hosts/{host.key}/", {"hold_back": 50}).json()["hold_back"] == 50
    assert "Too few visits to tell" in signed_in.get(address).text
    add_visits(host, 60, 50, clicks=1)
    add_visits(host, 60, 50)
    add_visits(host, 99, 50, held_back=True)
    assert signed_in.get(address).text.count("Too few visits to tell") == 2
    add_visits(host, 1, 50, held_back=True)
    text = signed_in.get(address).text
    assert "Recommended links do better" in text
    assert "95% interval: +40.6 to +59.4 percentage points" in text
    assert "No clear difference" in text
    row = api.get(f"/api/v1/hosts/{host.key}/reports/gain/").json()["results"][0]
    assert (row["measure"], row["gain"], row["held_back_visits"]) == ("followed_a_link", 0.5, 100)


def test_one_stratum_gives_welchs_interval():
    numbers = np.random.default_rng(0)
    ours, held = numbers.geometric(0.2, 900), numbers.geometric(0.25, 150)
    expected = ttest_ind(ours, held, equal_var=False).confidence_interval()
    assert compare([(arm(ours), arm(held))])[-2:] == pytest.approx(tuple(expected), abs=0.001)


@pytest.mark.parametrize("periods", [[(10, 1300)], [(50, 260)], [(5, 1000), (50, 400), (20, 30)]])
@pytest.mark.parametrize(("measure", "gain"), [("pages", 0), ("pages", 0.5), ("clicks", 0.03)])
def test_interval_covers_the_true_gain(periods, measure, gain):
    numbers = np.random.default_rng(1)

    def visits(count, period, added):
        if measure == "pages":
            return arm(numbers.geometric(1 / (2 + period + added), count))
        return arm(numbers.random(count) < 0.05 * (1 + period) + added)

    def trial():
        for period, (share, count) in enumerate(periods):
            held = numbers.binomial(count, share / 100)
            yield visits(count - held, period, gain), visits(held, period, 0)

    told = [found for _ in range(1500) if (found := compare(trial())).gain is not None]
    assert 0.93 <= np.mean([found.low <= gain <= found.high for found in told]) <= 0.985
