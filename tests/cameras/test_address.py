import string
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.settings import CameraSettings
from emberwatch.sources.cameras.address import (
    BadAddress,
    Kind,
    address_of,
    camera_name,
    is_camera,
    parse_address,
    without_secrets,
)

AWKWARD = ["p#ss", "p/ss", "p@ss", "p?ss", "12/34", "a@b/c#d:e", "@@", "100%", "é ü+", "x?a=b"]


@pytest.mark.parametrize("password", AWKWARD)
@pytest.mark.parametrize("place", ["10.0.0.7:554/live", "cam.local/s?channel=2", "[::1]:8554"])
def test_a_password_may_hold_any_sign(password, place):
    address = parse_address(f"rtsp://admin:{password}@{place}")
    assert (address.user, address.password) == ("admin", password)
    assert address.name == address.target == f"rtsp://{place}"
    assert unquote(urlsplit(address.url_with_login).password) == password


@given(st.text(string.ascii_letters + string.digits + "#/@?:&!$ ", min_size=1), st.booleans())
def test_no_password_reaches_the_name(password, escaped):
    typed = quote(password, safe="") if escaped else password
    address = parse_address(f"http://me@example.org:{typed}@10.0.0.7/a.jpg")
    assert (address.name, address.user) == ("http://10.0.0.7/a.jpg", "me@example.org")
    assert address.password == password
    assert without_secrets(f"http://10.0.0.7/a?pwd={typed}") == "http://10.0.0.7/a?pwd=***"


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("http://cam:88/snap?usr=me&pwd=p@ss#1&x", "http://cam:88/snap?usr=***"),
        ("http://cam/s?cmd=Snap&loginpas=a&b&channel=2", "http://cam/s?cmd=Snap&loginpas=***&channel=2"),
        ("http://u:p@ss@cam/s?access_token=a@b", "http://cam/s?access_token=***"),
        ("http://cam/s?0f3a9c", "http://cam/s?***"),
        ("rtsp://cam/user=admin_password=tlJ_channel=1", "rtsp://cam/user=***_channel=1"),
        ("RTSP://cam/live?channel=1&subtype=0 ", "rtsp://cam/live?channel=1&subtype=0"),
        ("rtsp://10.0.0.7:554/stream@main", "rtsp://10.0.0.7:554/stream@main"),
        ("rtsp://cam/stream@main", "rtsp://cam/stream@main"),
        ("rtps://admin:hunter2@cam/live", "rtps://cam/live"),
        ("rtsp//admin:hunter2@cam/live", "rtsp://cam/live"),
        ("rtsp:/admin:hunter2@cam/live", "cam/live"),
        ("admin:hunter2@cam/live", "cam/live"),
        ("rtsp://admin:hunter2", "rtsp://***"),
        (r"C:\clips\a@b.mp4", r"C:\clips\a@b.mp4"),
    ],
)  # fmt: skip
def test_names_hold_no_secret(typed, shown):
    assert camera_name(CameraSettings(url=typed)) == shown


def test_a_password_in_a_query_is_sent_whole():
    assert parse_address("http://cam/s?pwd=a#b c").target == "http://cam/s?pwd=a%23b%20c"


@pytest.mark.parametrize(
    "typed", ["ftp://u:hunter2@cam", "me:hunter2@cam", "rtsp://u:hunter2@cam:99999", "camera:front"]
)
def test_a_wrong_address_is_refused_without_quoting_it(typed):
    assert is_camera(typed)
    with pytest.raises(BadAddress) as refusal:
        parse_address(typed)
    assert "hunter2" not in str(refusal.value)


def test_the_login_may_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("YARD", "hunter2")
    settings = CameraSettings(url="rtsp://cam/a", name="Yard", user="me", password_env="YARD")
    address = address_of(settings)
    assert (address.name, address.url_with_login) == ("Yard", "rtsp://me:hunter2@cam/a")
    assert "hunter2" not in repr(address)


def test_webcams_and_files_are_cameras_but_folders_are_not(tmp_path):
    clip = tmp_path / "clip.mp4"
    clip.touch()
    assert (is_camera("Camera:1"), is_camera(str(clip))) == (True, True)
    assert not is_camera(str(tmp_path))
    assert (parse_address("Camera:1").kind, parse_address(str(clip)).kind) == (
        Kind.WEBCAM,
        Kind.FILE,
    )
