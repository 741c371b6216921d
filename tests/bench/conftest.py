import numpy as np
import pytest

from mtlib.bench import Protocol
from mtlib.data import planted

PROTOCOL = """format = "mtlib-protocol"
version = 1
seed = 1
[statement]
engine_receives = "earlier people"
lots = "halves"
read_before = "nothing"
[lots.development]
file = "development.csv"
[lots.confirmation]
file = "confirmation.csv"
[families.hidden]
kind = "probability"
score = "Brier skill"
min_skill = { development = 0.1, confirmation = 0.99 }
[families.call]
kind = "decision"
score = "net departures"
[families.count]
kind = "count"
score = "coverage"
hidden = 2
coverage_tolerance = 0.1
[families.rate]
kind = "rate"
score = "coverage"
rounds = 5
training = 150
fresh = 30
coverage_tolerance = 0.1
"""


@pytest.fixture
def protocol(tmp_path):
    """A sealed protocol on two small planted surveys."""
    for seed, lot in enumerate(("development", "confirmation")):
        world = planted(800, factors=3, items=4, popularity=0.5, seed=seed)[0].to_frame()
        world.map(lambda stance: np.where(stance > 0, "yes", "no")).to_csv(tmp_path / f"{lot}.csv", index=False)
    (tmp_path / "protocol.toml").write_text(PROTOCOL)
    sealed = Protocol(tmp_path / "protocol.toml")
    sealed.seal()
    return sealed
