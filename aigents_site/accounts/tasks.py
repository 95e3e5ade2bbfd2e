"""Reset mails, and clearing up after accounts."""

from django.contrib.sessions.backends.db import SessionStore
from django.core.mail import send_mail
from django.template.loader import render_to_string

from aigents_site.accounts.links import password_link
from aigents_site.accounts.models import User
from search.jobs import job


@job("deliver")
def mail_reset_link(user_id: int) -> None:
    """A worker sends it, so the page's speed does not tell which addresses exist."""
    if user := User.objects.filter(pk=user_id, is_active=True).exclude(email="").first():
        context = {"name": user.username, "link": password_link(user)}
        body = render_to_string("accounts/reset_mail.txt", context)
        send_mail("Reset your Aigents password", body, None, [user.email])


def forget_expired_sessions() -> None:
    SessionStore.clear_expired()


@job("learn")
def scrub_deleted() -> None:
    from aigents_site.accounts.deleting import scrub

    scrub()
