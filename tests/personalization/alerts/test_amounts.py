"""Rules that ask for falls and lows."""

import pytest

from personalization.alerts.amounts import moves_of
from personalization.alerts.delivery import send_due
from personalization.alerts.models import Rule
from personalization.alerts.rules import set_rule
from search.models import Finding
from tests.personalization.alerts.test_headlines import kettle, kettles
from tests.personalization.alerts.test_pages import RULE
from tests.support.stored import store

PRICES = ["$100", "$90", "$120", "$114", "$90", "$89", "€50", "€60", "€55", "€45"]


@pytest.mark.parametrize(
    ("rule", "sent"),
    [
        ({"without_amount": False}, PRICES),
        ({"amounts": "falls"}, ["$100", "$90", "$114", "$90", "$89", "€50", "€55", "€45"]),
        ({"least_fall": 10, "without_amount": False}, ["$90", "$90", "€45"]),
        ({"amounts": "lows", "without_amount": False}, ["$90", "$89", "€45"]),
        ({"amounts": "lows", "least_fall": 5}, ["$100", "$90", "€50", "€45"]),
    ],
)
def test_rule_sends_the_falls_that_it_asks_for(user, shop, topic, channel, rule, sent):
    set_rule(user, topic, **rule)
    for price in PRICES:
        store(shop, "a", f"The red boots cost {price} this week.")
        send_due()
    alerts = channel.alerts.order_by("pk")
    assert [alert.findings()[0].vars["price"] for alert in alerts] == sent
    assert not channel.pending.exists()


def test_low_is_of_one_thing(user, shop, topic, channel, mailbox):
    set_rule(user, topic, amounts="lows", without_amount=False)
    for hats, boots in ((9, 100), (5, 100), (5, 90)):
        store(shop, "a", f"The hats cost ${hats} this week.", f"The boots cost ${boots} this week.")
        send_due()
    assert len(mailbox.mails) == 2


def test_low_of_a_product_needs_no_topic(user, watch, website, channel, mailbox):
    set_rule(user, None, amounts="lows", without_amount=False)
    watched = watch(depth=0)
    for price in (39, 45, 40, 31):
        website["/"] = kettle(price)
        watched.crawl()
        send_due()
    assert mailbox.subjects == ["Gooseneck kettle: $40 → $31 (−22%)"]


@pytest.mark.parametrize("page", [kettle, kettles])
@pytest.mark.parametrize("topics", [(), ("@item price $money",)])
def test_low_outlasts_its_findings(user, watch, website, channel, mailbox, page, topics):
    set_rule(user, None, amounts="lows", without_amount=False)
    watched = watch(*topics, depth=0)
    for prices in ((30, 45), (40,), (30,), (44, 29, 28, 50)):
        user.findings.all().delete()
        for price in prices:
            website["/"] = page(price)
            watched.crawl()
        send_due()
    sent = [each for alert in channel.alerts.all() for each in alert.findings()]
    assert (sorted(each.item["price"] for each in sent), len(mailbox.mails)) == ([28, 29], 1)


@pytest.mark.parametrize(
    ("before", "now", "value", "old"),
    [("1.299 €", "999,50 €", 999.5, 1299), ("$5–$9", "$4", 4, None), ("£39", "$31", 31, None)],
)
def test_only_single_amounts_of_one_currency_are_compared(before, now, value, old):
    parsed = {"p": {"kind": "money", "value": value}}
    [move] = moves_of(Finding(vars={"p": now}, previous_vars={"p": before}, parsed=parsed))
    assert move.old == old


def test_page_and_api_set_it(signed_in, api, topic, channel):
    url, rule = f"/topics/{topic.pk}/alerts/", f"/api/v1/topics/{topic.pk}/alert-rule/"
    assert "no amount to compare" in signed_in.get(url).text
    signed_in.post(url, RULE | {"amounts": "lows", "least_fall": 10, "without_amount": ""})
    wanted = {"amounts": "lows", "least_fall": 10, "without_amount": False}
    assert api.get(rule).json().items() >= wanted.items()
    api.patch(rule, {"amounts": "falls"})
    assert Rule.objects.values(*wanted).get() == wanted | {"amounts": "falls"}
    for bad in ({"amounts": "rises"}, {"least_fall": 101}, {"least_fall": -1}):
        assert api.patch(rule, bad).status_code == 400
