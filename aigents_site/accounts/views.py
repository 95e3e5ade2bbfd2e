"""Pages for signing in, for a user's own account and tokens, and for the owner's list of users."""

from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, redirect_to_login
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_lib.requests import UserRequest, require_owner
from aigents_lib.responses import confirmation, errors_as_messages
from aigents_site.accounts import throttle
from aigents_site.accounts.deletion import delete_account, refuse_last_owner
from aigents_site.accounts.email import change_address, confirm_address
from aigents_site.accounts.forms import (
    ChangePasswordForm,
    DeleteAccountForm,
    InviteForm,
    ProfileForm,
    ResetForm,
    SetPasswordForm,
    SignInForm,
    TokenForm,
)
from aigents_site.accounts.models import User
from aigents_site.accounts.tasks import request_reset, scrub_deleted
from aigents_site.accounts.tokens import new_token
from aigents_site.accounts.users import password_link, user_named, user_of_link
from search.forms import errors_shown_on


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "accounts/sign_in.html"
    redirect_authenticated_user = True

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        return _throttled(response) if form.has_error(NON_FIELD_ERRORS, "throttled") else response


@login_not_required
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    response = redirect("accounts:sign-in")
    # News that was kept for reading offline must not stay in a shared browser.
    response["Clear-Site-Data"] = '"cache", "storage"'
    return response


@login_not_required
def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """The admin's own form would be a way around the throttle."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
    if not request.user.is_staff:
        raise PermissionDenied
    return redirect("admin:index")


@login_not_required
@never_cache
def set_password(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    user = user_of_link(pk, token)
    if user is None:
        return render(request, "accounts/dead_link.html", status=410)
    form = SetPasswordForm(user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        form.save()
        throttle.forgive(request, user.username)
        auth.login(request, user)
        return redirect(settings.LOGIN_REDIRECT_URL)
    return render(request, "accounts/set_password.html", {"form": form, "account": user})


@login_not_required
def reset_password(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not an account has that address."""
    template = "accounts/reset_password.html"
    if not settings.EMAIL_URL:
        return render(request, template)
    form = ResetForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, template, {"form": form})
    address = form.cleaned_data["email"]
    if not throttle.admit(request, f"reset {address}"):
        form.add_error(None, throttle.REFUSAL)
        return _throttled(render(request, template, {"form": form}))
    for user in User.objects.filter(email__iexact=address, is_active=True):
        request_reset(user)
    return render(request, template, {"sent_to": address})


def _throttled(response: HttpResponse) -> HttpResponse:
    response.status_code = 429
    response["Retry-After"] = int(throttle.WINDOW.total_seconds())
    return response


def account(request: UserRequest) -> HttpResponse:
    sent = request.POST.get("form")
    profile = ProfileForm(request.POST if sent == "profile" else None, instance=request.user)
    password = ChangePasswordForm(request.user, request.POST if sent == "password" else None)
    if profile.is_valid():
        profile.save()
        _change_address(request, profile.cleaned_data["email"])
    elif password.is_valid():
        auth.update_session_auth_hash(request, password.save())
        messages.success(request, "Your password is changed, and other browsers are signed out.")
    else:
        return render(request, "accounts/settings.html", {"profile": profile, "password": password})
    return redirect("accounts:settings")


def _change_address(request: UserRequest, address: str) -> None:
    try:
        waits = change_address(request.user, address)
    except WorkFailedError as error:
        messages.error(request, f"The link that confirms {address} was not sent. {error}")
    else:
        step = f" To use {address}, open the link that was sent there." * waits
        messages.success(request, f"Your settings are saved.{step}")


def confirm_email(request: UserRequest) -> HttpResponse:
    """A GET may act here: mail scanners are not signed in."""
    with errors_as_messages(request):
        confirm_address(request.user, request.GET.get("token", ""))
        messages.success(request, f"Your address is now {request.user.email}.")
    return redirect("accounts:settings")


def delete(request: UserRequest) -> HttpResponse:
    form = DeleteAccountForm(request.user, request.POST if request.method == "POST" else None)
    try:
        refuse_last_owner(request.user)
        if not form.is_valid():
            return render(request, "accounts/delete.html", {"form": form})
        delete_account(request.user)
    except BadInputError as error:
        return render(request, "accounts/delete.html", {"refusal": error})
    scrub_deleted.enqueue()
    auth.logout(request)
    messages.success(request, "Your account and all its data are deleted.")
    return redirect("accounts:sign-in")


@never_cache
def tokens(request: UserRequest) -> HttpResponse:
    """A new key is shown in the answer to the POST: a redirect would have to store it."""
    form = TokenForm(request.POST if request.method == "POST" else None)
    key = ""
    if form.is_valid():
        with errors_shown_on(form, "name"):
            key = new_token(request.user, form.cleaned_data["name"])
            form = TokenForm()
    context = {
        "form": form,
        "key": key,
        "tokens": request.user.api_tokens.order_by("-pk"),
        "public_url": settings.PUBLIC_URL,
    }
    return render(request, "accounts/tokens.html", context, status=201 if key else 200)


def revoke_token(request: UserRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(request.user.api_tokens, pk=pk)
    if request.method == "POST":
        token.delete()
        messages.success(request, f"The token “{token}” is revoked.")
        return redirect("accounts:tokens")
    question = f"Revoke “{token}”?"
    effect = "Whatever uses this token loses its access at once."
    return confirmation(request, question, effect, "Revoke", reverse("accounts:tokens"))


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
    return render(request, "accounts/users.html", context, status=201 if invited else 200)


@require_POST
def set_active(request: UserRequest, pk: int, active: bool) -> HttpResponse:
    user = get_object_or_404(_accounts(request).exclude(pk=request.user.pk), pk=pk)
    user.is_active = active
    user.save(update_fields=["is_active"])
    messages.success(request, f"{user} can {'sign in again' if active else 'no longer sign in'}.")
    return redirect("accounts:users")


def _accounts(request: UserRequest) -> QuerySet[User]:
    require_owner(request)
    return User.objects.filter(deleted=False).order_by("-is_superuser", "username")
