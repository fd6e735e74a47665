"""Decoding gives upright sRGB, whatever the file holds."""

import io
import struct
import subprocess
import sys
import time
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from neil.graph.images import decoding as pictures
from neil.graph.images.colours import is_srgb
from neil.graph.images.decoding import open_picture
from neil.ontology import InvalidInputError

UPRIGHT = Image.linear_gradient("L").resize((48, 32)).rotate(30).convert("RGB")
# What a camera stores for each EXIF orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def reopened(image, format, at_least=None, **options):
    content = io.BytesIO()
    image.save(content, format, **options)
    content.seek(0)
    return open_picture(content, at_least)


def difference(image):
    return np.abs(np.asarray(image, float) - np.asarray(UPRIGHT, float)).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = reopened(UPRIGHT.transpose(STORED[orientation]), format, exif=exif.tobytes())
    assert (picture.width, picture.height) == picture.image.size == UPRIGHT.size
    assert difference(picture.image) < 8


@pytest.mark.parametrize(("mode", "format"), [("L", "PNG"), ("P", "GIF"), ("RGBA", "PNG"), ("CMYK", "TIFF")])
def test_other_colour_modes_give_the_same_picture(mode, format):
    assert difference(reopened(UPRIGHT.convert(mode, palette=Image.Palette.ADAPTIVE), format).image) < 1


def test_sixteen_bits_are_scaled_not_clipped():
    deep = Image.fromarray(np.asarray(UPRIGHT.convert("L"), np.uint16) * 257)
    assert difference(reopened(deep, "PNG").image) < 1


@pytest.mark.parametrize(("kind", "white"), [("<u2", 65535), (">u2", 65535), ("<i4", 65535), ("<i4", 255), ("<f4", 1)])
def test_deep_tiffs_are_scaled_by_their_white(kind, white):
    deep = Image.fromarray((np.asarray(UPRIGHT.convert("L"), float) * (white / 255)).astype(kind))
    assert difference(reopened(deep, "TIFF").image) < 1


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_what_is_transparent_is_white(mode):
    clear = Image.new(mode, (8, 8))
    options = {"transparency": 0} if mode == "P" else {}
    assert reopened(clear, "PNG", **options).image.getcolors() == [(64, (255, 255, 255))]


def test_a_profile_is_obeyed_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    red = Image.new("RGB", (8, 8), (200, 0, 0))
    assert reopened(red, "PNG", icc_profile=swapped).image.getpixel((0, 0)) == pytest.approx((0, 0, 200), abs=1)
    for profile in (srgb, b"broken"):
        assert is_srgb(profile, "RGB") and reopened(red, "PNG", icc_profile=profile).image.tobytes() == red.tobytes()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_broken_metadata_does_not_hide_a_photo(format):
    picture = reopened(UPRIGHT, format, exif=b"Exif\0\0not a TIFF header")
    assert difference(picture.image) < 8 and not picture.image.info


@pytest.mark.parametrize("size", [(4000, 3000), (4032, 3024), (3000, 4000)])
def test_twelve_megapixels_are_decoded_at_a_quarter_but_keep_their_frame(size):
    picture = reopened(Image.new("RGB", size), "JPEG", at_least=768)
    assert (picture.width, picture.height) == size and picture.image.size == (size[0] // 4, size[1] // 4)


@pytest.mark.parametrize("mode", ["RGBA", "P", "I;16"])
def test_shrinking_in_bands_gives_the_picture_that_plain_pixels_give(mode, monkeypatch):
    monkeypatch.setattr(pictures, "_BAND_PIXELS", 500)
    grey = UPRIGHT.convert("L").resize((95, 67))
    odd = Image.fromarray(np.asarray(grey, np.uint16) * 257) if mode == "I;16" else grey.convert(mode)
    assert reopened(odd, "PNG", at_least=20).image == reopened(grey, "PNG", at_least=20).image


def test_the_preview_in_a_raw_file_is_not_taken_for_the_photo():
    with pytest.raises(InvalidInputError, match="raw file"):
        reopened(UPRIGHT, "TIFF", tiffinfo={254: 1})


def blank_png(side, padding=0):
    """One bit a pixel in the file, and one byte in memory."""
    header = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(bytes(side * (side // 8 + 1))), b"IEND"]
    parts = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return io.BytesIO(b"\x89PNG\r\n\x1a\n" + b"".join(parts) + bytes(padding))


@pytest.mark.parametrize(("side", "cause"), [(16_000, "more than 250 megapixels"), (8_800, "decompression bomb")])
def test_a_decompression_bomb_is_refused_by_its_header(side, cause, monkeypatch):
    monkeypatch.delattr(pictures, "_decode")
    with pytest.raises(InvalidInputError, match=cause):
        open_picture(blank_png(side))


def test_importing_neil_leaves_pillows_limit_and_the_warning_filters_alone():
    program = """if True:
        import warnings, numpy, pillow_heif
        from PIL import Image
        before = Image.MAX_IMAGE_PIXELS, list(warnings.filters)
        import neil.graph.images.thumbnails
        assert (Image.MAX_IMAGE_PIXELS, warnings.filters) == before
    """
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("limit", [None, 100, 1000], ids=["lifted", "refuses", "warns"])
def test_the_host_programs_limit_neither_changes_nor_matters(limit, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    filters = list(warnings.filters)
    for format in ("PNG", "TIFF", "WEBP"):
        assert reopened(UPRIGHT, format).image.size == UPRIGHT.size
    with pytest.raises(InvalidInputError, match="more than 250 megapixels"):
        open_picture(blank_png(16_000))
    assert (limit, filters) == (Image.MAX_IMAGE_PIXELS, warnings.filters)


def test_threads_take_turns_at_large_pictures(monkeypatch):
    at_work, most = [], []

    def decode(image, side):
        at_work.append(image)
        most.append(len(at_work))
        time.sleep(0.02)
        at_work.pop()

    monkeypatch.setattr(pictures, "_decode", decode)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(open_picture, [blank_png(8_800, padding=800_000) for _ in range(4)]))
    assert most == [1] * 4


@given(st.sampled_from(pictures.FORMATS), st.data())
def test_a_damaged_file_gives_a_picture_or_a_reason(format, data):
    content = io.BytesIO()
    UPRIGHT.save(content, format)
    content.seek(data.draw(st.integers(0, content.tell() - 1)))
    content.write(data.draw(st.binary(min_size=1, max_size=3)))
    try:
        assert open_picture(content, at_least=16).image.mode == "RGB"
    except InvalidInputError as error:
        assert str(error)
