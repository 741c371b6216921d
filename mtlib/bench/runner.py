"""Runs under a sealed protocol: full, smoke, unregistered, and the opening of a confirmation lot."""

from dataclasses import replace
from typing import Any, NamedTuple

from mtlib._errors import InputError
from mtlib.bench import lots
from mtlib.bench.engines import Engine, ForecasterEngine
from mtlib.bench.protocol import Protocol
from mtlib.bench.registry import Registry, checkout, judge_hash
from mtlib.bench.scoring import Scores, score
from mtlib.data.population import Population
from mtlib.evidence import Evidence
from mtlib.evidence.record import now
from mtlib.evidence.tool import origin

SMOKE_PEOPLE = 1000


class Run(NamedTuple):
    """A run's readings, and its registry line, which has an `entry` number only if it was registered."""

    scores: Scores
    line: dict[str, Any]


def run(protocol: Protocol, engine: type[Engine] = ForecasterEngine, *, smoke: bool = False) -> Run:
    """Score an engine on the development lot, and register the run.

    A `smoke` run scores the first thousand people, bears no seal and is not registered.
    """
    seal = protocol.verified()
    lot = lots.load(protocol.lots["development"], protocol.path.parent, opened=False)
    if smoke:
        return _scored(protocol, "development", lot._replace(scored=lot.scored.take(slice(SMOKE_PEOPLE))), engine)
    return _registered(protocol, _scored(protocol, "development", lot, engine, seal))


def rerun(protocol: Protocol, population: Population, engine: type[Engine] = ForecasterEngine) -> Run:
    """Run on people already loaded, and write nothing. It bears the seal only if it repeats a
    registered run, since other people are not the protocol's lot."""
    seal = protocol.verified()
    done = _scored(protocol, "development", lots.split(population, protocol.lots["development"].history_share), engine)
    registered = [(line["engine"], line["hashes"]) for line in Registry(protocol).runs("development")]
    if (done.line["engine"], done.line["hashes"]) in registered:
        _stamp(done.scores, seal, None)
    return done


def open_confirmation(protocol: Protocol, engine: type[Engine] = ForecasterEngine, *, reason: str) -> Run:
    """Register an opening, and only then read the confirmation lot and score all of it."""
    seal = protocol.verified()
    if "confirmation" not in protocol.lots:
        raise InputError(f"{protocol.path} has no [lots.confirmation]")
    if not reason.strip():
        raise InputError("opening the confirmation lot needs a reason")
    registry = Registry(protocol)
    if (_name(engine), protocol.sha256, judge_hash()) not in map(_frozen, registry.runs("development")):
        raise InputError("first run this engine on the development lot, under this protocol and judge")
    lots.locate(protocol.lots["confirmation"], protocol.path.parent)
    number = 1 + sum(entry["event"] == "opening" for entry in registry.entries())
    declared = {"lot": "confirmation", "number": number, "reason": reason, "engine": _name(engine)}
    opening = Evidence(
        kind="opening",
        observable="confirmation lot",
        value=declared | {"opened_at": now()},
        seal=seal,
        provenance=origin(),
    )
    protocol.store().add(opening)
    registry.append({"event": "opening", **declared, **checkout(protocol), "opening": opening.id})
    lot = lots.load(protocol.lots["confirmation"], protocol.path.parent, opened=True)
    return _registered(protocol, _scored(protocol, "confirmation", lot, engine, seal, opening))


def results(protocol: Protocol, line: dict[str, Any]) -> dict[str, Evidence]:
    """The records of a registered run, by name."""
    store = protocol.store()
    return {name: store[id_] for name, id_ in line["evidence"].items()}


def _scored(
    protocol: Protocol,
    name: str,
    lot: lots.Lot,
    engine: type[Engine],
    seal: Evidence | None = None,
    opening: Evidence | None = None,
) -> Run:
    state, scores = checkout(protocol), score(protocol, name, lot, engine)
    _stamp(scores, seal, opening)
    line = {
        "event": "run",
        "lot": name,
        "engine": _name(engine),
        **state,
        "hashes": {"protocol": protocol.sha256, "lots": scores.lots_hash, "judge": judge_hash()},
        "status": scores.status,
        "failed": [check for check, held in (scores.controls | scores.passes).items() if not held],
        "scores": {quantity: record.value for quantity, record in scores.records.items()},
    }
    return Run(scores, line)


def _stamp(scores: Scores, seal: Evidence | None, opening: Evidence | None) -> None:
    if scores.status != "void":
        scores.records = {name: replace(record, seal=seal, opening=opening) for name, record in scores.records.items()}


def _registered(protocol: Protocol, done: Run) -> Run:
    records = done.scores.records
    protocol.store().add(*(source for record in records.values() for source in record.lineage()))
    ids = {name: record.id for name, record in records.items()}
    return Run(done.scores, Registry(protocol).append(done.line | {"evidence": ids}))


def _frozen(line: dict[str, Any]) -> tuple[str, str, str]:
    return line["engine"], line["hashes"]["protocol"], line["hashes"]["judge"]


def _name(engine: type[Engine]) -> str:
    return f"{engine.__module__}:{engine.__qualname__}"
