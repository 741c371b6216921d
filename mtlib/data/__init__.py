"""Populations: read from files, fetched from public data sets, or made up."""

from mtlib.data.population import Population

__all__ = ["Population"]
