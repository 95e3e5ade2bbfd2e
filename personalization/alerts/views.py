"""The Alerts tabs of the settings, of a topic and of a tag."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from aigents_lib.errors import AigentsError, BadInputError
from aigents_lib.requests import UserRequest
from aigents_lib.responses import confirmation, repeatable
from personalization.alerts import channels as actions
from personalization.alerts.confirmation import next_step
from personalization.alerts.forms import ChannelForm, RuleForm, TemplateForm
from personalization.alerts.models import Channel, Rule
from personalization.alerts.placeholders import PLACEHOLDERS
from personalization.alerts.rules import UserRules
from search.forms import errors_shown_on
from search.models import Topic

RECENT = 20


def channels(request: UserRequest) -> HttpResponse:
    user = request.user
    is_rule = "mode" in request.POST
    is_channel = request.method == "POST" and not is_rule
    form = ChannelForm(request.POST if is_channel else None)
    rule_form = RuleForm(user, None, request.POST if is_rule else None)
    if _added(request, form) or _saved(request, rule_form):
        return redirect("alerts:channels")
    context = {
        "form": form,
        "rule_form": rule_form,
        "channels": user.channels.annotate(waiting=Count("pending")).order_by("pk"),
        "own_rules": Rule.objects.filter(topic__user=user).select_related("topic").order_by("pk"),
        "tag_rules": Rule.objects.filter(tag__user=user).select_related("tag").order_by("pk"),
        "alerts": actions.alerts_of(user)[:RECENT],
        "sends_mail": bool(settings.EMAIL_URL),
    }
    return render(request, "alerts/channels.html", context)


def topic(request: UserRequest, pk: int) -> HttpResponse:
    topic = get_object_or_404(request.user.topics, pk=pk)
    form = RuleForm(request.user, topic, request.POST if request.method == "POST" else None)
    if _saved(request, form):
        return redirect("alerts:topic", pk)
    context = {"topic": topic, "rule_form": form, "channels": request.user.channels.order_by("pk")}
    return render(request, "alerts/topic.html", context)


def tag(request: UserRequest, pk: int) -> HttpResponse:
    tag = get_object_or_404(request.user.tags, pk=pk)
    form = RuleForm(request.user, tag, request.POST if request.method == "POST" else None)
    if _saved(request, form):
        return redirect("alerts:tag", pk)
    context = {"tag": tag, "rule_form": form, "has_channels": request.user.channels.exists()}
    return render(request, "alerts/tag.html", context)


@repeatable
@require_POST
def test_topic(request: UserRequest, pk: int) -> HttpResponse:
    topic = get_object_or_404(request.user.topics, pk=pk)
    muted = UserRules(request.user).muted(pk)
    chosen = request.user.channels.filter(enabled=True).exclude(pk__in=muted).order_by("pk")
    for channel in chosen:
        _test(request, channel, topic)
    if not chosen:
        messages.warning(request, "This topic has no channel to send a test to.")
    return redirect("alerts:topic", pk)


@repeatable
@require_POST
def test_channel(request: UserRequest, pk: int) -> HttpResponse:
    _test(request, get_object_or_404(request.user.channels, pk=pk))
    return redirect("alerts:channels")


@require_POST
def set_enabled(request: UserRequest, pk: int, enabled: bool) -> HttpResponse:
    actions.set_enabled(get_object_or_404(request.user.channels, pk=pk), enabled=enabled)
    return redirect("alerts:channels")


@sensitive_post_parameters()
@never_cache
def template(request: UserRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(request.user.channels, pk=pk)
    form = TemplateForm(channel, request.POST if request.method == "POST" else None)
    if form.is_valid():
        form.save()
        messages.success(request, "The template was saved.")
        if "test" in request.POST:
            _test(request, channel)
        return redirect("alerts:template", pk)
    context = {"channel": channel, "form": form, "placeholders": PLACEHOLDERS}
    return render(request, "alerts/template.html", context)


def delete_channel(request: UserRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(request.user.channels, pk=pk)
    if request.method == "POST":
        channel.delete()
        return redirect("alerts:channels")
    question = f"Delete the channel {channel}?"
    effect = "Alerts that wait for it are dropped, and links in its emails stop working."
    return confirmation(request, question, effect, "Delete", reverse("alerts:channels"))


@repeatable
@require_POST
def retry(request: UserRequest, pk: int) -> HttpResponse:
    try:
        actions.retry(get_object_or_404(actions.alerts_of(request.user), pk=pk))
    except BadInputError as error:
        messages.warning(request, str(error))
    else:
        messages.success(request, "It will be tried again in a moment.")
    return redirect("alerts:channels")


def _added(request: UserRequest, form: ChannelForm) -> bool:
    if form.is_valid():
        with errors_shown_on(form, "address"):
            channel = actions.add_channel(request.user, **form.cleaned_data)
            step = "Send a test to see that it works." if channel.confirmed else next_step(channel)
            level = messages.WARNING if channel.error else messages.SUCCESS
            messages.add_message(request, level, f"{channel} was added. {step}")
    return form.is_valid()


def _saved(request: UserRequest, form: RuleForm) -> bool:
    if form.is_valid():
        with errors_shown_on(form):
            form.save()
            messages.success(request, "The rule was saved.")
    return form.is_valid()


def _test(request: UserRequest, channel: Channel, topic: Topic | None = None) -> None:
    try:
        actions.send_test(channel, topic)
    except AigentsError as error:
        messages.error(request, f"The test did not reach {channel}. {error}")
    else:
        sent = f"A test was sent to {channel}." if channel.confirmed else next_step(channel)
        messages.success(request, sent)
