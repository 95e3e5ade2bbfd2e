"""Creates, changes and deletes banners, for the pages and the API."""

import base64
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_lib.users import User
from crawling.net.urlnorm import normalise, resolve, start_url
from personalization.frame.hosts import validate
from personalization.frame.models import Banner

MAX_IMAGE_BYTES = 20 << 20
MAX_BANNERS = 1000


def banners_of(user: User) -> QuerySet[Banner]:
    return Banner.objects.filter(host__user=user).select_related("host").defer("image")


def save_banner(banner: Banner, image: bytes | str | None = None, **fields: Any) -> Banner:
    """`image` is a file's bytes, a data: URL, a web address, or empty to have none."""
    if "target_url" in fields:
        fields["target_url"] = _target(fields["target_url"], banner.host.url)
    if image is not None:
        fields |= _picture(image)
    for name, value in fields.items():
        setattr(banner, name, value)
    validate(banner, fields)
    if banner.starts_at and banner.ends_at and banner.ends_at <= banner.starts_at:
        raise BadInputError("A banner must end after it starts.")
    if not banner.pk and banner.host.banners.count() >= MAX_BANNERS:
        raise BadInputError(f"A host can have {MAX_BANNERS:,} banners. Delete an old one first.")
    with transaction.atomic():
        # Save only the given fields, because visitors raise the counters meanwhile.
        banner.save(update_fields=fields if banner.pk else None)
        banner.host.revise(triggers_due_at=timezone.now())
    return banner


@transaction.atomic
def delete_banner(banner: Banner) -> None:
    banner.delete()
    banner.host.revise()


def _target(typed: str, base: str) -> str:
    """Make the URL absolute, keeping its campaign parameters and its fragment."""
    url, mark, fragment = typed.strip().partition("#")
    if url.startswith("/"):
        url = resolve(url, base) or ""
    return (resolve(url) or start_url(url)) + mark + "".join(fragment.split())


def _picture(image: bytes | str) -> dict[str, object]:
    none: dict[str, object] = {"image": b"", "image_type": "", "image_url": ""}
    if not image:
        return none
    if isinstance(image, str):
        if not image.startswith("data:"):
            if not normalise(image):
                raise BadInputError("image: Give a file, a data: URL or an http(s) address.")
            return none | {"image_url": resolve(image)}
        try:
            image = base64.b64decode(image.partition(",")[2])
        except ValueError:
            raise BadInputError("image: This data: URL is not in base64.") from None
    if len(image) > MAX_IMAGE_BYTES:
        raise BadInputError(f"image: It is larger than {MAX_IMAGE_BYTES >> 20} MB.")
    from crawling.images.thumbnails import thumbnail

    try:
        picture = thumbnail(image)
    except WorkFailedError as error:
        raise BadInputError(f"image: {error}") from None
    return none | {"image": picture.data, "image_type": picture.content_type}
