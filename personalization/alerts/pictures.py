"""Our thumbnails as parts of a mail, so that they show where this server cannot be reached."""

from collections.abc import Iterable
from email.mime.image import MIMEImage
from io import BytesIO

from django.utils import timezone
from PIL import Image

from crawling.images.cache import fetch_batch
from crawling.images.models import CachedImage

MOST_PICTURES = 12
WAIT_SECONDS = 8.0
# Twice the size at which it is shown.
SIDE = 192


def pictures_of(urls: Iterable[str]) -> dict[str, MIMEImage]:
    """By address. An alert often leaves before the job that fetches pictures has run."""
    wanted = list(dict.fromkeys(filter(None, urls)))[:MOST_PICTURES]
    copies = CachedImage.objects.filter(url__in=wanted).order_by("pk")
    if missing := list(copies.filter(content_type="", due_at__lte=timezone.now())):
        fetch_batch(missing, WAIT_SECONDS)
    stored = copies.exclude(content_type="").values_list("url", "data")
    return {url: _part(bytes(data), number) for number, (url, data) in enumerate(stored, 1)}


def _part(thumbnail: bytes, number: int) -> MIMEImage:
    """Square and on white, since mail programs neither crop nor keep a background."""
    picture = Image.open(BytesIO(thumbnail)).convert("RGBA")
    picture.thumbnail((SIDE, SIDE))
    square, out = Image.new("RGB", (SIDE, SIDE), "white"), BytesIO()
    square.paste(picture, ((SIDE - picture.width) // 2, (SIDE - picture.height) // 2), picture)
    square.save(out, "JPEG", quality=85)
    part = MIMEImage(out.getvalue(), "jpeg")
    part["Content-ID"] = f"<picture{number}@aigents.invalid>"
    part.add_header("Content-Disposition", "inline", filename=f"picture{number}.jpg")
    return part
