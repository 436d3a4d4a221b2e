import os
import re
import stat
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from emberwatch import settings as module
from emberwatch.settings import (
    CameraSettings,
    FolderMode,
    FolderSettings,
    MqttSettings,
    NtfySettings,
    Settings,
    SettingsError,
    load_settings,
    save_settings,
    settings_path,
)
from emberwatch.verdicts import Box, Sensitivity

CLEAN = 'sensitivity = "high"\n\n[[folders]]\npath = "/srv/Fotos José"\nmode = "leaves"\n'


def load(text, encoding="utf-8"):
    settings_path().write_bytes(text.encode(encoding))
    return load_settings()


def test_no_file_means_the_defaults_and_creates_none(home):
    assert load_settings() == Settings()
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        CLEAN.replace("high", "High").replace("leaves", "LEAVES"),
        CLEAN.replace("sensitivity", "Sensitivity").replace("folders", "Folders"),
        'sensitivity = "high"\nfolders = [{path = "/srv/Fotos José", mode = "leaves"}]',
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(text):
    folder = FolderSettings("/srv/Fotos José", FolderMode.LEAVES)
    assert load(text) == Settings(sensitivity=Sensitivity.HIGH, folders=(folder,))


WINDOWS_PATHS = [
    r"C:\Users\ann\uploads",
    r"d:\temp\new\fire\backup",
    "E:\\",
    "C:\\photos\\",
    r"\\nas\backup\new",
    r"C:\O'Brien\u00e9",
]


@pytest.mark.parametrize("path", WINDOWS_PATHS)
@pytest.mark.parametrize("escape", [lambda p: p, lambda p: p.replace("\\", "\\\\")])
@pytest.mark.parametrize(
    "layout",
    ['[[folders]]\r\npath = "{}" # "C:" drive\r\n', 'folders = ["{}"]', 'folders = [\n"{}",\n]'],
)
def test_a_windows_path_means_what_it_looks_like(path, escape, layout):
    loaded = load(layout.format(escape(path)))
    assert loaded.folders == (FolderSettings(path),)
    save_settings(replace(loaded, keep_awake=False))
    assert load_settings().folders == loaded.folders


def test_a_password_that_looks_like_a_path_is_left_to_toml():
    camera = load('[[cameras]]\nurl = "camera:0"\npassword = "\\\\x"').cameras[0]
    assert camera.password == "\\x"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('sensitivty = "high"', "unknown key `sensitivty`; did you mean `sensitivity`?"),
        ('sensitivity = "loud"', "`sensitivity` is 'loud', but must be one of low, normal, high"),
        ("sensitivity = 3", "`sensitivity`"),
        ("sensitivity = high", "line 1"),
        ('sensitivity = "low"\nSensitivity = "high"', "twice"),
        ("desktop_alerts = false", "nobody would be told"),
        ("disk_budget_mb = -1", "`disk_budget_mb`"),
        ('[[folders]]\nmode = "fire"', "no `path` in `folders[0]`"),
        ('[[folders]]\npath = "a"\nsensitivity = "low"', "`sensitivity` does not belong"),
        ('[[folders]]\npath = "photos\\new"', "`path` holds a backslash escape"),
        ('[[cameras]]\nurl = "camera:0"\nmasks = [[0, 0, 640, 480]]', "`masks`"),
        ('[[cameras]]\nurl = "camera:0"\nmasks = [[0, 0, nan, 1]]', "`masks`"),
        ('cameras = [{url = "camera:0", name = "a"}, {url = "camera:1", name = "a"}]', "`name`"),
        ('[[cameras]]\nurl = "camera:0"\nmasks = [[0,0,0.5,1], [0.5,0,1,1]]', "the whole view"),
        ("[console]\nport = 70000", "`console.port`"),
        ('[ntfy]\ntopic = "t"', "no `url` in `ntfy`"),
        ('[webhook]\nurl = "ftp://x"', "`url` must start with"),
        ('[mqtt]\nhost = "h"\ntopic_prefix = "a/#"', "`topic_prefix`"),
        ("version = 2\nsomething_new = 1", "newer Emberwatch"),
    ],
)
def test_an_error_names_the_file_and_what_is_wrong(text, words):
    with pytest.raises(SettingsError, match=re.escape(words)) as caught:
        load(text)
    assert "settings.toml" in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_as_the_cause(encoding):
    with pytest.raises(SettingsError, match="not UTF-8"):
        load(CLEAN, encoding)


@pytest.mark.parametrize(
    "line", ["password = hunter2", 'password = "hunter2\\n"', 'pasword = "hunter2"']
)
def test_no_error_quotes_a_password(line):
    with pytest.raises(SettingsError) as caught:
        load(f'[[cameras]]\nurl = "camera:0"\n{line}')
    assert "hunter2" not in str(caught.value)


def test_secrets_stay_out_of_a_repr():
    camera = CameraSettings("rtsp://ann:hunter2@cam/", password="hunter2")
    assert "hunter2" not in repr(
        Settings(cameras=(camera,), ntfy=NtfySettings("http://n", topic="hunter2"))
    )


def test_a_password_can_come_from_the_environment(monkeypatch):
    login = MqttSettings("host", password_env="BROKER_PASSWORD")
    with pytest.raises(SettingsError, match="BROKER_PASSWORD"):
        login.secret()
    monkeypatch.setenv("BROKER_PASSWORD", "hunter2")
    assert login.secret() == "hunter2"


def test_saving_keeps_comments_with_their_tables():
    text = '# Depot\n[[folders]]\npath = "/a" # goes\n\n[[folders]]\npath = "/b" # stays\n'
    loaded = load(text)
    save_settings(replace(loaded, folders=(loaded.folders[1], FolderSettings("/c"))))
    saved = settings_path().read_text()
    assert "# Depot" in saved and 'path = "/b" # stays' in saved and "goes" not in saved


def test_saving_keeps_a_line_that_spells_out_a_default():
    loaded = load('sensitivity = "normal" # as agreed\n[console]\nhost = "127.0.0.1" # only here\n')
    save_settings(replace(loaded, keep_awake=False))
    saved = settings_path().read_text()
    assert "# as agreed" in saved and "# only here" in saved


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_the_saved_file_is_private(home):
    save_settings(Settings())
    assert stat.S_IMODE(settings_path().stat().st_mode) == 0o600
    assert list(home.iterdir()) == [settings_path()]


@pytest.mark.parametrize("text", ["not = = toml", "version = 2", 'sensitivty = "high"'])
def test_saving_never_overwrites_a_file_that_it_cannot_read(text):
    settings_path().write_text(text)
    with pytest.raises(SettingsError):
        save_settings(Settings())
    assert settings_path().read_text() == text


def test_settings_that_could_not_be_loaded_are_not_saved():
    with pytest.raises(SettingsError, match="disk_budget_mb"):
        save_settings(Settings(disk_budget_mb=0))
    assert not settings_path().exists()


texts = st.text(st.characters(min_codepoint=32, codec="utf-8"), min_size=1) | st.sampled_from(
    [*WINDOWS_PATHS, 'path = "C:\\new"', "\\\\"]
)
masks = st.lists(st.just(Box(0.0, 0.25, 0.5, 1.0)), max_size=2).map(tuple)
cameras = st.builds(CameraSettings, url=texts, password=st.none() | texts, masks=masks)
folders = st.builds(FolderSettings, path=texts, mode=st.sampled_from(FolderMode))
any_settings = st.builds(
    Settings,
    sensitivity=st.sampled_from(Sensitivity),
    folders=st.lists(folders, max_size=3).map(tuple),
    cameras=st.lists(cameras, max_size=2).map(tuple),
    mqtt=st.none() | st.builds(MqttSettings, host=texts),
)


@settings(suppress_health_check=list(HealthCheck))
@given(any_settings)
def test_whatever_is_saved_over_whatever_was_there_loads_again(wanted):
    save_settings(wanted)
    assert load_settings() == wanted


def test_the_manual_names_every_key_and_its_example_loads():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text(encoding="utf-8")
    keys = {key for kind in vars(module).values() for key in getattr(kind, "__struct_fields__", ())}
    assert not {key for key in keys if not re.search(rf"`\[*{key}\]*`", page)}
    for example in re.findall(r"```toml\n(.*?)```", page, re.DOTALL):
        assert load(example) != Settings()
