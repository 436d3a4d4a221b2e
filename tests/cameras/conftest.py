import pytest

from emberwatch import Detector


@pytest.fixture(scope="session")
def detector(tmp_path_factory):
    return Detector(home=tmp_path_factory.mktemp("no-cases"))
