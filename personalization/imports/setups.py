"""Exports and restores a user's steps, leads, regions, alert rules, trust, hosts and banners.

Each is restored through the function that its own page calls, and so is validated the same way.
"""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from crawling.leads.access import set_rendering
from crawling.leads.edits import save_lead
from crawling.leads.models import Access, Lead
from crawling.leads.order import set_threshold
from crawling.models import Schedule, Site
from crawling.net.steps import Step
from crawling.net.urlnorm import start_url
from crawling.regions.edits import save_region
from crawling.regions.models import Region
from crawling.steps.edits import set_steps, steps_of
from personalization.alerts.models import Rule
from personalization.alerts.rules import owner_fields, set_rule
from personalization.feed.trust import links_of, request_trust
from personalization.frame.banners import banners_of, save_banner
from personalization.frame.hosts import add_host, hosts_of, keep_pins
from personalization.frame.models import Banner, Host
from personalization.imports import schema
from personalization.imports.batches import transactions_of
from personalization.imports.holds import hold
from personalization.imports.result import ImportReport
from search.models import Topic
from search.tags import tags_named

ExportEntry = dict[str, Any]


def exported(user: User) -> dict[str, Iterable[object]]:
    def of_sites(kind: Any, rows: Any) -> Iterable[object]:
        own = rows.filter(site__user=user, site__reports_news=True).order_by("pk")
        return map(kind().to_representation, own)

    rules = Rule.objects.filter(user=user).order_by("pk")
    trusted = links_of(user).filter(truster=user).order_by("pk")
    return {
        "account": [{"time_zone": user.time_zone}] if user.time_zone != "UTC" else [],
        "access": of_sites(schema.AccessEntry, Access.objects.exclude(threshold=1, render=False)),
        "steps": of_sites(schema.StepsEntry, Access.objects.exclude(steps=[])),
        "leads": of_sites(schema.LeadEntry, Lead.objects),
        "regions": of_sites(schema.RegionEntry, Region.objects),
        "alert_rules": map(schema.RuleEntry().to_representation, rules),
        "trust": ({"user": link.trusted.username} for link in trusted),
        "hosts": map(schema.HostEntry().to_representation, hosts_of(user)),
        "banners": map(_banner_entry, banners_of(user).order_by("pk")),
    }


def _banner_entry(banner: Banner) -> ExportEntry:
    image = banner.image_url
    if banner.image_type:
        image = f"data:{banner.image_type};base64,{base64.b64encode(banner.image).decode()}"
    return {**schema.BannerEntry(banner).data, "image": image}


class Setups:
    """`sites` and `topics` are by their ids in the file. Each step says whether it added."""

    def __init__(
        self,
        user: User,
        report: ImportReport,
        sites: Mapping[int, int],
        topics: Mapping[int, Topic],
    ) -> None:
        self.user, self.report, self.sites, self.topics = user, report, sites, topics
        self.hosts: dict[int, Host] = {}

    def restore(self, valid: Mapping[str, Iterable[ExportEntry]]) -> None:
        steps: dict[str, tuple[str, Callable[[ExportEntry], bool]]] = {
            "account": ("time zones", self._time_zone),
            "access": ("reading settings", self._access),
            "steps": ("lists of steps", self._steps),
            "leads": ("leads", self._lead),
            "regions": ("regions", self._region),
            "alert_rules": ("alert rules", self._rule),
            "trust": ("trust requests", self._trust),
            "hosts": ("hosts", self._host),
            "banners": ("banners", self._banner),
        }
        transactions = transactions_of(self.user)
        for section, (things, step) in steps.items():
            for entry in valid[section]:
                try:
                    with transactions.next(), self._without_a_crawl(entry.get("site_id", 0)):
                        self.report.count(things, is_new=step(dict(entry)))
                except BadInputError as error:
                    self.report.skips.add(f"{things} that cannot be set up here", str(error))

    @contextmanager
    def _without_a_crawl(self, site_id: int) -> Iterator[None]:
        """Saving a lead asks for a crawl, which a site that awaits its credentials must not get."""
        pk = self.sites.get(site_id, 0)
        paused = Site.objects.filter(pk=pk, paused=True).values("source")
        schedule = Schedule.objects.filter(source__in=paused, requested=True)
        was_asked_for = schedule.exists()
        yield
        if not was_asked_for:
            schedule.update(requested=False)
        hold(self.user, [pk])

    def _time_zone(self, entry: ExportEntry) -> bool:
        if is_new := self.user.time_zone == "UTC":
            self.user.time_zone = entry["time_zone"]
            self.user.save(update_fields=["time_zone"])
        return is_new

    def _access(self, entry: ExportEntry) -> bool:
        site = self._site(entry)
        if is_new := not Access.objects.filter(site=site).exists():
            set_threshold(site, entry["threshold"])
            if entry["render"]:
                set_rendering(site, "always")
        return is_new

    def _steps(self, entry: ExportEntry) -> bool:
        site = self._site(entry)
        if is_new := not steps_of(site):
            set_steps(site, [Step(**step) for step in entry["steps"]], needs_secrets=False)
        return is_new

    def _lead(self, entry: ExportEntry) -> bool:
        site, enabled = self._site(entry), entry.pop("enabled", True)
        if is_new := not site.leads.filter(**entry).exists():
            save_lead(Lead(site=site, enabled=enabled, **entry))
        return is_new

    def _region(self, entry: ExportEntry) -> bool:
        site = self._site(entry)
        same = {name: entry.get(name, "") for name in ("role", "path", "pages", "name")}
        if is_new := not site.regions.filter(**same).exists():
            save_region(site, **entry)
        return is_new

    def _rule(self, entry: ExportEntry) -> bool:
        topic_id = entry.pop("topic_id")
        if topic_id is not None and topic_id not in self.topics:
            raise BadInputError("Its topic was skipped.")
        tag = entry.pop("tag")
        owner = tags_named(self.user, [tag])[0] if tag else self.topics.get(topic_id)
        if is_new := not Rule.objects.filter(user=self.user, **owner_fields(owner)).exists():
            set_rule(self.user, owner, **entry)
        return is_new

    def _trust(self, entry: ExportEntry) -> bool:
        """Only a request: the other user's consent cannot come from a file."""
        had = links_of(self.user).count()
        request_trust(self.user, entry["user"])
        return links_of(self.user).count() > had

    def _host(self, entry: ExportEntry) -> bool:
        pk, key, url = entry.pop("id"), entry.pop("key"), start_url(entry.pop("url"))
        if host := hosts_of(self.user).filter(url=url).first():
            self.hosts[pk] = host
            return False
        pins = entry.pop("pinned", [])
        host = add_host(self.user, url, **entry.pop("site", {}), **entry)
        keep_pins(host, pins)
        # Keys are public, so only a superuser may keep one: others could hijack a site's tag.
        if self.user.is_superuser and not Host.objects.filter(key=key).exists():
            host.revise(key=key)
        else:
            self.report.skips.add("a host's key, so its script tag must be changed", url)
        self.hosts[pk] = host
        return True

    def _banner(self, entry: ExportEntry) -> bool:
        if not (host := self.hosts.get(entry.pop("host_id"))):
            raise BadInputError("Its host was skipped.")
        same = {name: entry[name] for name in ("title", "created_at")}
        if is_new := not host.banners.filter(**same).exists():
            save_banner(Banner(host=host), **entry)
        return is_new

    def _site(self, entry: ExportEntry) -> Site:
        if not (site := Site.objects.filter(pk=self.sites.get(entry.pop("site_id"), 0)).first()):
            raise BadInputError("Its site was skipped.")
        return site
