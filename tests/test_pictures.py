"""Decoding gives upright sRGB, whatever the file holds."""

import io

import numpy as np
import pytest
from PIL import Image

from neil.graph.pictures import open_picture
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


def test_a_large_jpeg_is_decoded_small_but_keeps_its_frame():
    picture = reopened(UPRIGHT.resize((4000, 3200)), "JPEG", at_least=768)
    assert (picture.width, picture.height, picture.image.size) == (4000, 3200, (1000, 800))


def test_a_decompression_bomb_is_refused():
    with pytest.raises(InvalidInputError, match="megapixels"):
        reopened(Image.new("1", (20_000, 20_000)), "PNG")
