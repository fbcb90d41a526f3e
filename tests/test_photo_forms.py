"""Every form of a photo gets the name that the clean one does."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from support.pictures import portrait, save, side_by_side

from fewface.errors import NoFaceError, UnreadablePhotoError, UsageError

T = Image.Transpose
STORED = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE}
STORED |= {6: T.ROTATE_90, 7: T.TRANSVERSE, 8: T.ROTATE_270}


@pytest.fixture(scope="module")
def clean(photo):
    image = portrait(photo(3, 2))
    return image.crop((25, 0, image.width, image.height))  # off centre, so that a flip shows


@pytest.fixture(scope="module")
def assert_same(recognizer, clean):
    (expected,) = recognizer.identify(clean)

    def check(form):
        (match,) = recognizer.identify(form)
        assert match.name == "s03"
        assert match.score == pytest.approx(expected.score, abs=0.08)
        assert match.box == pytest.approx(expected.box, abs=8)

    return check


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(tmp_path, clean, assert_same, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = clean.transpose(STORED[orientation]) if orientation > 1 else clean
    path = save(stored, tmp_path / f"a.{suffix}", exif=exif.tobytes())
    assert_same(path)
    assert_same(Image.open(path))


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGB", kind) for kind in ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM")]
    + [("L", "PPM"), ("L", "JPEG"), ("LA", "PNG"), ("P", "PNG"), ("RGBA", "PNG"), ("RGBA", "WEBP")]
    + [("CMYK", "JPEG"), ("CMYK", "TIFF")],
)
def test_formats_and_modes_whatever_the_suffix(tmp_path, clean, assert_same, mode, kind):
    image = clean.quantize() if mode == "P" else clean.convert(mode)
    assert_same(save(image, tmp_path / "a.JPG", format=kind))


@pytest.mark.parametrize("suffix", ["png", "tiff", "pgm"])
def test_sixteen_bits(tmp_path, clean, assert_same, suffix):
    deep = np.asarray(clean.convert("L")).astype(np.uint16) * 257
    assert_same(save(Image.fromarray(deep), tmp_path / f"a.{suffix}"))


def test_the_first_picture_of_an_mpo(tmp_path, clean, assert_same, photo):
    extra = {"save_all": True, "append_images": [portrait(photo(5, 2))]}
    assert_same(save(clean, tmp_path / "a.mpo", **extra))


def test_arrays(clean, assert_same, recognizer):
    assert_same(np.asarray(clean))
    assert_same(np.asfortranarray(clean))
    assert_same(np.asarray(clean.convert("L")))
    with pytest.raises(UsageError, match="uint8"):
        recognizer.identify(np.asarray(clean) / 255)


def test_all_sizes_in_one_batch(tmp_path, recognizer, photo, clean):
    def scene(size, face):
        image = Image.new("RGB", size, (70, 63, 57))
        image.paste(face, (size[0] // 5, size[1] // 3))
        return save(image, tmp_path / f"{size[0]}-{face.width}.jpg", quality=92)

    forms = [
        Image.open(photo(3, 2)).crop((8, 20, 84, 112)),
        scene((8660, 5774), clean.resize((2400, 3040))),
        scene((8660, 5774), clean),
        scene((4000, 3000), clean),
        scene((4000, 3000), portrait(photo(3, 2), scale=1).resize((130, 145))),
        Image.new("RGB", (800, 10)),
        Image.new("RGB", (1, 1)),
    ]
    results = list(recognizer.identify_many(forms))
    assert [[match.name for match in r.matches] for r in results] == [["s03"]] * 5 + [[], []]
    (alone,) = recognizer.identify(clean)
    assert results[3].matches[0].box == pytest.approx(np.add(alone.box, (800, 1000) * 2), abs=15)


def test_a_group_has_every_name_once(recognizer, photo):
    group = side_by_side(photo(2, 3), photo(5, 2), photo(15, 1), photo(2, 4), photo(7, 2))
    matches = sorted(recognizer.identify(group), key=lambda match: match.box)
    assert [matches[i].name for i in (1, 2, 4)] == ["s05", None, "s07"]
    assert {matches[0].name, matches[3].name} == {"s02", None}
    assert matches[2].face == 0


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_bad_files_say_why(tmp_path, recognizer, clean):
    whole = save(clean, tmp_path / "whole.jpg").read_bytes()
    png = save(clean, tmp_path / "whole.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + png[24:29]
    huge = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    for data, reason in ((b"", "empty"), (whole[: len(whole) // 2], "truncated"), (huge, "limit")):
        (tmp_path / "bad.jpg").write_bytes(data)
        with pytest.raises(UnreadablePhotoError, match=reason):
            recognizer.identify(tmp_path / "bad.jpg")


def test_verify(recognizer, photo):
    assert recognizer.verify(photo(15, 1), photo(15, 2))
    assert not any(recognizer.verify(photo(15, 1), photo(other, 1)) for other in range(1, 15))
    blank = Image.new("RGB", (200, 200))
    with pytest.raises(NoFaceError):
        recognizer.verify(blank, blank)
