"""The saved form of an installation: JSON, which holds data and never code."""

from dataclasses import asdict
from typing import Any

from mtlib._errors import InputError
from mtlib._files import StrPath, reading_json, write_json
from mtlib.beliefs.confidence import Anchored, Estimator, Linear, Penalised, RuleAnchored
from mtlib.beliefs.expectation import Expectation, Status
from mtlib.beliefs.forecaster import Forecaster
from mtlib.beliefs.hypotheses import Hypotheses
from mtlib.beliefs.installation import Installation
from mtlib.beliefs.store import AssertionStore
from mtlib.data.reading.coding import Coding
from mtlib.mining.pooling import counts_from_dict, counts_to_dict, rules_from_dict, rules_to_dict
from mtlib.mining.rules import BoundedLift, FalseDiscovery, RateOnly, Rule, rule_name

FORMAT, VERSION = "mtlib-installation", 1
_BUILT_IN = {c.__name__: c for c in (RateOnly, BoundedLift, FalseDiscovery, Linear, Anchored, Penalised, RuleAnchored)}


def save(installation: Installation, path: StrPath) -> None:
    forecaster, local, borrowed = installation.forecaster, installation._local, installation._borrowed
    content = {
        "name": installation.name,
        "look_alikes": installation.look_alikes,
        "cap": installation.cap,
        "rule": _described(installation.rule),
        "estimator": _described(installation.estimator),
        "forecaster": forecaster and _forecaster_to_dict(forecaster),
        "store": installation._store.to_dict(),
        "local": None if local is None else rules_to_dict(local),
        "borrowed": None if borrowed is None else rules_to_dict(borrowed),
        "expectations": [asdict(expectation) for expectation in installation.expectations],
    }
    write_json(path, FORMAT, VERSION, content)


def load(path: StrPath, *, rule: Rule | None, estimator: Estimator | None) -> Installation:
    with reading_json(path, FORMAT, VERSION) as content:
        installation = Installation(
            content["name"],
            rule=rule or _rebuilt(content, "rule", path),
            estimator=estimator or _rebuilt(content, "estimator", path),
            forecaster=content["forecaster"] and _forecaster_from_dict(content["forecaster"]),
            look_alikes=content["look_alikes"],
            cap=content["cap"],
        )
        installation._store = AssertionStore.from_dict(content["store"])
        installation._changed = set(installation._store.subjects.names)
        installation._hypotheses = Hypotheses(
            Expectation(**fields | {"status": Status(fields["status"]), "reasons": tuple(fields["reasons"])})
            for fields in content["expectations"]
        )
        installation._use(*(content[part] and rules_from_dict(content[part]) for part in ("local", "borrowed")))
    return installation


def _forecaster_to_dict(forecaster: Forecaster) -> dict[str, Any]:
    coding = forecaster._coding and asdict(forecaster._coding)
    return {"counts": counts_to_dict(forecaster.counts), "link": forecaster.link, "coding": coding}


def _forecaster_from_dict(content: dict[str, Any]) -> Forecaster:
    forecaster, coding = Forecaster(counts_from_dict(content["counts"]), link=content["link"]), content["coding"]
    forecaster._coding = coding and Coding(
        coding["scale"] and tuple(coding["scale"]), tuple(coding["labels"]), tuple(coding["missing"])
    )
    return forecaster


def _described(part: Any) -> dict[str, Any]:
    if type(part) in _BUILT_IN.values():
        return {"name": type(part).__name__, "settings": asdict(part)}
    return {"name": rule_name(part), "settings": None}


def _rebuilt(content: dict[str, Any], role: str, path: StrPath) -> Any:
    name, settings = content[role]["name"], content[role]["settings"]
    if settings is None:
        raise InputError(f"{path} was saved with your own {role}, {name}: pass it again as {role}=")
    return _BUILT_IN[name](**settings)
