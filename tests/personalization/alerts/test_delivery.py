from datetime import UTC, datetime, time

import pytest
from django.db import transaction
from django.utils import timezone

from aigents_lib.jobs import Job
from aigents_lib.leases import holder
from crawling.sites import update_site
from personalization.alerts import delivery, tasks
from personalization.alerts.channels import retry
from personalization.alerts.delivery import deliver, send_due
from personalization.alerts.models import Alert, Channel, Pending
from personalization.alerts.outbox import forget_old
from personalization.alerts.receivers import queue_findings
from personalization.alerts.rules import follow_default, set_rule
from personalization.feed.feedback import give_feedback
from search.signals import findings_made
from search.topics import save_topic
from tests.support.holders import dead_holder
from tests.support.mailbox import confirmed_mailbox, text_of
from tests.support.stored import store, stored_site
from tests.support.watching import links
from tests.support.website import Reply, html

MONDAY_NOON = datetime(2040, 1, 2, 12, tzinfo=UTC)


def price(shop, thing="boots", dollars=120):
    return store(shop, thing, f"These fine {thing} cost ${dollars} in all our stores.")[0]


def test_alert_waits_for_a_mail_server_that_is_down_and_arrives_once(
    watch, website, mailbox, user, clock, signed_in
):
    website["/"] = html("<p>The red boots cost $120 in all our stores.</p>")
    watched = watch("boots cost $price in")
    watched.crawl()
    confirmed_mailbox(user, "ada@example.org")
    mailbox.stop()
    website["/"] = html("<p>The red boots cost $95 in all our stores.</p>")
    watched.crawl()
    [failure] = send_due()
    assert "mail server cannot be reached" in failure
    assert "mail server cannot be reached" in signed_in.get("/settings/alerts/").text
    mailbox.start()
    assert (send_due(), mailbox.mails) == ([], [])
    for _ in range(3):
        clock(seconds=11)
        assert send_due() == []
    [mail] = mailbox.mails
    assert mailbox.subjects == ["The red boots cost $120 → $95 (−21%) in all our stores."]
    assert mailbox.subjects[0] in text_of(mail)
    assert website.url("/") in text_of(mail)
    assert "cannot be reached" not in signed_in.get("/settings/alerts/").text


def test_first_crawl_with_500_findings_sends_one_message(watch, website, channel, mailbox):
    paths = [f"/p{n}" for n in range(100)]
    website["/"] = html(links(*paths))
    for path in paths:
        rows = (f"<p>The boots of model {path[1:]}{kind} are now in stock.</p>" for kind in "abcde")
        website[path] = html("".join(rows))
    waiting = []

    def try_to_send(crawl):
        waiting.append(Pending.objects.count())
        send_due()

    assert len(watch("boots").crawl(progress=try_to_send)) == 500
    assert any(waiting)
    assert mailbox.mails == []
    send_due()
    send_due()
    assert mailbox.subjects == ["First look: 500 findings for boots"]
    assert "And 250 more" in text_of(mailbox.mails[0])


def test_new_topic_tried_on_several_stored_sites_sends_one_message(user, channel, mailbox):
    for name in "abc":
        stored_site(user, f"The boots of {name} are here.", url=f"https://{name}.example/")

    def try_to_send(**_):
        send_due()

    findings_made.connect(try_to_send)
    save_topic(user, "boots")
    findings_made.disconnect(try_to_send)
    send_due()
    assert mailbox.subjects == ["First look: 3 findings for boots"]


def test_outbox_is_written_in_the_findings_transaction(shop, topic, channel):
    with transaction.atomic():
        price(shop)
        assert Pending.objects.count() == 1
        transaction.set_rollback(True)
    assert not Pending.objects.exists()


def test_user_with_no_channel_costs_one_query(shop, topic, other_user, django_assert_num_queries):
    confirmed_mailbox(other_user, "bob@example.org")
    findings = [price(shop), price(shop, "hats")]
    with django_assert_num_queries(1):
        queue_findings(findings)
    assert not Pending.objects.exists()


def test_what_an_outage_held_up_is_one_message(shop, topic, channel, mailbox, clock):
    mailbox.answer = lambda mail: "451 Try later"
    for thing in ("boots", "hats", "coats", "socks"):
        price(shop, thing)
        assert "451 Try later" in send_due()[0]
        clock(hours=1)
    mailbox.answer = lambda mail: "250 OK"
    send_due()
    assert mailbox.subjects[1:] == ["These fine hats cost $120 in all our stores, and 2 more"]


def test_refused_message_is_given_up_and_blocks_no_other(shop, topic, channel, mailbox, clock):
    mailbox.answer = lambda mail: "554 Spam" if "pills" in mail["Subject"] else "250 OK"
    price(shop, "pills")
    send_due()
    price(shop)
    for _ in range(3):
        clock(minutes=5)
        send_due()
    refused, sent = Alert.objects.order_by("pk")
    assert (refused.status, refused.attempts, sent.status) == ("failed", 3, "sent")
    mailbox.answer = lambda mail: "250 OK"
    retry(refused)
    send_due()
    assert len(mailbox.mails) == 2


def test_alert_is_given_up_after_three_days_and_forgotten_later(
    shop, topic, channel, mailbox, clock
):
    mailbox.stop()
    price(shop)
    send_due()
    forget_old()
    clock(days=4)
    send_due()
    assert Alert.objects.get().status == "failed"
    clock(days=90)
    forget_old()
    assert not Alert.objects.exists()


def test_lease_keeps_a_second_worker_out_until_it_expires(shop, topic, channel, mailbox, clock):
    price(shop)
    Channel.objects.update(leased_until=timezone.now() + delivery.LEASE)
    deliver(channel.pk)
    assert mailbox.mails == []
    clock(minutes=16)
    deliver(channel.pk)
    deliver(channel.pk)
    assert len(mailbox.mails) == 1


def test_lease_of_a_killed_worker_is_not_waited_for(shop, topic, channel, mailbox):
    price(shop)
    until = timezone.now() + delivery.LEASE
    Channel.objects.update(holder=holder(), leased_until=until)
    send_due()
    Channel.objects.update(holder=dead_holder())
    deadly = channel.alerts.create(note="Kills its sender.", attempts=delivery.QUICK_ATTEMPTS)
    send_due()
    assert mailbox.mails == []
    deadly.delete()
    send_due()
    assert len(mailbox.mails) == 1


def test_scheduler_enqueues_a_channel_once_and_again_if_the_message_was_lost(
    shop, topic, channel, clock, monkeypatch
):
    enqueued = []
    monkeypatch.setattr(Job, "enqueue", lambda job, pk: enqueued.append(pk))
    tasks.enqueue_due()
    price(shop)
    tasks.enqueue_due()
    tasks.enqueue_due()
    assert enqueued == [channel.pk]
    clock(minutes=2)
    tasks.enqueue_due()
    assert enqueued == [channel.pk] * 2


@pytest.mark.parametrize(("mode", "hours"), [("daily", 11), ("weekly", 59)])
def test_digest_goes_at_its_local_hour(user, shop, topic, channel, mailbox, clock, mode, hours):
    user.time_zone = "Asia/Tokyo"
    user.save()
    clock(MONDAY_NOON)
    set_rule(user, topic, mode=mode, digest_hour=8, digest_weekday=3)
    price(shop)
    clock(hours=hours, minutes=-1)
    price(shop, "hats")
    removed = price(shop, "coats")
    give_feedback(user, removed, -1)
    send_due()
    assert mailbox.mails == []
    clock(minutes=2)
    send_due()
    assert mailbox.subjects == ["Digest: These fine boots cost $120 in all our stores, and 1 more"]


def test_quiet_hours_hold_news_and_retries(user, shop, topic, channel, mailbox, clock):
    clock(MONDAY_NOON)
    set_rule(user, None, quiet_from=time(13), quiet_until=time(7))
    mailbox.stop()
    price(shop)
    send_due()
    mailbox.start()
    clock(hours=2)
    price(shop, "hats")
    send_due()
    assert mailbox.mails == []
    clock(hours=17, minutes=1)
    send_due()
    assert len(mailbox.mails) == 2


def test_waiting_findings_follow_a_changed_rule(user, shop, topic, channel, mailbox):
    set_rule(user, topic, mode="weekly")
    price(shop)
    follow_default(topic)
    send_due()
    price(shop, "hats")
    set_rule(user, topic, mode="off")
    price(shop, "coats")
    send_due()
    assert len(mailbox.mails) == 1
    assert not Pending.objects.exists()


def test_topic_can_leave_out_a_channel(user, shop, topic, channel, mailbox):
    confirmed_mailbox(user, "work@example.org")
    set_rule(user, topic, muted_channels=[channel])
    price(shop)
    send_due()
    assert mailbox.recipients == ["work@example.org"]


def test_finding_with_no_topic_follows_the_default_rule(user, shop, channel, mailbox):
    update_site(shop, all_news=True)
    store(shop, "", "Welcome to the shop.", "We have moved to the old harbour road.")
    send_due()
    set_rule(user, None, mode="off")
    store(shop, "", "Welcome to the shop.", "A sale of winter coats begins next week.")
    send_due()
    [mail] = mailbox.mails
    assert "old harbour road" in text_of(mail)


def test_least_relevance_counts_once_something_is_checked(user, channel, mailbox):
    site = stored_site(user, "Welcome.")
    set_rule(user, save_topic(user, "today"), least_relevance=0.25)
    [liked] = store(site, "a", "The space telescope saw a distant galaxy today.", title="Space")
    send_due()
    assert len(mailbox.mails) == 1
    give_feedback(user, liked, 1)
    store(site, "b", "The space telescope saw another distant galaxy today.", title="Space")
    store(site, "c", "Bakers raised the cost of rye bread today.", title="Bread")
    send_due()
    assert mailbox.subjects[1:] == ["The space telescope saw another distant galaxy today."]


def test_site_that_keeps_failing_sends_one_alert_and_one_on_recovery(
    watch, website, channel, mailbox
):
    page = website["/"] = html("<p>Nothing to see.</p>", title="Shop")
    watched = watch("boots")
    counts = []
    for answer in (page, Reply(status=404), page, *[Reply(status=404)] * 5, page, page):
        website["/"] = answer
        watched.crawl()
        send_due()
        counts.append(len(mailbox.mails))
    assert counts == [0, 0, 0, 0, 0, 1, 1, 1, 2, 2]
    assert mailbox.subjects == ["Shop keeps failing", "Shop is back"]
    assert "404" in text_of(mailbox.mails[0])


def test_disabled_user_gets_nothing(user, shop, topic, channel, mailbox):
    price(shop)
    user.is_active = False
    user.save()
    send_due()
    assert mailbox.mails == []


def test_server_without_mail_says_what_to_set(user, shop, topic):
    confirmed_mailbox(user, "ada@example.org")
    price(shop)
    assert "AIGENTS_EMAIL_URL" in send_due(user)[0]
