import json
import sys
from types import ModuleType

import pytest

from labkit.explorers import built


@pytest.fixture
def undeclared(monkeypatch, tmp_path):
    monkeypatch.setattr(built, "_declared", [])
    monkeypatch.setattr(built, "FILE", tmp_path / "built.json")
    yield
    built._stored.cache_clear()


def test_a_browser_reads_what_the_build_computed_and_computes_nothing(undeclared, monkeypatch):
    asked = []

    def rates(name, lanes):
        asked.append((name, lanes))
        return {name: [lanes, lanes / 3], "a last one": []}

    explorer = ModuleType("explorer")
    explorer.rates = built.built(("a", "b"), (4, 16))(rates)
    assert built.for_the_browser(ModuleType("another")) == {}
    built.FILE.write_text(json.dumps(built.for_the_browser(explorer)))
    assert len(asked) == 4
    in_a_browser = built.built(("a", "b"), (4, 16))(rates)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "emscripten")
        found = in_a_browser("b", 16)
    assert list(found.items()) == [("b", [16, 16 / 3]), ("a last one", [])]
    assert len(asked) == 4
