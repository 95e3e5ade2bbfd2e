"""Our own address for an image from the web. It is signed, so that we are no open proxy."""

from django.core import signing
from django.urls import reverse

from crawling.net.locators import is_storable

_SALT = "crawling.images"


def image_path(source_url: str) -> str:
    """It works without sign-in and does not expire, since feeds and mail carry it."""
    if not is_storable(source_url):
        return ""
    # Not compressed and not timed: the same image always has the same path, which browsers cache.
    return reverse("images:image", args=[signing.Signer(salt=_SALT).sign_object(source_url)])


def source_of(token: str) -> str | None:
    try:
        return str(signing.Signer(salt=_SALT).unsign_object(token))
    except signing.BadSignature:
        return None
