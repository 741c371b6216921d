"""Populations: read from files, fetched from public data sets, or made up."""

from mtlib.data.population import Population
from mtlib.data.synthetic import planted, shuffled

__all__ = ["Population", "planted", "shuffled"]
