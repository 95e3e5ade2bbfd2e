"""Sites and quotas in the Django admin. Changes go through the same functions as the pages'."""

from datetime import datetime
from typing import Any

from django.contrib import admin
from django.db.models import IntegerField, QuerySet
from django.forms import NumberInput, model_to_dict
from django.http import HttpRequest

from aigents_lib.errors import BadInputError
from crawling import activity
from crawling.forms import SiteSettingsForm, StartUrlField
from crawling.models import Quota, Site
from crawling.sites import (
    add_site,
    reasons_to_keep,
    remove_site,
    request_crawl,
    site_at,
    update_site,
)
from search.admin import RefusingAdmin
from search.forms import changes

SETTINGS = [*SiteSettingsForm.Meta.fields, "tags", "paused"]
STATE = ["url", "user", "status", "last_error", "last_check", "next_check"]


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(activity.STATUSES.items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Site]) -> QuerySet[Site]:
        status = self.value()
        return activity.in_status(queryset, status) if status else queryset


class NewSiteAdminForm(SiteSettingsForm):
    address = StartUrlField()

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors and site_at(values["user"], values["address"]):
            self.add_error("address", f"{values['user']} already watches it. Change that site.")
        return values


@admin.register(Site)
class SiteAdmin(RefusingAdmin):
    form = SiteSettingsForm
    actions = ["crawl_now", "pause", "resume"]
    list_display = ["title", *STATE]
    list_filter = [StatusFilter, "user", "reports_news"]
    search_fields = ["name", "source__title", "source__url", "user__username"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Site]:
        return Site.objects.select_related("user", "source__schedule")

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **options: Any) -> Any:
        if obj is None:
            options["form"] = NewSiteAdminForm
        return super().get_form(request, obj, *args, **options)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {**model_to_dict(Site(all_news=True), SETTINGS), "user": request.user.pk}

    def get_fields(self, request: HttpRequest, obj: Site | None = None) -> Any:
        return [*STATE, *SETTINGS] if obj else ["address", "user", *SETTINGS]

    def get_readonly_fields(self, request: HttpRequest, obj: Site | None = None) -> list[str]:
        return STATE if obj else []

    def save_model(self, request: HttpRequest, obj: Site, form: Any, change: bool) -> None:
        fields = changes(form)
        if change:
            update_site(obj, **fields)
        else:
            user, fields = obj.user, {name: fields[name] for name in SETTINGS if name in fields}
            added = add_site(user, form.cleaned_data["address"], **fields)
            obj.pk, obj.source = added.pk, added.source

    def delete_model(self, request: HttpRequest, obj: Site) -> None:
        remove_site(obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        if reasons := reasons_to_keep([site.pk for site in objs]):
            raise BadInputError(" ".join(["Nothing was deleted.", *reasons]))
        return super().get_deleted_objects(objs, request)

    @admin.display(ordering="source__schedule__error")
    def last_error(self, site: Site) -> str:
        return site.schedule.error

    @admin.display(ordering="source__schedule__checked_at")
    def last_check(self, site: Site) -> datetime | None:
        return site.schedule.checked_at

    @admin.display(ordering="source__schedule__due_at")
    def next_check(self, site: Site) -> datetime | None:
        return None if site.paused else site.schedule.due_at

    @admin.action(description="Crawl now", permissions=["change"])
    def crawl_now(self, request: HttpRequest, sites: QuerySet[Site]) -> None:
        for site in sites:
            request_crawl(site)
        self.message_user(request, f"Crawls queued: {len(sites):,}.")

    @admin.action(description="Pause", permissions=["change"])
    def pause(self, request: HttpRequest, sites: QuerySet[Site]) -> None:
        for site in sites:
            update_site(site, paused=True)
        self.message_user(request, f"Sites paused: {len(sites):,}.")

    @admin.action(description="Resume", permissions=["change"])
    def resume(self, request: HttpRequest, sites: QuerySet[Site]) -> None:
        for site in sites:
            update_site(site, paused=False)
        self.message_user(request, f"Sites resumed: {len(sites):,}.")


@admin.register(Quota)
class QuotaAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["user", "weight"]
    list_editable = ["weight"]
    formfield_overrides = {IntegerField: {"widget": NumberInput({"aria-label": "Weight"})}}
    search_fields = ["user__username"]
