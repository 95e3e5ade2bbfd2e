"""Accounts, their API tokens, the attempts that sign-in throttling counts, and forms just sent."""

import secrets
import unicodedata
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac


class User(AbstractUser):
    time_zone = models.CharField(max_length=64, default="UTC")
    access_salt = models.CharField(
        max_length=32,
        blank=True,
        editable=False,
        help_text="Sessions and password links are bound to it. Disabling the account renews it.",
    )
    reset_due_at = models.DateTimeField(
        null=True, editable=False, db_index=True, help_text="Set while a reset mail is owed."
    )
    reset_attempts = models.PositiveSmallIntegerField(default=0, editable=False)
    deleted = models.BooleanField(
        default=False, editable=False, help_text="Its data is still being removed."
    )

    def save(self, *args: Any, **options: Any) -> None:
        if not self.is_active:
            self.access_salt = secrets.token_hex(16)
            if fields := options.get("update_fields"):
                options["update_fields"] = [*fields, "access_salt"]
        super().save(*args, **options)

    def get_session_auth_hash(self) -> str:
        plain = super().get_session_auth_hash()
        if not self.access_salt:
            return plain
        return salted_hmac(self.access_salt, plain, algorithm="sha256").hexdigest()

    def clean(self) -> None:
        super().clean()
        if twin := self.namesake():
            raise ValidationError({"username": f'There is already a user "{twin}".'})

    def namesake(self) -> str:
        """Another account's name that differs from a new name only in case or Unicode form."""
        names = list(User.objects.values_list("username", flat=True))
        if self.username in names:
            return ""
        own = User.objects.filter(pk=self.pk).values_list("username", flat=True).first()
        wanted = _folded(self.username)
        return next((name for name in names if name != own and _folded(name) == wanted), "")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


class ApiToken(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=8, editable=False, help_text="The key's first characters.")
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name


class Attempt(models.Model):
    """A throttled attempt. Both columns are keyed hashes, as a name may be a typed password."""

    name = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    made_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Attempt at {self.made_at:%Y-%m-%d %H:%M}"


class Submission(models.Model):
    """A form that was just sent, kept so that a repeat of it gets the same answer."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    holder = models.CharField(max_length=200, help_text="The process that works on it.")
    answer = models.TextField(blank=True, help_text="Encrypted. Empty until the work is done.")
    sent_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Form sent at {self.sent_at:%Y-%m-%d %H:%M}"


class SharedKey(models.Model):
    """One row, on PostgreSQL only: the secret key that all machines must use."""

    fingerprint = models.CharField(max_length=64)
    key = models.TextField(blank=True, help_text="Empty when AIGENTS_SECRET_KEY gives it.")

    def __str__(self) -> str:
        return f"Key {self.fingerprint[:8]}"
