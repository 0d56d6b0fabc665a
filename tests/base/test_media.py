import base64
import io
import struct
import zlib
from random import Random

import pytest
from PIL import ExifTags, Image
from pypdf import PdfWriter

from tests.fakes import contract
from turnstile.base.media import media_or_note
from turnstile.base.reading import blocks_of


def picture(kind="PNG", size=(40, 20), mode="RGB", **options):
    Image.new(mode, size, 200).save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def media_block(data, label):
    return media_or_note(data, label).block


def sent(data):
    block = media_block(data, "It")
    assert block["type"] == "image" and list(contract.block_faults(block)) == []
    return Image.open(io.BytesIO(base64.b64decode(block["source"]["data"])))


def claiming(width, height):
    """A PNG of a few bytes whose header gives another size."""
    data = picture()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def saved(writer):
    writer.write(data := io.BytesIO())
    return data.getvalue()


def pdf(pages=1, password=None):
    writer = PdfWriter()
    for _ in range(pages):
        writer.add_blank_page(100, 100)
    if password is not None:
        writer.encrypt(password, "owner")
    return saved(writer)


def turned(data):
    """Saved incrementally: the file holds each page twice."""
    writer = PdfWriter(io.BytesIO(data), incremental=True)
    for page in writer.pages:
        page.rotate(90)
    return saved(writer)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_an_image_that_fits_is_sent_as_it_is(kind):
    encoded = base64.b64encode(data := picture(kind)).decode()
    assert media_block(data, "It")["source"] == {
        "type": "base64",
        "media_type": f"image/{kind.lower()}",
        "data": encoded,
    }


@pytest.mark.parametrize(
    ("kind", "mode"), [("BMP", "RGB"), ("TIFF", "I;16"), ("TIFF", "F"), ("TIFF", "LA"), ("TIFF", "P"), ("JPEG", "CMYK")]
)
def test_other_formats_and_colour_modes_are_converted(kind, mode):
    image = sent(picture(kind, mode=mode))
    assert image.size == (40, 20) and image.mode in ("L", "RGB", "RGBA")


@pytest.mark.parametrize(
    ("kind", "size", "shrunk"),
    [("PNG", (9000, 900), (1568, 157)), ("JPEG", (300, 3000), (157, 1568)), ("PNG", (20_000, 1), (1568, 1))],
)
def test_a_large_image_is_shrunk_in_proportion(kind, size, shrunk):
    image = sent(picture(kind, size))
    assert (image.format, image.size) == (kind, shrunk)


def test_an_optional_chunk_with_a_wrong_checksum_is_dropped():
    damaged = picture(icc_profile=b"profile").replace(b"ICC Profile", b"ICC profile")
    assert media_block(damaged, "It") == media_block(picture(), "It")


def test_a_heavy_image_becomes_a_jpeg():
    Image.frombytes("RGBA", (900, 900), Random(0).randbytes(900 * 900 * 4)).save(data := io.BytesIO(), "PNG")
    image = sent(data.getvalue())
    assert (image.format, image.size) == ("JPEG", (900, 900))


def test_a_photo_is_turned_upright_and_an_animation_gives_its_first_frame():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert sent(picture("JPEG", exif=exif)).size == (20, 40)
    still = sent(picture("GIF", save_all=True, append_images=[Image.new("RGB", (40, 20), "blue")]))
    assert (still.format, still.convert("RGB").getpixel((0, 0))) == ("PNG", (200, 0, 0))


@pytest.mark.parametrize("data", [picture("PDF"), b"\xef\xbb\xbf\n" + picture("PDF"), turned(pdf(61))], ids=range(3))
def test_a_pdf_is_sent_as_a_document(data):
    block = media_block(data, "It")
    assert block["source"]["media_type"] == "application/pdf" and list(contract.block_faults(block)) == []


REFUSED = {
    "empty": b"",
    "neither a PDF nor an image": b'<svg xmlns="http://www.w3.org/2000/svg"/>',
    "a format that can be read": picture("EPS"),
    "the image is damaged": picture(size=(400, 400))[:-200],
    "more than 100,000,000 pixels": claiming(11_000, 11_000),
    "100,000,000 pixels": claiming(2**30, 2**30),
    "damaged or incomplete": picture("PDF")[:-100],
    "encrypted": pdf(password="secret"),
    "is encrypted": pdf(password=""),
    "no pages": pdf(0),
    "more than 100 pages": pdf(101),
    "larger than 10 MB": pdf() + b" " * 10_000_000,
}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("reason", REFUSED)
def test_what_the_api_would_refuse_becomes_a_note_with_the_reason(reason):
    note = media_block(REFUSED[reason], "A scan")["text"]
    assert note.startswith("[A scan (") and reason in note


def test_damage_anywhere_in_an_image_gives_a_valid_block():
    random = Random(0)
    for kind in ("PNG", "JPEG", "GIF", "WEBP", "BMP") * 30:
        data = bytearray(picture(kind))
        data[random.randrange(len(data))] ^= 1 << random.randrange(8)
        assert list(contract.block_faults(media_block(bytes(data), "It"))) == []


def test_an_attached_scan_says_that_it_lost_its_further_pages():
    scan = picture("TIFF", save_all=True, append_images=[Image.new("RGB", (40, 20))])
    assert list(blocks_of(scan, "scan.tiff")) == ["scan.tiff, cut to its first frame or page"]
    assert list(blocks_of(picture("TIFF"), "scan.tiff")) == ["scan.tiff"]
