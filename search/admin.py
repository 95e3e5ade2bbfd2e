"""Topics and findings in the Django admin. Changes go through the same functions as the pages'."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.text import Truncator

from aigents_lib.errors import BadInputError
from search.forms import DomainsField, as_form_error
from search.meanings import compile_for
from search.models import Finding, Subscription, Topic
from search.publication import publication_notice
from search.topics import delete_topic, same_topic, save_topic

admin.site.site_header = admin.site.site_title = "Aigents administration"
_REFUSAL = f"{__name__}.refusal"


class RefusingAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """For models changed through our own functions: shows their refusals, and changes nothing."""

    def changeform_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **options)
        except BadInputError as error:
            # Its transaction is undone. The second time the form is invalid, and keeps its text.
            request.META[_REFUSAL] = str(error)
            return super().changeform_view(request, *args, **options)

    def get_form(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        form: Any = super().get_form(request, *args, **options)
        if _REFUSAL not in request.META:
            return form

        class RefusedForm(form):  # type: ignore[misc]
            def clean(self) -> None:
                raise forms.ValidationError(request.META[_REFUSAL])

        return RefusedForm

    def delete_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **options)
        except BadInputError as error:
            return self._refused(request, error)

    def response_action(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        try:
            with transaction.atomic():
                return super().response_action(request, *args, **options)
        except BadInputError as error:
            return self._refused(request, error)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        # Newest first, since a topic may name an older one.
        for each in queryset.order_by("-pk"):
            self.delete_model(request, each)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts the findings. Django would list each one, private or not, and each fact."""
        counts = {
            self.opts.verbose_name_plural: len(objs),
            "findings, less the checked ones": sum(each.findings.count() for each in objs),
        }
        return [str(each) for each in objs], counts, set(), []

    def _refused(self, request: HttpRequest, error: BadInputError) -> HttpResponse:
        messages.error(request, str(error))
        return HttpResponseRedirect(
            reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")
        )


class SitesField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, site: Subscription) -> str:
        address = "" if site.title == site.source.url else f" ({site.source.url})"
        return f"{site.user}: {site.title}{address}"


class TopicAdminForm(forms.ModelForm):  # type: ignore[type-arg]
    domains = DomainsField(required=False, help_text="One name = pattern on each line.")
    subscriptions = SitesField(
        Subscription.objects.none(),
        label="Sites",
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "choices"}),
        help_text="Among the user's own, unless it applies everywhere.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        sites = Subscription.objects.filter(reports_news=True).select_related("user", "source")
        if self.instance.pk:
            sites = sites.filter(user=self.instance.user_id)
        if isinstance(field := self.fields.get("subscriptions"), SitesField):
            field.queryset = sites.order_by("user__username", "source__url")

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        ticked = "subscriptions" in self.changed_data and values.get("subscriptions")
        if ticked and values.get("everywhere"):
            self.add_error("subscriptions", "Untick Everywhere to limit the topic to these sites.")
        if not self.errors:
            with as_form_error():
                user = values.get("user") or self.instance.user
                compile_for(user, values["pattern"], values["domains"])
        return values


@admin.register(Topic)
class TopicAdmin(RefusingAdmin):
    form = TopicAdminForm
    fields = [
        "user",
        "pattern",
        "domains",
        "word_forms",
        "surroundings",
        "tells_gone",
        "name",
        "public",
        "everywhere",
        "subscriptions",
    ]
    list_display = ["pattern", "name", "user", "public", "everywhere", "created_at"]
    list_filter = ["public", "everywhere", "user"]
    search_fields = ["pattern", "name", "user__username"]

    def get_readonly_fields(self, request: HttpRequest, obj: Topic | None = None) -> list[str]:
        return ["user"] if obj else []

    def save_model(self, request: HttpRequest, obj: Topic, form: Any, change: bool) -> None:
        sites = None if obj.everywhere else form.cleaned_data["subscriptions"]
        if change and sites is not None:
            sites = sites.exclude(pk__in=obj.tagged.all())
        if not change and (had := same_topic(obj.user, obj.pattern, obj.domains, sites)):
            raise BadInputError(f'{obj.user} already has the topic "{had}".')
        saved = save_topic(
            obj.user,
            obj.pattern,
            domains=obj.domains,
            word_forms=obj.word_forms,
            surroundings=obj.surroundings,
            tells_gone=obj.tells_gone,
            name=obj.name,
            public=obj.public,
            sites=sites,
            topic=Topic.objects.get(pk=obj.pk) if change else None,
        )
        obj.pk = saved.pk
        if saved.public:
            messages.info(request, publication_notice(saved))

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """`save_topic` has set its sites."""

    def delete_model(self, request: HttpRequest, obj: Topic) -> None:
        delete_topic(obj)


@admin.register(Finding)
class FindingAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """What a page said can be looked up and deleted, but not rewritten."""

    fields = [
        "user",
        "subscription",
        "topic",
        "url",
        "title",
        "heading",
        "text",
        "vars",
        "item",
        "previous_text",
        "previous_vars",
        "added",
        "removed",
        "gone",
        "found_at",
    ]
    list_display = ["statement", "subscription", "topic", "user", "found_at"]
    list_filter = ["found_at", "initial", "user"]
    list_select_related = ["subscription__source", "topic", "user"]
    search_fields = ["text", "title", "url", "topic__pattern", "topic__name"]
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Finding]:
        return Finding.objects.shown().filter(Q(private=False) | Q(user=request.user))

    @admin.display(ordering="text")
    def statement(self, finding: Finding) -> str:
        return Truncator(finding.headline).chars(120)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Finding | None = None) -> bool:
        return False
