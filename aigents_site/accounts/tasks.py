"""Reset mails. A worker sends them, so the page's speed does not tell which addresses exist."""

from django.core.mail import send_mail
from django.template.loader import render_to_string

from aigents_site.accounts.links import password_link
from aigents_site.accounts.models import User
from search.jobs import job


@job("deliver")
def mail_reset_link(user_id: int) -> None:
    if user := User.objects.filter(pk=user_id, is_active=True).exclude(email="").first():
        context = {"name": user.username, "link": password_link(user)}
        body = render_to_string("accounts/reset_mail.txt", context)
        send_mail("Reset your Aigents password", body, None, [user.email])
