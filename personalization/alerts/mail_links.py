"""Views for the links in an alert email. A signature replaces sign-in and the CSRF token.

Mail scanners follow links, so a GET only shows the button.
"""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from personalization.alerts.channels import set_subscribed
from personalization.alerts.models import Channel
from personalization.feed.feedback import judge_all
from personalization.feed.models import CHECKED, UNJUDGED
from personalization.feed.stories import EQUAL_FIELDS, STORY_FIELDS, story_key
from search.models import Finding


@login_not_required
@csrf_exempt
@never_cache
def judge(
    request: HttpRequest, pk: int, finding_id: int, signature: str, value: int
) -> HttpResponse:
    channel = _signer(pk, signature, "judge", finding_id)
    finding = channel.user.findings.shown().filter(pk=finding_id).first() if channel else None
    if channel is None or finding is None:
        return _dead(request)
    if request.method == "POST":
        judge_all(channel.user, _story_of(finding), UNJUDGED if "undo" in request.POST else value)
    context = {
        "finding": finding,
        "checks": value == CHECKED,
        "done": finding.feedback.filter(user=channel.user, value=value).exists(),
    }
    return render(request, "alerts/judge.html", context)


@login_not_required
@csrf_exempt
@never_cache
def unsubscribe(request: HttpRequest, pk: int, signature: str) -> HttpResponse:
    """Also the one-click address of RFC 8058, which must answer without a redirect."""
    channel = _signer(pk, signature, "leave")
    if channel is None:
        return _dead(request)
    if request.method == "POST":
        set_subscribed(channel, subscribed="undo" in request.POST)
    return render(request, "alerts/unsubscribe.html", {"channel": channel})


@login_not_required
@csrf_exempt
@never_cache
def confirm(request: HttpRequest, pk: int, signature: str) -> HttpResponse:
    channel = _signer(pk, signature, "confirm")
    if channel is None:
        return _dead(request)
    if request.method == "POST":
        set_subscribed(channel, subscribed=True)
    return render(request, "alerts/confirm.html", {"channel": channel})


def _story_of(finding: Finding) -> list[int]:
    near = Finding.objects.filter(**{name: getattr(finding, name) for name in EQUAL_FIELDS})
    key = story_key(vars(finding))
    return [row["pk"] for row in near.values("pk", *STORY_FIELDS) if story_key(row) == key]


def _signer(pk: int, signature: str, purpose: str, number: int = 0) -> Channel | None:
    channel = Channel.objects.filter(pk=pk, user__is_active=True).first()
    return channel if channel and channel.signed(signature, purpose, number) else None


def _dead(request: HttpRequest) -> HttpResponse:
    return render(request, "alerts/dead_link.html", status=404)
