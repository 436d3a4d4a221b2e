import pytest

from tests.support.scenes import fire_picture, plain_picture, smoke_picture


@pytest.fixture
def photos(tmp_path):
    """A folder with one file for each verdict, named after it, and two that are passed over."""
    folder = tmp_path / "photos"
    (folder / "deep" / "@eaDir").mkdir(parents=True)
    plain_picture(0).save(folder / "clear.png")
    fire_picture(0).save(folder / "deep" / "FIRE.JPG", quality=95)
    fire_picture(0).save(folder / "deep" / "@eaDir" / "thumbnail.jpg")
    smoke_picture(0).save(folder / "smoke", "PNG")
    (folder / "unreadable.jpg").touch()
    (folder / "notes.txt").write_text("three photos from the ridge road")
    return folder
