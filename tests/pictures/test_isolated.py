import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from emberwatch.errors import EmberwatchError
from emberwatch.pictures.files import labelled_files
from emberwatch.pictures.isolated import IsolatedDecoder
from emberwatch.pictures.loading import load_frames
from emberwatch.pictures.picture import UnreadablePicture
from emberwatch.pictures.worker import Caps, Worker, WorkerUnavailable
from tests.pictures.poison import poison_children
from tests.pictures.samples import encoded, photo
from tests.support.desktop import eventually

JPEG = encoded(photo(), "JPEG")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("crash", "hang", "bloat"):
        (tmp_path / f"{name}.jpg").write_bytes(JPEG)
    poison_children(tmp_path, monkeypatch)
    return tmp_path


@pytest.fixture
def decoder():
    with IsolatedDecoder() as decoder:
        yield decoder


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_results_and_refusals_are_those_of_direct_loading(decoder):
    assert decoder.load_frames(JPEG, 60) == load_frames(JPEG, 60)
    child = decoder.pid
    with pytest.raises(UnreadablePicture, match="cut-off") as raised:
        decoder.load_picture(JPEG[:999])
    assert raised.value.unfinished
    assert decoder.pid == child


@pytest.mark.parametrize(
    ("name", "caps", "cause"),
    [
        ("crash.jpg", Caps(), "the decoder crashed"),
        ("hang.jpg", Caps(seconds=2), "the decoder took more than 2 s"),
        ("bloat.jpg", Caps(megabytes=200), "the decoder needed more than 200 MB"),
    ],
)
def test_a_poisonous_file_costs_only_itself(name, caps, cause, folder):
    with IsolatedDecoder(caps) as decoder:
        with pytest.raises(UnreadablePicture, match=cause):
            decoder.load_frames(folder / name)
        assert is_gone(decoder.pid)
        assert decoder.load_frames(JPEG) == load_frames(JPEG)


def test_a_child_killed_from_outside_costs_no_file(decoder):
    decoder.load_frames(JPEG)
    psutil.Process(decoder.pid).kill()
    assert decoder.load_frames(JPEG) == load_frames(JPEG)


def test_a_hang_stalls_no_other_thread_and_closing_ends_it(folder):
    with ThreadPoolExecutor() as threads, IsolatedDecoder(Caps(seconds=500)) as decoder:
        hung = threads.submit(decoder.load_frames, folder / "hang.jpg")
        eventually((folder / "hang.jpg.opened").exists)
        assert decoder.load_frames(JPEG) == load_frames(JPEG)
        assert not hung.done()
    assert isinstance(hung.exception(), WorkerUnavailable)
    assert is_gone(decoder.pid)


def test_threads_each_get_their_own_picture(decoder):
    widths = range(10, 90)
    with ThreadPoolExecutor(4) as threads:
        pictures = threads.map(
            decoder.load_picture, [encoded(photo((w, 9)), "PNG") for w in widths]
        )
    assert [picture.image.width for picture in pictures] == list(widths)


def test_relative_paths_follow_the_callers_working_folder(decoder, tmp_path, monkeypatch):
    decoder.load_frames(JPEG)
    (tmp_path / "a.jpg").write_bytes(JPEG)
    monkeypatch.chdir(tmp_path)
    assert decoder.load_frames("a.jpg") == load_frames(JPEG)


def test_the_child_is_light_and_imports_nothing_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    with IsolatedDecoder() as decoder:
        decoder.load_frames(JPEG)
        assert psutil.Process(decoder.pid).memory_info().rss < 45e6


def test_the_child_ends_when_its_parent_is_killed():
    program = "from emberwatch.pictures.worker import *; w = Worker()"
    program += "; print(w.call(Caps(), os.getpid), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
        child = int(parent.stdout.readline())
        parent.kill()
    eventually(lambda: is_gone(child))


def test_a_child_that_cannot_start_is_not_blamed_on_the_file(decoder, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    with pytest.raises(WorkerUnavailable):
        decoder.load_frames(JPEG)


def test_chatter_and_errors_in_the_child_leave_the_pipe_in_step(tmp_path):
    with closing(Worker()) as worker:
        assert worker.call(Caps(), os.write, 1, b"chatter") == 7
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            worker.call(Caps(), divmod, 1, 0)
        with pytest.raises(EmberwatchError, match=r"^cannot read the folder"):
            worker.call(Caps(), labelled_files, tmp_path / "gone")
        assert worker.call(Caps(), divmod, 7, 2) == (3, 1)
