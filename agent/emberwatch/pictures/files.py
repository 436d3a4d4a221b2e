"""Which files in a folder are worth judging. Importing this loads no decoder."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from pathlib import Path

from emberwatch.errors import EmberwatchError
from emberwatch.pictures.formats import HEAD_BYTES, Format, format_of

_IGNORED_PREFIXES = (".", "~$", "~syncthing~")
_IGNORED_SUFFIXES = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".!sync")
_IGNORED_NAMES = frozenset({
    "@eadir", "@recycle", "@recently-snapshot", "#recycle", "#snapshot", "$recycle.bin",
    "recycler", "system volume information", "lost+found", "__macosx", "thumbs.db", "desktop.ini",
})  # fmt: skip
_PICTURE_SUFFIXES = frozenset({
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif", ".heic", ".heif",
    ".hif", ".tif", ".tiff", ".bmp", ".gif", ".jxl", ".jp2", ".dng", ".cr2", ".cr3", ".crw",
    ".nef", ".nrw", ".arw", ".orf", ".rw2", ".raf", ".pef", ".srw", ".x3f", ".ppm", ".pgm", ".psd",
})  # fmt: skip
_VIDEO_SUFFIXES = frozenset({
    ".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".3gp", ".mpg", ".mpeg", ".mts", ".m2ts",
    ".wmv", ".asf", ".flv", ".ogv", ".dav", ".h264", ".h265", ".264", ".265", ".mjpeg", ".mjpg",
})  # fmt: skip


class Kind(StrEnum):
    PICTURE = "picture"
    VIDEO = "video"
    OTHER = "other"


class UnreadableFolder(EmberwatchError):
    def __init__(self, folder: str | Path, error: OSError) -> None:
        super().__init__(f"cannot read the folder {folder}: {error.strerror}")
        self.folder = os.fspath(folder)


def is_ignored(name: str) -> bool:
    """Whether a file or folder name is a NAS thumbnail, a bin, a partial download or hidden."""
    name = name.lower()
    return (
        name.startswith(_IGNORED_PREFIXES)
        or name.endswith(_IGNORED_SUFFIXES)
        or name in _IGNORED_NAMES
    )


def kind_of(path: str | Path) -> Kind:
    """By content, else by suffix, so that a broken picture is reported and not skipped."""
    found = format_of(_head(path))
    suffix = os.path.splitext(path)[1].lower()  # noqa: PTH122
    # A raw MJPEG stream starts as any JPEG does.
    if found is Format.VIDEO or (found is Format.JPEG and suffix in (".mjpeg", ".mjpg")):
        return Kind.VIDEO
    if found or suffix in _PICTURE_SUFFIXES:
        return Kind.PICTURE
    return Kind.VIDEO if suffix in _VIDEO_SUFFIXES else Kind.OTHER


def _head(path: str | Path) -> bytes:
    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
            return b""
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read(HEAD_BYTES)
    except OSError:
        return b""


def _raise(error: UnreadableFolder) -> None:
    raise error


def walk_files(
    folder: str | Path, on_error: Callable[[UnreadableFolder], None] = _raise
) -> Iterator[str]:
    """Every file under `folder` that is not ignored, in name order, spelled as `folder` is.

    Links to folders are followed, each folder once, but none that leads back up above `folder`.
    """
    root = Path(os.path.realpath(folder))
    visited = set(map(str, (root, *root.parents)))

    def report(error: OSError) -> None:
        on_error(UnreadableFolder(error.filename, error))

    def is_new(path: str) -> bool:
        count = len(visited)
        visited.add(os.path.realpath(path))
        return len(visited) > count

    for parent, folders, names in os.walk(folder, onerror=report, followlinks=True):
        prefix = os.path.join(parent, "")  # noqa: PTH118 (Path would respell "./photos")
        folders[:] = [n for n in sorted(folders) if not is_ignored(n) and is_new(prefix + n)]
        yield from (prefix + name for name in sorted(names) if not is_ignored(name))


def picture_files(folder: str | Path) -> list[Path]:
    """The pictures under `folder`, at any depth, in name order."""
    return [Path(path) for path in walk_files(folder) if kind_of(path) is Kind.PICTURE]


def pictures_at(paths: Iterable[str | Path]) -> Iterator[tuple[str, str | None]]:
    """Each file as it is named, and the pictures under each folder, all with None.

    A folder that cannot be listed, or holds no picture, comes with that cause instead.
    """
    for path in map(str, paths):
        if not Path(path).is_dir():
            yield path, None
            continue
        faults: list[UnreadableFolder] = []
        files = [file for file in walk_files(path, faults.append) if kind_of(file) is Kind.PICTURE]
        yield from ((file, None) for file in files)
        yield from ((fault.folder, str(fault)) for fault in faults)
        if not (files or faults):
            yield path, "it holds no pictures"


def labelled_files(folder: str | Path) -> dict[str, list[Path]]:
    """The pictures of each subfolder that has any, by the subfolder's name as it is spelled."""
    try:
        children = sorted(Path(folder).iterdir())
    except OSError as error:
        raise UnreadableFolder(folder, error) from error
    subfolders = [child for child in children if child.is_dir() and not is_ignored(child.name)]
    return {child.name: files for child in subfolders if (files := picture_files(child))}
