import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.leaves import model_file
from emberwatch.leaves.identifier import LeafIdentifier
from emberwatch.leaves.methods import Method
from emberwatch.leaves.model_file import LeafModelError, load_model, save_model


@pytest.fixture(scope="module")
def saved(models, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "trees"
    save_model(models[Method.PAPER], path)
    return path


def altered(saved, path, **arrays):
    with np.load(saved) as archive, path.open("wb") as file:
        np.savez(file, **{**archive, **arrays})
    return path


@pytest.mark.parametrize("method", Method)
def test_a_saved_model_ranks_the_same(models, method, herbarium, tmp_path):
    # The last name is how Python spells a folder whose name is not valid UTF-8.
    model = replace(models[method], species=("a'b", "<i>", "楓", "$x$", "caf\udce9"))
    save_model(model, tmp_path / "trees.v2")
    leaf = herbarium / "oak" / "000.jpg"
    assert [path.name for path in tmp_path.iterdir()] == ["trees.v2"]
    assert LeafIdentifier(tmp_path / "trees.v2").identify(leaf) == LeafIdentifier(model).identify(
        leaf
    )


def test_a_later_format_or_recipe_is_refused(saved, tmp_path):
    with np.load(saved) as archive:
        header = json.dumps(json.loads(archive["header"].item()) | {"recipe": 99}).encode()
    for change in ({"format": 99}, {"header": header}):
        with pytest.raises(LeafModelError, match="later Emberwatch"):
            load_model(altered(saved, tmp_path / "later", **change))


@pytest.mark.parametrize(
    "change",
    [
        {"species": np.array(list("abcde"), object)},
        {"species": np.array(["one too few"] * 4)},
        {"familiar": np.array([np.nan, 1])},
        {"header": b"{}"},
    ],
    ids=["pickled", "misshapen", "not a number", "empty header"],
)
def test_a_file_that_could_not_rank_does_not_load(saved, change, tmp_path):
    with pytest.raises(LeafModelError, match="damaged"):
        load_model(altered(saved, tmp_path / "bad", **change))


@given(st.floats(0, 0.999), st.booleans())
def test_damage_is_reported_or_harmless(saved, where, cut):
    content = bytearray(saved.read_bytes())
    index = int(where * len(content))
    content[index] ^= 0xFF
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content[:index] if cut else content)
    try:
        loaded = load_model(damaged)
    except LeafModelError as error:
        assert "damaged" in str(error)
    else:
        np.testing.assert_array_equal(loaded.machine.support, load_model(saved).machine.support)


def test_a_missing_or_huge_file_is_named(saved, tmp_path, monkeypatch):
    with pytest.raises(LeafModelError, match=r"cannot read the leaf model .*absent"):
        load_model(tmp_path / "absent")
    monkeypatch.setattr(model_file, "MAX_BYTES", 1000)
    with pytest.raises(LeafModelError, match="too large"):
        load_model(saved)
