"""An account with one object of every kind, and a world in which nothing leaves the process."""

import socket
from datetime import timedelta

from django.utils import timezone

from aigents_site.accounts.models import ApiToken
from aigents_site.accounts.tokens import new_token
from crawling.folders.models import Collection
from crawling.leads.models import FoundForm
from crawling.net.fetcher import Fetcher
from crawling.net.messages import FetchError
from crawling.regions.models import Region
from crawling.sites import add_site
from crawling.steps.models import FormerSteps, StepReport
from personalization.alerts import services
from personalization.chat.dialogue import say
from personalization.feed.feedback import give_feedback
from personalization.feed.models import CHECKED, TrustLink
from personalization.frame.hosts import add_host
from personalization.syndication.feeds import open_feed
from search.models import Source, SpecialistTerm
from search.patterns import compile_pattern
from search.tags import tag_sites
from search.topics import save_topic
from tests.support.mailbox import confirmed_mailbox
from tests.support.stored import store, stored_site

COMMON_SITE = "https://common.example/"


def belongings(user, word):
    """What names each object in a URL, by kind. Every object's text holds the word."""
    url, now = f"https://{word}.example/", timezone.now()
    channel = confirmed_mailbox(user, f"{word}@example.org")
    topic = save_topic(user, f"{word} costs $money", name=word)
    site = stored_site(user, f"The {word} costs $5.", url=url, title=word)
    store(site, "", f"The {word} costs $4.", title=word)
    add_site(user, COMMON_SITE, name=word)
    tag_sites(user, [site.pk], [word])
    finding = site.findings.latest("pk")
    give_feedback(user, finding, CHECKED)
    say(user, f"search {word}")
    new_token(user, word)
    friend = type(user).objects.create_user(f"{word}-friend")
    folder = Source.objects.create(url=f"file:///{word}/", owner=user, private=True)
    host = add_host(user, url)
    FormerSteps.objects.create(site=site, steps=[{"action": "click", "target": word}])
    StepReport.objects.create(site=site, error=word, picture=word.encode())
    objects = {
        "user": user,
        "token": ApiToken.objects.get(user=user, name=word),
        "site": site,
        "topic": topic,
        "tag": user.tags.get(name=word),
        "finding": finding,
        "page": finding.page,
        "lead": site.leads.create(url=f"{url}search", parameters=f"q={word}"),
        "form": FoundForm.objects.create(source=site.source, key=1, url=url, verdict="unknown"),
        "region": Region.objects.create(site=site, role="records", path="li", name=word),
        "collection": Collection.objects.create(user=user, source=folder, raw_path=word.encode()),
        "trust": TrustLink.objects.create(truster=friend, trusted=user),
        "channel": channel,
        "alert": channel.alerts.create(kind="test", subject=word),
        "feed": open_feed(user, topic=topic.pk),
        "chat": user.conversations.create(medium="telegram", address=user.pk, label=word),
        "live": user.live_searches.create(url=url, query=word, seconds=5),
        "suggestion": user.suggestions.create(kind="topic", value=word, origin="posts"),
        "term": SpecialistTerm.objects.create(user=user, text=word),
        "host": host,
        "banner": host.banners.create(title=word, target_url=url, exposures=10),
        "update": host.updates.create(state="done", deadline=now + timedelta(1), error=word),
    }
    names = {"key": host.key, "fingerprint": compile_pattern(topic.pattern).fingerprint}
    return {kind: each.pk for kind, each in objects.items()} | names


def cut_off(monkeypatch):
    """Fetches fail and alerts are dropped. Gives the list of other attempts to reach a host.

    Mail is kept in memory in all tests, and jobs wait for a commit, which `db` never makes.
    """
    attempts = []

    async def fetch(self, request):
        raise FetchError("There is no network.", "connect", request.url)

    def refuse(*args, **kwargs):
        attempts.append(args)
        raise OSError("There is no network.")

    monkeypatch.setattr(Fetcher, "fetch", fetch)
    monkeypatch.setattr(services, "send_to_service", lambda alert, findings: None)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    for method in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, method, refuse)
    return attempts
