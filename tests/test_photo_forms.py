"""Every form of a photo gets the name that the clean one does."""

import struct
import sys
import zlib

import numpy as np
import pytest
from PIL import Image
from support.hardware import CPU
from support.pictures import portrait, save, side_by_side
from support.running import FEWFACE, rows_of, run

from fewface.errors import NoFaceError, UnreadablePhotoError, UsageError
from fewface.faces.framing import Framing
from fewface.faces.scan import Scanner
from fewface.faces.weights import PinnedDetector
from fewface.photos.reading import MAX_PIXELS, read
from fewface.photos.sidecars import photo_state

T = Image.Transpose
STORED = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE}
STORED |= {6: T.ROTATE_90, 7: T.TRANSVERSE, 8: T.ROTATE_270}


def tag(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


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
    stored = clean.transpose(STORED[orientation]) if orientation > 1 else clean
    path = save(stored, tmp_path / f"a.{suffix}", exif=tag(orientation))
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


def test_a_float_tiff_with_glints(tmp_path, clean, assert_same):
    deep = np.asarray(clean.convert("L"), np.float32) / 255
    deep[0, :3] = 1.01, 40, np.nan
    assert_same(save(Image.fromarray(deep), tmp_path / "a.tiff"))


@pytest.mark.parametrize("mode", ["L", "RGBA", "CMYK", "I;16"])
@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_sideways_uncompressed_tiff(tmp_path, clean, orientation, mode):
    grey = clean.convert("L")
    stored = grey.transpose(STORED[orientation])
    deep = Image.fromarray(np.asarray(stored).astype(np.uint16) * 257)
    path = save(
        deep if mode == "I;16" else stored.convert(mode), tmp_path / "a.tiff", exif=tag(orientation)
    )
    assert np.array_equal(read(path).pixels, grey.convert("RGB"))


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_and_no_more(tmp_path, clean, progressive):
    whole = save(clean, tmp_path / "whole.jpg", progressive=progressive).read_bytes()
    for missing in (1, 2):
        (tmp_path / "a.jpg").write_bytes(whole[:-missing])
        assert np.array_equal(read(tmp_path / "a.jpg").pixels, read(tmp_path / "whole.jpg").pixels)
    for kept in (0.2, 0.5, 0.9, 0.99):
        (tmp_path / "a.jpg").write_bytes(whole[: int(kept * len(whole))])
        with pytest.raises(UnreadablePhotoError, match="truncated"):
            read(tmp_path / "a.jpg")


def test_a_rotated_jpeg_with_a_malformed_tag(tmp_path, clean):
    entries = [(0x0112, 3, 1, b"\6\0\0\0"), (0x011A, 2, 3, b"72\0\0")]  # a resolution as text
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2)
    exif += b"".join(struct.pack("<HHI4s", *entry) for entry in entries) + bytes(4)
    path = save(clean.transpose(STORED[6]), tmp_path / "a.jpg", exif=exif)
    assert np.abs(read(path).pixels - np.asarray(clean, int)).mean() < 2


def test_a_heics_thumbnail_is_not_taken_for_the_picture(tmp_path, recognizer, clean):
    image = Image.new("RGB", (2100, 1400), (70, 63, 57))
    image.paste(clean, (900, 500))
    fast = {"quality": 60, "enc_params": {"preset": "ultrafast"}}
    (match,) = recognizer.identify(save(image, tmp_path / "a.heic", thumbnails=[1400], **fast))
    assert match.box == pytest.approx(recognizer.identify(image)[0].box, abs=8)


@pytest.mark.parametrize(
    ("sidecar", "content", "own", "turned"),
    [
        ("a.jpg.xmp", '<rdf:Description tiff:Orientation="6"/>', 1, True),
        ("a.XMP", "<tiff:Orientation>\n 6</tiff:Orientation>", 1, True),
        ("a.xmp", "<d photoshop:SidecarForExtension='JPG' tiff:Orientation='6'/>", 1, True),
        ("a.xmp", "<d photoshop:SidecarForExtension='CR2' tiff:Orientation='6'/>", 1, False),
        ("a.xmp", '<d tiff:Orientation="6"/>', 6, True),
        ("a.xmp", '<d tiff:Orientation="99"/>', 1, False),
    ],
)
@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "HEIF"])
def test_an_orientation_in_a_sidecar(tmp_path, clean, kind, sidecar, content, own, turned):
    stored = clean.transpose(STORED[6])
    path = save(stored, tmp_path / "a.jpg", format=kind, exif=tag(own))
    before = photo_state(str(path))
    (tmp_path / sidecar).write_text(content)
    assert np.abs(read(path).pixels - np.asarray(clean if turned else stored, int)).mean() < 4
    assert photo_state(str(path)) != before or not turned


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_scan_that_lies_sideways_with_no_tag(recognizer, tmp_path, photo, turns):
    scene = Image.new("RGB", (4000, 3000), (70, 63, 57))
    scene.paste(side_by_side(photo(2, 3), photo(15, 1), photo(5, 2)), (2500, 400))
    lying = save(scene.rotate(90 * turns, expand=True), tmp_path / "a.jpg", quality=92)
    found = {match.name: match.box for match in recognizer.identify(lying)}
    assert found.keys() == {"s02", None, "s05"}
    for match in recognizer.identify(scene):
        mask = Image.new("1", scene.size)
        mask.paste(1, match.box)
        assert found[match.name] == pytest.approx(
            mask.rotate(90 * turns, expand=True).getbbox(), abs=20
        )


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_mtcnn_finds_a_sideways_face_too(clean, turns):
    scanner = Scanner(PinnedDetector("mtcnn"), Framing(), CPU)
    upright, lying = scanner.scan([clean, clean.rotate(90 * turns, expand=True)])
    assert np.array_equal(upright.faces[0].crop.pixels, lying.faces[0].crop.pixels)


def test_a_cameras_photo_is_turned_for_a_large_face(tmp_path, recognizer, clean):
    exif = Image.Exif()
    exif[0x0112], exif.get_ifd(0x8769)[0x829D] = 1, 2.8
    path = save(clean.rotate(90, expand=True), tmp_path / "a.jpg", exif=exif)
    assert read(path).is_from_camera
    assert recognizer.identify(path)[0].name == "s03"


def test_a_photo_at_the_limit_fits_in_memory(tmp_path, clean, model, recognizer):
    image = Image.new("RGBA", (17_000, MAX_PIXELS // 17_000), "grey")
    image.paste(large := clean.resize((clean.width * 8, clean.height * 8)), (9000, 4000))
    save(image, tmp_path / "1.png", compress_level=1)
    del image, large
    for name in ("2.png", "3.png"):
        (tmp_path / name).hardlink_to(tmp_path / "1.png")
    peak = "import resource as r; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    script = f"import subprocess, sys; subprocess.run(sys.argv[1:]); {peak}"
    done = run(sys.executable, "-c", script, *FEWFACE, "identify", model, tmp_path)
    (expected,) = recognizer.identify(clean)
    rows = rows_of(done.stdout)
    assert [row["name"] for row in rows] == ["s03"] * 3
    assert int(rows[0]["x1"]) == pytest.approx(9000 + 8 * expected.box[0], abs=80)
    assert int(done.stderr) < 4 * 2**20  # in kilobytes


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
