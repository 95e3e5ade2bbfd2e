"""The calls that list, add, rename and delete subscriptions."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from crawling.models import Site
from crawling.sites import add_site, remove_site, site_at, sites_of, update_site
from personalization.feed.models import CHECKED
from personalization.feed.visibility import accepted_links
from personalization.syndication.formats import markup_safe, title_line
from personalization.syndication.greader import streams
from personalization.syndication.greader.calls import GReaderCall
from personalization.syndication.greader.folders import FIXED, TOPICS, Folders
from personalization.syndication.public import origin_of
from search.deletion import delete_in_batches
from search.models import Finding, Topic
from search.signals import keep_checked_of_site
from search.tags import as_name, delete_tag, rename_tag, tag_sites, untag_sites
from search.templatetags.ui import web_url
from search.topics import change_topic, delete_topic

SHARED_TITLE = "From people you trust"
KEPT_TITLE = "Starred, from removed sites"


def subscription_list(call: GReaderCall) -> dict[str, Any]:
    origin, news = origin_of(call.request), reverse("feed:index")
    folders = Folders(call.user)
    return {
        "subscriptions": [
            {
                "id": stream,
                "title": markup_safe(title_line(title)),
                "categories": list(map(_folder, streams.labels_of(folders, stream))),
                "url": feed_url or f"{origin}/reader/atom/{stream}",
                "htmlUrl": f"{origin}{news}?{query}",
                "iconUrl": "",
            }
            for stream, title, query, feed_url in _subscriptions(call.user)
        ]
    }


def tag_list(call: GReaderCall) -> dict[str, Any]:
    folders, listed = Folders(call.user), _subscriptions(call.user)
    labels = {each: None for stream, *_ in listed for each in streams.labels_of(folders, stream)}
    return {"tags": [{"id": streams.STARRED}, *map(_folder, labels)]}


def quick_add(call: GReaderCall) -> dict[str, Any]:
    site = _subscribe(call.user, call.one("quickadd"))
    return {
        "numResults": 1,
        "query": site.url,
        "streamId": streams.site_stream(site.pk),
        "streamName": markup_safe(title_line(site.title)),
    }


def edit_subscription(call: GReaderCall) -> str:
    """Moving a site to a folder tags it. A topic stays in its folder."""
    for site in _edit(call):
        _delete_other_news(site)
    return "OK"


@transaction.atomic
def _edit(call: GReaderCall) -> list[Site]:
    """Returns the unsubscribed sites that stay for their topics."""
    staying = []
    action, titles = call.one("ac"), call.all("t")
    if action not in ("subscribe", "unsubscribe", "edit") or not call.all("s"):
        raise BadInputError("ac must be subscribe, unsubscribe or edit, and s must name a feed.")
    for stream, title in zip(call.all("s"), titles + [""] * len(call.all("s")), strict=False):
        if action == "subscribe":
            _move(call, _subscribe(call.user, stream, title))
            continue
        if stream == streams.KEPT:
            raise BadInputError("It holds starred findings, which stay until you unstar them.")
        subject = _subject(call.user, stream)
        if subject is None:
            raise BadInputError(f'"{stream[:80]}" is not one of your topics or sites.')
        if action == "edit" and isinstance(subject, Site):
            _move(call, subject)
        if action == "unsubscribe":
            if isinstance(subject, Topic):
                delete_topic(subject)
            elif _unsubscribe(subject):
                staying.append(subject)
        elif title and title != markup_safe(title_line(str(subject))):
            _rename(subject, title)
    return staying


def rename_folder(call: GReaderCall) -> str:
    tag = Folders(call.user).tag(_folder_name(call.one("s") or call.one("t")))
    if tag is None:
        raise BadInputError("Only the folder of a tag can be renamed, not Topics, Sites or People.")
    rename_tag(tag, as_name(_folder_name(call.one("dest"))))
    return "OK"


def delete_folder(call: GReaderCall) -> str:
    """Its sites stay. A fixed folder is listed for as long as it has subscriptions."""
    if tag := Folders(call.user).tag(_folder_name(call.one("s") or call.one("t"))):
        delete_tag(tag)
    return "OK"


def title_of(user: User, stream: str) -> str:
    if stream == streams.SHARED:
        return SHARED_TITLE
    if stream == streams.KEPT:
        return KEPT_TITLE
    return title_line(str(_subject(user, stream) or stream.rpartition("/")[2]))


def _subscriptions(user: User) -> list[tuple[str, str, str, str]]:
    """Each one's stream, title, filter of the newsfeed, and address if it has one of its own."""
    topics = user.topics.order_by("pk")
    loose = Finding.objects.filter(subscription=OuterRef("pk"), topic=None, former_topic=None)
    sites = user.subscriptions.filter(Q(all_news=True) | Exists(loose), reports_news=True)
    found = [(streams.topic_stream(each.pk), str(each), f"topic={each.pk}", "") for each in topics]
    found += (
        (streams.site_stream(each.pk), each.title, f"site={each.pk}", web_url(each.source.url))
        for each in sites.select_related("source").order_by("pk")
    )
    kept = Finding.objects.filter(subscription=None, topic=None)
    if user.feedback.filter(value=CHECKED, finding__in=kept.filter(user=user)).exists():
        found.append((streams.KEPT, KEPT_TITLE, "show=checked", ""))
    if accepted_links(user).exists():
        found.append((streams.SHARED, SHARED_TITLE, "show=shared", ""))
    return found


def _subscribe(user: User, stream: str, title: str = "") -> Site:
    """Watch the site for all news. If the user already has it, it keeps its name."""
    url = stream.removeprefix("feed/")
    named = {} if site_at(user, url) else {"name": title}
    return add_site(user, url, all_news=True, **named)


def _unsubscribe(site: Site) -> bool:
    """Remove the site, or only stop its other news if topics still use it. True if it stays."""
    for_topics = site.topics.exists() or (
        not site.all_news and site.user.topics.filter(everywhere=True).exists()
    )
    if not for_topics:
        remove_site(site)
        return False
    update_site(site, all_news=False)
    return True


def _delete_other_news(site: Site) -> None:
    """The feed is listed until its last finding is gone, so a stopped call can be repeated."""
    news = site.findings.filter(topic=None)
    delete_in_batches(news, before=partial(keep_checked_of_site, site))


def _move(call: GReaderCall, site: Site) -> None:
    folders = Folders(call.user)
    for change, labels in ((untag_sites, call.all("r")), (tag_sites, call.all("a"))):
        for folder in map(_folder_name, labels):
            if tag := folders.tag(folder):
                change(call.user, [site.pk], [tag.name])
            elif folder not in FIXED and (name := as_name(folder)):
                change(call.user, [site.pk], [name])


def _folder_name(label: str) -> str:
    return streams.canonical(label).removeprefix(streams.LABEL)


def _folder(label: str) -> dict[str, str]:
    return {"id": label, "label": _folder_name(label), "type": "folder"}


def _subject(user: User, stream: str) -> Topic | Site | None:
    folder, pk = streams.subject_of(stream)
    if folder == TOPICS:
        return user.topics.filter(pk=pk).first()
    return sites_of(user).filter(pk=pk).first()


def _rename(subject: Topic | Site, title: str) -> None:
    if isinstance(subject, Site):
        update_site(subject, name=title)
        return
    change_topic(subject, name="-".join(title.split()))
