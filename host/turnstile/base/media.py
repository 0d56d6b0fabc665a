"""Bytes as an image or document block that the API accepts. What they are is read from the bytes alone."""

import base64
import io
import re
import zlib
from typing import TYPE_CHECKING, NamedTuple

from turnstile.base.wire import Json, shorten, text_block

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 1568
LARGEST_UNCHANGED = 1_000_000
MOST_PIXELS = 100_000_000
LARGEST_PDF = 10_000_000
MOST_PAGES = 100
PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1024}(?=%PDF-)")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
API_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
# Pillow has these drawn by another program, or by the operating system.
NEVER_OPENED = ("EPS", "WMF", "IPTC")


class Unusable(Exception):
    """The message completes "left out: ..."."""


class NotMedia(Unusable):
    """The bytes are of some other kind."""


class Media(NamedTuple):
    """A content block, with what it lacks of the original."""

    block: Json
    loss: str = ""
    """In words. Without it, Claude would misjudge positions in a screenshot, or take a scan's first page for all."""


def media_or_note(data: bytes, label: str) -> Media:
    """An image or a document, or else a text block that says why it was left out."""
    try:
        return usable_media(data)
    except Unusable as reason:
        return Media(left_out(f"{label} ({len(data):,} bytes)", str(reason)))


def usable_media(data: bytes) -> Media:
    """An image or a document. Raises Unusable."""
    if not data:
        raise Unusable("it is empty")
    header = PDF_START.match(data)
    return _pdf(data[header.end() :]) if header else _image(data)


def left_out(label: str, reason: str) -> Json:
    return text_block(f"[{shorten(label, 500)} was left out: {reason}.]")


def fitted(image: Image, width: int, height: int) -> Image:
    """Shrunk in proportion. Pillow's `thumbnail` leaves a very thin image with no pixels."""
    scale = min(width / image.width, height / image.height, 1)
    return image.resize([max(round(side * scale), 1) for side in image.size], reducing_gap=2)


def _block(kind: str, media_type: str, data: bytes) -> Json:
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {"type": kind, "source": source}


def _image(data: bytes) -> Media:
    from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

    Image.init()
    data = _without_damaged_extras(data) if data.startswith(PNG_SIGNATURE) else data
    try:
        image = Image.open(io.BytesIO(data), formats=[name for name in Image.ID if name not in NEVER_OPENED])
        if image.width * image.height > MOST_PIXELS:
            raise Image.DecompressionBombError
        fits = max(image.size) <= LONGEST_SIDE and len(data) <= LARGEST_UNCHANGED
        loss = _loss(image)
        image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        image.load()
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        plain = upright and image.mode != "CMYK" and not getattr(image, "is_animated", False)
        if fits and plain and image.format in API_FORMATS:
            return Media(_block("image", Image.MIME[image.format], data))
        ImageOps.exif_transpose(image, in_place=True)
        return Media(_encoded(_shrunk(image), photo=image.format in ("JPEG", "MPO")), loss)
    except Image.DecompressionBombError:
        raise Unusable(f"the image has more than {MOST_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise NotMedia("it is neither a PDF nor an image in a format that can be read") from None
    except Exception:  # Pillow's decoders raise many kinds of error on bad data.
        raise Unusable("the image is damaged") from None


def _loss(image: Image) -> str:
    losses = []
    if max(image.size) > LONGEST_SIDE:
        losses.append(f"shrunk from {max(image.size)} to {LONGEST_SIDE} pixels on its longer side")
    if getattr(image, "is_animated", False) and image.format != "MPO":  # An MPO's further frames are a camera's extras.
        losses.append("cut to its first frame or page")
    return " and ".join(losses)


def _without_damaged_extras(png: bytes) -> bytes:
    """Browsers skip an optional chunk whose checksum is wrong, but Pillow refuses the whole image."""
    kept, start = bytearray(PNG_SIGNATURE), len(PNG_SIGNATURE)
    while start < len(png):
        end = start + 12 + int.from_bytes(png[start : start + 4])
        chunk, start = png[start:end], end
        if not chunk[4:5].islower() or zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
            kept += chunk
    return bytes(kept)


def _shrunk(image: Image) -> Image:
    if image.mode.startswith(("I", "F")):  # Converted as they are, values above 255 would all turn white.
        image = image.convert("F")
        scale = 255 / max(image.getextrema()[1], 1)  # type: ignore[operator]
        image = image.point(lambda value: value * scale).convert("L")
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    image = fitted(image if image.mode == mode else image.convert(mode), LONGEST_SIDE, LONGEST_SIDE)
    image.info = {}
    return image


def _encoded(image: Image, *, photo: bool) -> Json:
    """Without loss where that is small enough, which keeps the text of a screenshot sharp."""
    from PIL import Image

    if not photo:
        image.save(png := io.BytesIO(), "PNG", compress_level=3)
        if png.tell() <= LARGEST_UNCHANGED:
            return _block("image", "image/png", png.getvalue())
    opaque = Image.new("RGB", image.size, "white")
    opaque.paste(image, mask=image if image.mode == "RGBA" else None)
    opaque.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return _block("image", "image/jpeg", jpeg.getvalue())


def _pdf(data: bytes) -> Media:
    from pypdf import PdfReader

    if len(data) > LARGEST_PDF:
        raise Unusable(f"the PDF is larger than {LARGEST_PDF // 1_000_000} MB")
    try:
        reader = PdfReader(io.BytesIO(data))
        pages = 0 if reader.is_encrypted else len(reader.pages)
    except Exception:  # pypdf raises many kinds of error on bad data.
        raise Unusable("the PDF is damaged or incomplete") from None
    if not pages:
        raise Unusable("the PDF is encrypted" if reader.is_encrypted else "the PDF has no pages")
    if pages > MOST_PAGES:
        raise Unusable(f"the PDF has more than {MOST_PAGES} pages")
    return Media(_block("document", "application/pdf", data))
