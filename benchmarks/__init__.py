"""Timings beside peers. Run them with `make bench`; they are never part of the tests."""
