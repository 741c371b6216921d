"""Tests are seeded, and never reach the network or the user's cache."""

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("MTLIB_OFFLINE", "1")
    monkeypatch.setenv("MTLIB_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
