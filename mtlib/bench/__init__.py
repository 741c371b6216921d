"""A bench for any engine and survey, under a protocol sealed beforehand."""

from mtlib.bench.engines import Engine, ForecasterEngine
from mtlib.bench.protocol import Protocol
from mtlib.bench.runner import open_confirmation, run

__all__ = ["Engine", "ForecasterEngine", "Protocol", "open_confirmation", "run"]
