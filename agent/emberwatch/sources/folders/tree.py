"""A folder's files as last seen, and the cheapest ways to find out what has changed."""

# Paths are strings here: a Path for each file would cost more than its `stat`.
# ruff: noqa: PTH114, PTH116, PTH118, PTH206

import errno
import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Protocol

from emberwatch.pictures.files import is_ignored
from emberwatch.sources.folders.stamp import Stamp, mark_of

# A changed directory with more files than this has only its new names examined.
SMALL_DIRECTORY = 2000
# So many of the files that changed last are examined in every survey, like a webcam's latest.jpg.
RECENT_FILES = 100
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)

Steps = Iterator[None]


class Changes(Protocol):
    """Who is told what the tree finds."""

    def judged(self, directory: str) -> Iterable[tuple[str, tuple[int, int]]]:
        """The name, size and `mtime_ns` of each file that has been judged there."""

    def found(self, path: str, stamp: Stamp, mark: int, judged: bool) -> None: ...

    def lost(self, path: str, mark: int | None) -> None: ...


@dataclass(slots=True, eq=False)
class _Directory:
    # With a separator at the end.
    prefix: str
    real: str
    files: dict[str, int] = field(default_factory=dict)
    folders: dict[str, "_Directory"] = field(default_factory=dict)
    # None until it has been listed.
    mark: int | None = None
    list_again: bool = False
    is_mount: bool = False
    # A name has come or gone since the last listing, which accounts for a new mark.
    explained: bool = False


class Tree:
    """For one thread. Long jobs yield after each file, so that events can be served between."""

    def __init__(
        self, root: str, skipped: Collection[str], changes: Changes, on_progress: Callable[[], None]
    ) -> None:
        self._changes = changes
        self._on_progress = on_progress
        # Nothing here may touch the disk: the caller's thread must not hang on a dead share.
        self._skipped = skipped
        self._root = _Directory(os.path.join(root, ""), real="")
        self._directories = {self._root.real: self._root}
        self._recent: dict[tuple[_Directory, str], None] = {}
        self._unseen: set[tuple[_Directory, str]] = set()
        self._errors: dict[_Directory, str] = {}
        self._unlisted = [self._root]

    @property
    def error(self) -> str | None:
        """Why some part of the folder cannot be read."""
        return next(iter(self._errors.values()), None)

    @property
    def is_empty(self) -> bool:
        return not any(directory.files for directory in self._directories.values())

    def explore(self) -> Steps:
        """List the directories that are new."""
        while self._unlisted:
            directory = self._unlisted.pop()
            if directory.mark is None:
                yield from self._list(directory, every_file=True)

    def survey(self) -> Steps:
        """Find new names by directory times, without examining every file."""
        for directory in list(self._directories.values()):
            changed = _mark_at(directory.prefix) != directory.mark
            if changed or directory.list_again:
                yield from self._list(directory, every_file=False)
                # On a disk with coarse times, a file added just after this changes nothing.
                directory.list_again = changed or directory in self._errors
            yield
        unseen, self._unseen = self._unseen, set()
        for directory, name in unseen.union(self._recent):
            self._examine(directory, name)
            yield
        yield from self.explore()

    def sweep(self) -> Steps:
        """Examine every file: writing over one does not change its directory's time."""
        for directory in list(self._directories.values()):
            yield from self._list(directory, every_file=True)

    def look_at(self, path: str) -> None:
        """Examine one path that an event has named."""
        if place := self._place_of(path):
            self._examine(*place)

    def unsee(self, path: str) -> None:
        """A file could not be judged as it was found, so have it found again."""
        place = self._place_of(path)
        if place and place[1] in place[0].files:
            place[0].files[place[1]] = 0
            self._unseen.add(place)

    def _place_of(self, path: str) -> tuple[_Directory, str] | None:
        *parents, name = path.removeprefix(self._root.prefix).split(os.sep)
        if not path.startswith(self._root.prefix) or any(map(is_ignored, (*parents, name))):
            return None
        directory = self._root
        for parent in parents:
            if parent not in directory.folders:
                self._examine(directory, parent)
            if parent not in directory.folders:
                return None
            directory = directory.folders[parent]
        return (directory, name) if name else None

    def _list(self, directory: _Directory, every_file: bool) -> Steps:
        if not self._holds(directory):
            return
        try:
            mark, names = mark_of(os.stat(directory.prefix)), self._names_in(directory)
        except OSError as error:
            if error.errno not in _ABSENT or os.path.islink(directory.prefix[:-1]):
                self._note(directory, directory.prefix, error.strerror)
            return
        if directory.is_mount and not names and not os.path.ismount(directory.real):
            self._note(directory, directory.prefix, "its share or drive is not mounted")
            return
        self._errors.pop(directory, None)
        earlier, directory.mark = directory.mark, mark
        if earlier is None:
            yield from self._meet_judged(directory)
        for name in _come_or_gone(directory, names):
            self._examine(directory, name)
            yield
        del names
        # With no name come or gone, a file has been replaced by renaming another over it.
        replaced = mark != earlier and not directory.explained
        directory.explained = False
        small = len(directory.files) <= SMALL_DIRECTORY
        if earlier is not None and (every_file or replaced or small):
            # Folders too, as a file may have taken the name of one.
            for name in [*directory.files, *directory.folders]:
                self._examine(directory, name)
                yield

    def _meet_judged(self, directory: _Directory) -> Steps:
        for name, version in self._changes.judged(directory.prefix):
            self._examine(directory, name, version)
            if name not in directory.files and directory not in self._errors:
                self._changes.lost(directory.prefix + name, None)
            yield

    def _names_in(self, directory: _Directory) -> list[str]:
        names: list[str] = []
        with os.scandir(directory.prefix) as entries:
            while batch := [entry.name for entry in islice(entries, 1000)]:
                names += batch
                self._on_progress()
        return names

    def _examine(
        self, directory: _Directory, name: str, judged: tuple[int, int] | None = None
    ) -> None:
        try:
            facts = os.stat(directory.prefix + name)
        except OSError as error:
            if error.errno not in _ABSENT:
                self._note(directory, directory.prefix + name, error.strerror)
            # A link that has led to a folder stays, and is reported: its share may be offline.
            elif not (name in directory.folders and os.path.islink(directory.prefix + name)):
                self._remove(directory, name)
            return
        if directory.files.get(name) == mark_of(facts) or not self._holds(directory):
            return
        if stat.S_ISREG(facts.st_mode):
            self._add_file(directory, name, facts, judged)
        elif stat.S_ISDIR(facts.st_mode) and name not in directory.folders:
            self._add_folder(directory, name)

    def _add_file(
        self,
        directory: _Directory,
        name: str,
        facts: os.stat_result,
        judged: tuple[int, int] | None,
    ) -> None:
        if name not in directory.files:
            self._remove(directory, name)
        stamp, mark = Stamp.of(facts), mark_of(facts)
        directory.files[name], directory.explained = mark, True
        if judged != stamp[:2]:
            self._remember_as_recent((directory, name))
        self._changes.found(directory.prefix + name, stamp, mark, judged == stamp[:2])

    def _remember_as_recent(self, place: tuple[_Directory, str]) -> None:
        self._recent.pop(place, None)
        self._recent[place] = None
        if len(self._recent) > RECENT_FILES:
            del self._recent[next(iter(self._recent))]

    def _add_folder(self, parent: _Directory, name: str) -> None:
        self._remove(parent, name)
        real = os.path.realpath(parent.prefix + name)
        is_link = real != os.path.join(os.path.realpath(parent.prefix), name)
        if real in self._really_skipped or (is_link and not self._leads_elsewhere(real)):
            return
        folder = _Directory(parent.prefix + name + os.sep, real, is_mount=os.path.ismount(real))
        if self._directories.setdefault(real, folder) is folder:
            parent.folders[name], parent.explained = folder, True
            self._unlisted.append(folder)

    @cached_property
    def _really_skipped(self) -> set[str]:
        return {os.path.realpath(path) for path in self._skipped}

    def _leads_elsewhere(self, real: str) -> bool:
        """A link to somewhere inside the folder adds nothing, and one to above it is a loop."""
        root, target = (os.path.join(os.path.realpath(p), "") for p in (self._root.prefix, real))
        return not (target.startswith(root) or root.startswith(target))

    def _remove(self, directory: _Directory, name: str) -> None:
        if name in directory.files:
            self._changes.lost(directory.prefix + name, directory.files.pop(name))
            self._recent.pop((directory, name), None)
            directory.explained = True
        elif folder := directory.folders.pop(name, None):
            for child in [*folder.files, *folder.folders]:
                self._remove(folder, child)
            del self._directories[folder.real]
            self._errors.pop(folder, None)
            directory.explained = True

    def _holds(self, directory: _Directory) -> bool:
        return self._directories.get(directory.real) is directory

    def _note(self, directory: _Directory, path: str, cause: str | None) -> None:
        if self._holds(directory):
            self._errors[directory] = f"{path}: {cause}"
            directory.list_again = True


def _mark_at(path: str) -> int:
    try:
        return mark_of(os.stat(path))
    except OSError:
        return 0


def _come_or_gone(directory: _Directory, names: list[str]) -> list[str]:
    files, folders = directory.files, directory.folders
    unknown = [name for name in names if name not in files and name not in folders]
    come = [name for name in unknown if not is_ignored(name)]
    if len(names) - len(unknown) == len(files) + len(folders):
        return come
    return [*{*files, *folders}.difference(names), *come]
