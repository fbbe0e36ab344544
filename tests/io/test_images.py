import os
import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from skimage import data

from fastpose.io.images import MAX_PIXELS, ImageFileError, read_image, read_reduced

PICTURE = data.astronaut()[:240, 100:420]
SUFFIXES = ["jpg", "png", "webp", "tif", "bmp", "avif", "heic"]


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


def orientation_tag(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_gives_the_picture(tmp_path, suffix):
    path = tmp_path / f"face.{suffix}"
    Image.fromarray(PICTURE).save(path, **({} if suffix == "tif" else {"quality": 95}))
    assert difference(read_image(path), PICTURE) < 3


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", "png"), ("LA", "png"), ("P", "png"), ("RGBA", "png"), ("CMYK", "jpg"), ("CMYK", "tif")],
)
def test_every_mode_gives_the_picture(tmp_path, mode, suffix):
    path = tmp_path / f"face.{suffix}"
    Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE).save(path)
    expected = cv2.cvtColor(PICTURE, cv2.COLOR_RGB2GRAY) if "L" in mode else PICTURE
    assert difference(read_image(path), expected) < 4
    assert read_reduced(path, lambda height, width: 1).pixels.shape[:2] == PICTURE.shape[:2]


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("colour", [False, True])
def test_deep_files_keep_every_bit(tmp_path, suffix, bits, colour):
    deep = (PICTURE if colour else PICTURE[..., 1]).astype(np.uint16) << (bits - 8)
    cv2.imwrite(str(tmp_path / f"deep.{suffix}"), deep[..., ::-1] if colour else deep)
    np.testing.assert_array_equal(read_image(tmp_path / f"deep.{suffix}"), deep)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "heic"])
@pytest.mark.parametrize("orientation", [2, 3, 5, 6, 8])
def test_exif_orientation_is_applied_once(tmp_path, suffix, orientation):
    stored = Image.fromarray(PICTURE[:96, :128])
    stored.info["exif"] = orientation_tag(orientation).tobytes()
    upright = np.asarray(ImageOps.exif_transpose(stored))
    stored.save(tmp_path / f"turned.{suffix}", exif=stored.info["exif"])
    assert difference(read_image(tmp_path / f"turned.{suffix}"), upright) < 6


@pytest.mark.parametrize(("allowed", "reduction"), [(0.3, 1), (2, 2), (3.9, 2), (7, 4), (99, 8)])
def test_a_jpeg_decodes_small_grey_and_upright(tmp_path, allowed, reduction):
    path = tmp_path / "turned.jpg"
    Image.fromarray(np.rot90(PICTURE)).save(path, quality=95, exif=orientation_tag(6))
    asked = []
    small = read_reduced(path, lambda *size: asked.append(size) or allowed)
    assert asked == [(240, 320)]
    assert (small.reduction, small.height, small.width) == (reduction, 240, 320)
    expected = Image.fromarray(PICTURE).convert("L").reduce(reduction)
    assert difference(small.pixels, np.asarray(expected)) < 2


def test_deep_colour_in_a_ppm_keeps_every_bit_or_is_refused_if_cut(tmp_path):
    path, deep = tmp_path / "deep.ppm", PICTURE.astype(np.uint16) << 2
    cv2.imwrite(str(path), deep[..., ::-1])
    np.testing.assert_array_equal(read_image(path), deep)
    os.truncate(path, 9999)
    with pytest.raises(ImageFileError, match="damaged"):
        read_image(path)


def test_a_deep_tiff_whose_zero_is_white_is_not_read_as_a_negative(tmp_path):
    deep = PICTURE[..., 1].astype(np.uint16) * 257
    tifffile.imwrite(tmp_path / "deep.tif", 65535 - deep, photometric="miniswhite")
    np.testing.assert_array_equal(read_image(tmp_path / "deep.tif"), deep)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_deep_colour_in_planes_is_refused_and_not_scrambled(tmp_path, compression):
    planes = PICTURE.astype(np.uint16).transpose(2, 0, 1)
    layout = {"photometric": "rgb", "planarconfig": "separate", "compression": compression}
    tifffile.imwrite(tmp_path / "deep.tif", planes, **layout)
    with pytest.raises(ImageFileError, match="separate planes"):
        read_image(tmp_path / "deep.tif")


@pytest.mark.parametrize("tags", [b"junkjunk", b"II*\0"])
def test_damaged_exif_does_not_spoil_the_picture(tmp_path, tags):
    Image.fromarray(PICTURE).save(tmp_path / "face.png", exif=b"Exif\0\0" + tags)
    np.testing.assert_array_equal(read_image(tmp_path / "face.png"), PICTURE)


def test_a_jpeg_can_skip_its_colour(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "face.jpg", quality=95)
    grey = cv2.cvtColor(PICTURE, cv2.COLOR_RGB2GRAY)
    assert difference(read_image(tmp_path / "face.jpg", colour=False), grey) < 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.png")
    Image.fromarray(PICTURE).save(path)
    np.testing.assert_array_equal(read_image(path), PICTURE)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kept", [0, 0.01, 0.7])
def test_a_truncated_file_is_refused_by_name(tmp_path, suffix, kept):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(PICTURE[:128, :128]).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(ImageFileError, match=f"cut.{suffix}"):
        read_image(path)
    with pytest.raises(ImageFileError, match=f"cut.{suffix}"):
        read_reduced(path, lambda height, width: 4)


def test_a_file_past_the_limit_is_refused_from_its_header(tmp_path):
    header = struct.pack(">IIBBBBB", 2**15, MAX_PIXELS // 2**15 + 1, 8, 0, 0, 0, 0)
    chunks = png_chunk(b"IHDR", header) + png_chunk(b"IDAT", b"")
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    with pytest.raises(ImageFileError, match=r"huge\.png.*268 megapixels"):
        read_image(tmp_path / "huge.png")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_pillows_own_limit_neither_applies_nor_changes(tmp_path, monkeypatch, suffix):
    Image.fromarray(PICTURE).save(tmp_path / f"large.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_image(tmp_path / f"large.{suffix}").shape == PICTURE.shape
    assert Image.MAX_IMAGE_PIXELS == 100
