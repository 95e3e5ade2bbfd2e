"""Accounts, their API tokens, and the attempts that sign-in throttling counts."""

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


class User(AbstractUser):
    time_zone = models.CharField(max_length=64, default="UTC")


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
    """A try at something throttled. Both columns are keyed hashes: people mistype passwords."""

    name = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    made_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Attempt at {self.made_at:%Y-%m-%d %H:%M}"


class SharedKey(models.Model):
    """One row, on PostgreSQL only: the secret key that all machines must use."""

    fingerprint = models.CharField(max_length=64)
    key = models.TextField(blank=True, help_text="Empty when AIGENTS_SECRET_KEY gives it.")

    def __str__(self) -> str:
        return f"Key {self.fingerprint[:8]}"
