import pytest

from emberwatch.descriptors import registry


@pytest.fixture
def own_registry(monkeypatch):
    """What a test registers is forgotten after it."""
    for table in ("_extractors", "_distances"):
        monkeypatch.setattr(registry, table, dict(getattr(registry, table)))
    return registry
