"""An account with a row in every table that can hold one. Nothing is fetched or sent."""

import io
from datetime import time, timedelta

from django.contrib.admin.models import ADDITION, LogEntry
from django.test import Client
from django.utils import timezone
from PIL import Image as Picture

from crawling.images.models import CachedImage
from crawling.leads.access import set_credentials
from crawling.leads.edits import save_lead
from crawling.leads.models import Lead, LeadOrder, Outcome
from crawling.leads.order import set_threshold
from crawling.models import Crawl, DeferredDocument, Quota, Site
from crawling.net.models import HostTurn, RobotsCopy
from crawling.net.steps import Step
from crawling.paths.models import LearnedPaths
from crawling.regions.edits import save_region
from crawling.regions.models import FormerRegions, Rereading, Snapshot
from crawling.sites import add_site
from crawling.steps.edits import set_steps
from personalization.alerts.models import Confirmation, Outage
from personalization.alerts.rules import set_rule
from personalization.chat.codes import new_code
from personalization.feed.feedback import give_feedback, mark_read
from personalization.feed.models import REMOVED, LongCursor
from personalization.feed.relevance.generations import build_generation
from personalization.feed.trust import accept_trust, request_trust
from personalization.frame.banners import save_banner
from personalization.frame.hosts import update_host
from personalization.frame.logs.importer import import_log
from personalization.frame.models import Banner
from personalization.frame.updates.runner import update_now
from personalization.graph.link_history import trace
from personalization.suggestions.models import MiningMark
from personalization.syndication.models import FeedVersion
from personalization.terms.glossary import add_terms
from personalization.things.models import Listing, PriceHistory
from search.documents import Block, Document, Image, Link
from search.index.spaces import learn
from search.models import Source
from search.news.models import Draft
from search.pages import PageCopy, PageStore
from search.patterns import compile_pattern
from search.topics import save_topic
from tests.support.belongings import COMMON_SITE, belongings
from tests.support.hosts import SUBJECTS, log_of, quietly

PATHS = [f"{subject}/{name}" for subject, (_, names) in SUBJECTS.items() for name in names.split()]


def everything(user, word):
    """What is the user's alone holds the word."""
    belongings(user, word)
    site = Site.objects.get(user=user, source__url=f"https://{word}.example/", reports_news=True)
    _news(user, site, word)
    _crawl(user, site, word)
    _own_reading(user, word)
    _frame(user.hosts.get(), word)
    _reader(user, site, word)


def pages(url, word):
    links = tuple(Link(url + path, path, 0) for path in PATHS)
    made = [PageCopy(f"{url}all", Document(title="All", blocks=(Block(word),), links=links))]
    for price, path in enumerate(PATHS, 10):
        subject, name = path.split("/")
        texts = [f"The {name} {word} costs ${price} today.", f"It needs {SUBJECTS[subject][0]}."]
        document = Document(
            title=name,
            blocks=tuple(map(Block, texts)),
            links=(Link(f"{url}all", "All", 1),),
            images=(Image(f"{url}{subject}.png", 0),),
        )
        made.append(PageCopy(url + path, document, depth=1))
    return made


def _news(user, site, word):
    save_topic(user, f"@{word} $when", domains={"when": "today"}, sites=[site], public=True)
    save_topic(user, f"{word} by tag", tags=list(user.tags.all()))
    PageStore(site.source).save(pages(site.url, word))
    PageStore(site.source).finish()
    page, now = site.source.pages.latest("pk"), timezone.now()
    Draft.objects.create(subscription=site, page=page, finding={"text": word}, is_new=False)
    times = {"began_at": now, "flipped_at": now, "muted_at": now}
    site.flips.create(key=-(2**63), version=1, page=page.pk, count=9, text=word, **times)
    stated = {"kind": "product", "main": True, "name": word, "url": page.url}
    Listing.objects.create(subscription=site, page=page, key=-1, fields={"price": 9.5}, **stated)
    PriceHistory.objects.create(subscription=site, key=-1, points=[[1.7e9, 12], [1.8e9, 9.5]])
    learn(site.source_id)
    trace(Source.objects.filter(pk=site.source_id), 60)
    CachedImage.objects.filter(url__contains=word).update(data=_png(), content_type="image/png")


def _crawl(user, site, word):
    now, source = timezone.now(), site.source
    common = Source.objects.get(url=COMMON_SITE)
    fingerprint = compile_pattern(f"{word} costs $money").fingerprint
    for each in (source, common):
        rows = [[each.url + word, [[word, each.url + word, 0]], 0]]
        LearnedPaths.objects.create(source=each, topic=fingerprint, rows=rows)
    Crawl.objects.create(source=source, finished_at=now, seconds=1.5, requests=14)
    Quota.objects.create(user=user, weight=2, spent=1.5)
    HostTurn.objects.create(host=f"{word}.example", next_at=now, held_until=now)
    RobotsCopy.objects.create(origin=site.url.rstrip("/"), body=b"User-agent: *", fetched_at=now)
    Outcome.objects.create(source=source, key=1, addresses=[f"{site.url}search?q={word}"])
    LeadOrder.objects.create(source=source)
    Outage.objects.create(site_id=site.pk)


def _own_reading(user, word):
    site = add_site(user, f"https://members.{word}.example/", name=word, depth=2, hours="Mon-Fri")
    set_credentials(site, basic=(word, f"{word}-password"))
    set_steps(site, [Step("secret", "Password", f"{word}-password"), Step("click", word)])
    set_threshold(site, 3)
    save_lead(Lead(site=site, url="/search", parameters="q={topic}"))
    region = save_region(site, role="records", path="li", name=word, fields=[["Price", "b"]])
    region.sightings.create(url=site.url, count=1, columns=["Price"], rows=[["$1"]])
    site.notices.create(kind="region", region=region, key=1, text=word, advice="Mend it.")
    FormerRegions.objects.create(site=site, regions=[])
    Rereading.objects.create(site=site, role="watch")
    Snapshot.objects.create(site=site, asked=site.url, url=site.url, markup=word.encode())
    details = {"body_hash": 1, "etag": "", "last_modified": "", "depth": 1, "stamp": ""}
    DeferredDocument.objects.create(
        source=site.source,
        url=f"{site.url}notes.txt",
        content_type="text/plain",
        details=details | {"outside": False, "backlog": False},
        body=word.encode(),
    )


def _frame(host, word):
    host.updates.all().delete()
    update_host(host, heading=word, pinned=["/all"], max_pages=500)
    save_banner(Banner(host=host), _png(), title=f"{word} sale", target_url="/all", exposures=9)
    visits = [[f"/{path}" for path in PATHS[at : at + 3]] for at in range(10)]
    import_log(host, io.BytesIO(log_of(visits).encode()), "access.log")
    host.queries.create(text=word, results=1)
    assert update_now(host, quietly).state == "done"


def _reader(user, site, word):
    user.time_zone, user.email = "Europe/Lisbon", f"{word}@example.org"
    user.save()
    first, second, *_ = site.findings.order_by("pk")
    give_feedback(user, first, REMOVED)
    mark_read(user, [first.pk, second.pk])
    build_generation(user, [first.pk])
    friend = type(user).objects.get(username=f"{word}-friend")
    accept_trust(friend, request_trust(user, friend.username))
    set_rule(user, None, mode="daily", quiet_from=time(22), quiet_until=time(7))
    set_rule(user, user.topics.get(name=word), mode="weekly", muted_channels=user.channels.all())
    set_rule(user, user.tags.get(name=word), mode="daily", digest_hour=6)
    add_terms(user, "量子纠缠")
    new_code(user)
    user.starting_interests.create(text=word, weight=1)
    Confirmation.objects.create(user=user, sent_at=timezone.now() - timedelta(days=1))
    LongCursor.objects.create(user=user, digest=word, cursor=word)
    MiningMark.objects.create(user=user, digest=1)
    FeedVersion.objects.create(user=user, feed=word, digest=1, changed_at=1)
    Client().force_login(user)
    LogEntry.objects.log_actions(user.pk, [site], ADDITION)


def _png():
    Picture.new("RGB", (64, 64), "teal").save(file := io.BytesIO(), "PNG")
    return file.getvalue()
