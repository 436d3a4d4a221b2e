import os
import sys

import pytest

from emberwatch.pictures.files import (
    Kind,
    UnreadableFolder,
    is_ignored,
    kind_of,
    labelled_files,
    picture_files,
    pictures_at,
    walk_files,
)
from tests.pictures.samples import FORMATS, encoded, photo

JPEG = encoded(photo(), "JPEG")


def write(folder, *names, data=JPEG):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder / names[0]


@pytest.mark.parametrize(
    "name",
    [".DS_Store", "._a.jpg", "@eaDir", "$RECYCLE.BIN", "#recycle", "a.jpg.PART", "Thumbs.db"],
)
def test_junk_is_ignored(name):
    assert is_ignored(name)


@pytest.mark.parametrize(
    "name", ["a.jpg", "@home.jpg", "#1.jpg", "~a.jpg", "part", "tmp", "recycle"]
)
def test_ordinary_names_are_not_ignored(name):
    assert not is_ignored(name)


@pytest.mark.parametrize("kind", FORMATS)
def test_content_outranks_the_suffix(kind, tmp_path):
    assert kind_of(write(tmp_path, "a.mp4", data=encoded(photo(), kind))) is Kind.PICTURE


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("empty.JPG", b"", Kind.PICTURE),
        ("shot.NEF", b"junk", Kind.PICTURE),
        ("broken.MOV", b"junk", Kind.VIDEO),
        ("clip.jpg", b"\0\0\0\x18ftypisom", Kind.VIDEO),
        ("camera.mjpeg", b"\xff\xd8\xff\xe0", Kind.VIDEO),
        ("memo.m4a", b"\0\0\0\x18ftypM4A ", Kind.OTHER),
        ("notes.txt", b"BMW parked by the gate since noon", Kind.OTHER),
        ("app.ts", b"Game.start()" * 50, Kind.OTHER),
    ],
    ids=range(8),
)
def test_kinds(name, data, kind, tmp_path):
    assert kind_of(write(tmp_path, name, data=data)) is kind


def test_real_clips_are_known_by_content(data, tmp_path):
    clips = sorted((data / "video").glob("*/*"))
    heads = [write(tmp_path, clip.stem, data=clip.read_bytes()[:999]) for clip in clips]
    assert {kind_of(head) for head in heads} == {Kind.VIDEO}


def test_pictures_are_found_at_any_depth_in_name_order(tmp_path):
    write(tmp_path, "b.JPG", "a", "x/y/c.jpg", "x/@eaDir/c.jpg/THUMB.jpg", ".sync/d.jpg")
    write(tmp_path, "notes.txt", data=b"notes")
    assert picture_files(tmp_path) == [tmp_path / name for name in ("a", "b.JPG", "x/y/c.jpg")]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_linked_folders_are_followed_and_loops_end(tmp_path):
    write(tmp_path, "in/a.jpg", "elsewhere/b.jpg")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    (tmp_path / "in/share").symlink_to(tmp_path / "elsewhere")
    assert picture_files(tmp_path / "in") == [tmp_path / "in/a.jpg", tmp_path / "in/share/b.jpg"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_a_link_upwards_does_not_lend_one_label_the_pictures_of_another(tmp_path):
    write(tmp_path, "fire/a.jpg", "none/b.jpg")
    (tmp_path / "fire/up").symlink_to(tmp_path)
    assert labelled_files(tmp_path)["fire"] == [tmp_path / "fire/a.jpg"]


def test_a_folder_without_pictures_and_a_missing_file_are_not_passed_over(tmp_path):
    write(tmp_path, "in/a.jpg")
    write(tmp_path, "empty/notes.txt", data=b"notes")
    folder, empty, missing = (str(tmp_path / name) for name in ("in", "empty", "gone.jpg"))
    assert list(pictures_at([folder, empty, missing])) == [
        (f"{folder}{os.sep}a.jpg", None),
        (empty, "it holds no pictures"),
        (missing, None),
    ]


def test_paths_keep_the_spelling_of_their_folder(tmp_path, monkeypatch):
    write(tmp_path, "in/a.jpg")
    monkeypatch.chdir(tmp_path)
    assert list(walk_files("./in")) == [f"./in{os.sep}a.jpg"]


def test_labelled_folders_skip_strays(tmp_path):
    write(tmp_path, "Fire/a.jpg", "none/deep/b.jpg", "stray.jpg", "__MACOSX/Fire/a.jpg")
    write(tmp_path, "Fire/readme.txt", "docs/readme.txt", data=b"text")
    assert labelled_files(tmp_path) == {
        "Fire": [tmp_path / "Fire/a.jpg"],
        "none": [tmp_path / "none/deep/b.jpg"],
    }


@pytest.mark.parametrize("listing", [picture_files, labelled_files])
def test_a_missing_folder_is_an_error_and_not_an_empty_list(listing, tmp_path):
    with pytest.raises(UnreadableFolder, match="gone"):
        listing(tmp_path / "gone")
