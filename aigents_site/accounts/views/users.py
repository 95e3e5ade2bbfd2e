"""The owner's page: invite a user, hand out a password link, disable an account."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from aigents_site.accounts.forms import InviteForm
from aigents_site.accounts.links import password_link
from aigents_site.accounts.models import User
from aigents_site.accounts.users import user_named
from search.requests import UserRequest


@never_cache
def users(request: UserRequest) -> HttpResponse:
    accounts = _accounts(request)
    form = InviteForm(request.POST if "username" in request.POST else None)
    invited = None
    if form.is_valid():
        invited = user_named(form.cleaned_data["username"], create=True)
        form = InviteForm()
    elif name := request.POST.get("link_for", "").replace("\0", ""):
        invited = get_object_or_404(accounts, username=name, is_active=True)
    context = {
        "form": form,
        "accounts": accounts,
        "invited": invited,
        "link": invited and password_link(invited),
    }
    return render(request, "accounts/users.html", context)


@require_POST
def set_active(request: UserRequest, pk: int, active: bool) -> HttpResponse:
    user = get_object_or_404(_accounts(request).exclude(pk=request.user.pk), pk=pk)
    user.is_active = active
    user.save(update_fields=["is_active"])
    messages.success(request, f"{user} can {'sign in again' if active else 'no longer sign in'}.")
    return redirect("accounts:users")


def _accounts(request: UserRequest) -> QuerySet[User]:
    # Being staff is not enough: a password link opens any account.
    if not request.user.is_superuser:
        raise PermissionDenied
    return User.objects.order_by("-is_superuser", "username")
