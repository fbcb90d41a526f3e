import os
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewface.errors import FewfaceError, UsageError
from fewface.evaluate.protocols import LfwProtocol
from fewface.photos.celeba import read_labels
from fewface.photos.listing import Labelled, find_photos, list_people, photo_key, survey
from fewface.photos.photo_set import PhotoSet, Shard, count_shards, in_shards, state_of


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def listed(folder):
    return sorted((name, os.path.relpath(path, folder)) for name, path in list_people(folder))


def test_a_folder_as_people_keep_it(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Zoë")
    kept = [
        "Ann Lee.JPG",
        "Ann Lee/2020/trip/a.HEIC",
        "Zoë.png",
        f"{decomposed}/b.jpeg",
        "李/c.webp",
    ]
    clutter = [
        "Ann Lee/._a.jpg",
        ".hidden/a.jpg",
        "Ann Lee/notes.txt",
        "__MACOSX/a.jpg",
        "Thumbs.db",
    ]
    touch(tmp_path, *kept, *clutter)
    assert listed(tmp_path) == sorted(
        zip(["Ann Lee", "Ann Lee", "Zoë", "Zoë", "李"], kept, strict=True)
    )


def test_links_are_followed_and_loops_end(tmp_path):
    touch(tmp_path, "people/Ann/a.jpg", "elsewhere/b.jpg")
    (tmp_path / "people/Bob").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "people/Ann/up").symlink_to(tmp_path / "people")
    (tmp_path / "people/Ann/further up").symlink_to(tmp_path)
    (tmp_path / "people/Ann/again").symlink_to(tmp_path / "people/Ann")
    (tmp_path / "people/Ann/self.jpg").symlink_to(tmp_path / "people/Ann/self.jpg")
    assert listed(tmp_path / "people") == [("Ann", "Ann/a.jpg"), ("Bob", "Bob/b.jpg")]


def test_a_bin_is_nobody(tmp_path):
    bins = ("#recycle", "$RECYCLE.BIN", "$Recycle.Bin", "@Recycle", "#snapshot", ".Trash-1000")
    touch(tmp_path, "Ann/a.jpg", *(f"{at}{name}/Bob/b.jpg" for name in bins for at in ("", "Ann/")))
    assert listed(tmp_path) == [("Ann", "Ann/a.jpg")]


@pytest.mark.parametrize("link", ["J. Smith", "Ann/2020"])
def test_a_linked_folder_that_is_offline_is_not_passed_over(tmp_path, link):
    touch(tmp_path, "Ann/a.jpg")
    (tmp_path / link).symlink_to(tmp_path.parent / "unplugged")
    with pytest.raises(UsageError, match=f"{link} leads to a folder that is offline"):
        list_people(tmp_path)
    assert str(tmp_path / link) in find_photos(tmp_path)
    (tmp_path / link).rename(tmp_path / "Ann" / "notes.txt")
    assert listed(tmp_path) == [("Ann", "Ann/a.jpg")]


def test_what_is_not_read_is_counted(tmp_path):
    touch(tmp_path, "Ann/a.jpg", "Ann/a.CR2", "Ann/b.mov", "c.MP4", "d.mp4", "notes.txt", "mov")
    assert survey(tmp_path) == (["Ann"], "3 videos (.mov, .mp4) and 1 RAW file (.cr2)")


def test_a_swap_that_keeps_size_and_mtime_changes_the_key(tmp_path):
    file, other = tmp_path / "a.jpg", tmp_path / "b"
    file.write_bytes(b"one")
    before, state = photo_key(Labelled("a", str(file))), file.stat()
    while not other.exists() or other.stat().st_ctime_ns == state.st_ctime_ns:  # the clock's tick
        other.write_bytes(b"two")
    os.utime(other, ns=(state.st_atime_ns, state.st_mtime_ns))
    other.replace(file)
    assert photo_key(Labelled("a", str(file))) != before


names = st.text(
    st.characters(categories=["L", "N"], include_characters=" -'$&{}"), min_size=1, max_size=12
)


@given(
    st.dictionaries(
        names.map(lambda n: unicodedata.normalize("NFC", n)), st.integers(1, 3), max_size=8
    )
)
def test_every_photo_is_listed_once_and_a_person_is_in_one_shard(albums):
    with tempfile.TemporaryDirectory() as folder:
        expected = sorted(
            (n, f"{n}/{'deep/' * i}{i}.jpg") for n, count in albums.items() for i in range(count)
        )
        touch(Path(folder), *(path for _, path in expected))
        assert listed(folder) == expected
        shards = in_shards(list_people(folder), count_shards(len(expected), 3))
        assert sum(map(len, shards)) == len(expected)
        assert sum(len({photo.name for photo in shard}) for shard in shards) == len(albums)


def test_photos_that_changed_since_the_plan_are_refused(tmp_path):
    touch(tmp_path, "Ann.jpg")
    shard = Shard(PhotoSet(tmp_path), 1, 1, state_of(list_people(tmp_path)))
    assert [photo.name for photo in shard.photos()] == ["Ann"]
    touch(tmp_path, "Bob.jpg")
    with pytest.raises(FewfaceError, match="changed during the run"):
        shard.photos()


def test_the_protocols():
    sizes = {"A": 1, "B": 2, "C": 1, "D": 10, "E": 1, "F": 9}
    photos = [Labelled(name, f"{name}{i}") for name, size in sizes.items() for i in range(size)]

    def people(protocol):
        return {
            role: "".join(p.name for p in own)
            for role, own in LfwProtocol(protocol).roles(photos).items()
        }

    assert people("lfw-open") == {
        "enrolled": "BF",
        "test": "BC" + "F" * 8,
        "reference": "A" + "D" * 10 + "E",
    }
    assert people("lfw-1680") == {
        "enrolled": "BDF",
        "test": "B" + "D" * 9 + "F" * 8,
        "reference": "ACE",
    }


@given(
    rows=st.lists(
        st.lists(st.sampled_from([1, -1]), min_size=3, max_size=3), min_size=1, max_size=5
    ),
    separator=st.sampled_from([" ", "  ", ",", ";", "\t"]),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
    start=st.sampled_from(["", "\ufeff"]),
    is_csv=st.booleans(),
)
def test_celeba_labels_in_any_form(rows, separator, newline, start, is_csv):
    header = ["Bald", "Male", "Young"]
    lines = [["image_id", *map(str.lower, header)]] if is_csv else [["202599"], [*header, ""]]
    lines += [[f"{index}.jpg", *map(str, row)] for index, row in enumerate(rows)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "labels")
        file.write_bytes((start + newline.join(map(separator.join, lines))).encode())
        labels = read_labels(file)
    assert labels.names == header
    assert [labels.of(f"any/{index}.png").tolist() for index in range(len(rows))] == rows


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2.jpg 1", "line 4: 1 labels for 2"),
        ("2.jpg 1 yes", "line 4: 'yes'"),
        ("1.jpg -1 -1", "differently"),
    ],
)
def test_bad_celeba_labels_name_the_line(tmp_path, row, message):
    (tmp_path / "labels").write_text(f"2\nBald Male\n1.jpg 1 -1\n{row}\n")
    with pytest.raises(UsageError, match=message):
        read_labels(tmp_path / "labels")
