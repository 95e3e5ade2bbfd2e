from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from crawling.images.thumbnails import UnusableImageError, thumbnail


def encoded(picture, kind, **options):
    out = BytesIO()
    picture.save(out, kind, **options)
    return out.getvalue()


def redrawn(body):
    return Image.open(BytesIO(thumbnail(body).data))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *[(kind, "RGB") for kind in ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP")],
        ("JPEG", "CMYK"),
        ("PNG", "P"),
        ("PNG", "RGBA"),
    ],
)
def test_web_formats_become_a_bounded_jpeg_of_the_same_colour(kind, mode):
    picture = redrawn(encoded(Image.new("RGB", (1280, 320), "red").convert(mode), kind))
    assert (picture.format, picture.size) == ("JPEG", (640, 160))
    assert picture.getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=6)


def test_transparency_is_kept_and_small_images_are_not_enlarged():
    picture = redrawn(encoded(Image.new("P", (8, 8)), "GIF", transparency=0))
    assert (picture.format, picture.size, picture.getpixel((0, 0))[3]) == ("PNG", (8, 8), 0)


def test_sixteen_bit_grey_stays_grey():
    picture = redrawn(encoded(Image.new("I;16", (8, 8), 32768), "PNG"))
    assert picture.getpixel((0, 0)) == pytest.approx((128, 128, 128), abs=3)


def test_a_photo_is_turned_upright_and_loses_everything_but_its_pixels():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "<script>"
    body = encoded(Image.new("RGB", (40, 20)), "JPEG", exif=exif, comment="<script>") + b"<script>"
    assert redrawn(body).size == (20, 40)
    assert b"<script>" not in thumbnail(body).data


def test_a_cameras_full_frame_is_accepted():
    assert redrawn(encoded(Image.new("L", (6000, 4000)), "JPEG")).size == (640, 427)


@pytest.mark.parametrize("side", [5001, 10_000, 14_000])
def test_a_pixel_bomb_is_refused(side):
    with pytest.raises(UnusableImageError, match="too many pixels"):
        thumbnail(encoded(Image.new("1", (side, side)), "PNG", compress_level=1))


def test_a_jpeg_that_repeats_its_scans_is_refused():
    body = encoded(Image.new("L", (64, 64)), "JPEG", progressive=True)
    assert redrawn(body).size == (64, 64)
    last_scan = body[body.rindex(b"\xff\xda") : -2]
    with pytest.raises(UnusableImageError, match="more than 100 scans"):
        thumbnail(body[:-2] + last_scan * 100 + body[-2:])


@pytest.mark.parametrize("body", [b"", b"<svg onload='x()'/>", b"%!PS-Adobe-3.0 EPSF-3.0\n"])
def test_what_is_no_bitmap_is_refused(body):
    with pytest.raises(UnusableImageError, match="no JPEG"):
        thumbnail(body)


@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP", "BMP"]), st.integers(0, 200), st.binary())
def test_a_damaged_file_gives_a_thumbnail_or_a_named_error(kind, at, junk):
    body = encoded(Image.linear_gradient("L").resize((16, 16)), kind)
    try:
        picture = redrawn(body[:at] + junk + body[at + len(junk) :])
    except UnusableImageError:
        return
    assert max(picture.size) <= 640
