import pytest

from emberwatch.leaves.methods import Method
from emberwatch.study.leaf_training import Options, train
from tests.leaves.drawn import SPECIES, write_species


@pytest.fixture(scope="session")
def herbarium(tmp_path_factory):
    """A folder of every drawn species but clover."""
    folder = tmp_path_factory.mktemp("herbarium")
    for species in SPECIES.keys() - {"clover"}:
        write_species(folder / species, species, count=8)
    return folder


@pytest.fixture(scope="session")
def models(herbarium):
    return {method: train(herbarium, Options(method)).model for method in Method}
