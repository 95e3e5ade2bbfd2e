"""Hosts and banners in the Django admin. Changes go through the same functions as the pages'."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import DateTimeField, QuerySet
from django.http import HttpRequest

from personalization.frame.banners import delete_banner
from personalization.frame.dashboard.forms import BannerForm, HostForm
from personalization.frame.hosts import SETTINGS, add_host, known_pages, remove_host, update_host
from personalization.frame.models import Banner, Host
from personalization.frame.tasks import request_update
from search.admin import RefusingAdmin


@admin.register(Host)
class HostAdmin(RefusingAdmin):
    form = HostForm
    actions = ["update_now"]
    list_display = ["url", "user", "key", "generation"]
    list_filter = ["user"]
    list_select_related = ["user", "generation"]
    search_fields = ["url", "key", "user__username"]

    def get_fields(self, request: HttpRequest, obj: Host | None = None) -> Any:
        return [*(self.get_readonly_fields(request, obj) or ["url", "user"]), *SETTINGS]

    def get_readonly_fields(self, request: HttpRequest, obj: Host | None = None) -> list[str]:
        return ["url", "user", "tag", "generation"] if obj else []

    def save_model(self, request: HttpRequest, obj: Host, form: Any, change: bool) -> None:
        if change:
            saved = update_host(obj, may_fetch=False, **form.cleaned_data)
            for doubt in known_pages(saved).doubts():
                messages.warning(request, doubt)
        else:
            obj.pk = add_host(**form.cleaned_data).pk

    def delete_model(self, request: HttpRequest, obj: Host) -> None:
        remove_host(obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts the visits. Django would list each one."""
        counts = {
            "hosts": len(objs),
            "banners": sum(host.banners.count() for host in objs),
            "visits": sum(host.visits.count() for host in objs),
        }
        return [str(host) for host in objs], counts, set(), []

    @admin.action(description="Update now", permissions=["change"])
    def update_now(self, request: HttpRequest, hosts: QuerySet[Host]) -> None:
        for host in hosts:
            request_update(host)
        self.message_user(request, f"Updates queued: {len(hosts):,}.")


@admin.register(Banner)
class BannerAdmin(RefusingAdmin):
    form = BannerForm
    # The form has one box for a time, where the admin would expect two.
    formfield_overrides = {DateTimeField: {"form_class": forms.DateTimeField}}
    fields = ["host", *BannerForm.Meta.fields, "picture", "no_picture", "shown", "clicks"]
    list_display = ["title", "host", "status", "shown", "exposures", "clicks", "ends_at"]
    list_filter = ["host"]
    search_fields = ["title", "target_url", "host__url"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Banner]:
        return Banner.objects.select_related("host").defer("image")

    def get_readonly_fields(self, request: HttpRequest, obj: Banner | None = None) -> list[str]:
        return ["host", "shown", "clicks"] if obj else ["shown", "clicks"]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        """Two users may each have a host at one address."""
        hosts = Host.objects.select_related("user").order_by("url")
        field: Any = super().formfield_for_foreignkey(db_field, request, queryset=hosts, **options)
        field.label_from_instance = lambda host: f"{host} ({host.user})"
        return field

    def save_model(self, request: HttpRequest, obj: Banner, form: Any, change: bool) -> None:
        form.store()

    def delete_model(self, request: HttpRequest, obj: Banner) -> None:
        delete_banner(obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [str(banner) for banner in objs], {"banners": len(objs)}, set(), []
