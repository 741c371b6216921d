"""Guards against the paper's two regressions. They count work on the real store, and time nothing."""

import pytest

from mtlib.beliefs import installation as engine
from mtlib.beliefs.installation import Installation
from mtlib.beliefs.store import AssertionStore, Vocabulary
from mtlib.experiments.scaling import mining_population
from mtlib.mining.rules import RateOnly

PEOPLE = mining_population(40, 8)


@pytest.fixture(params=["new", "steady", "verdicts due"])
def home(request):
    """An installation with rules, look-alikes and opposites, and no cap to cut a pass short."""
    home = Installation("home", rule=RateOnly(), cap=None, opposites=[("Q1", "Q8")])
    home.observe_population(PEOPLE)
    home.mine()
    if request.param != "new":
        formed = home.run_pass()
        assert {expectation.origin for expectation in formed} == {"rule", "look-alike"}
        for expectation in formed[::3] if request.param == "verdicts due" else ():
            home.observe(expectation.subject, {expectation.proposition: True})
    return home


def guard_scans(home):
    before = home._store.scans
    home.run_pass()
    assert home._store.scans - before == 1, "one store scan a pass"


def guard_consultations(home, step):
    vocabulary = home._store.vocabulary
    before = vocabulary.consultations
    step(home)
    assert 0 < vocabulary.consultations - before <= len(vocabulary.names), "one consultation a proposition"


def test_a_pass_scans_the_store_once(home):
    guard_scans(home)


def test_the_scan_guard_fails_when_each_target_lists_the_store(home, monkeypatch):
    lend = engine.from_look_alikes

    def relisting(store, _, targets, taken):
        for target in targets[:, None]:
            yield from lend(store, store.snapshot(), target, taken)

    monkeypatch.setattr(engine, "from_look_alikes", relisting)
    with pytest.raises(AssertionError, match="one store scan a pass"):
        guard_scans(home)


@pytest.mark.parametrize("step", [Installation.mine, Installation.run_pass])
def test_each_proposition_is_consulted_at_most_once(home, step):
    guard_consultations(home, step)


def test_the_consultation_guard_fails_when_the_pair_loop_consults(home):
    def consulting(pairs):
        for pair in range(len(pairs.support)):
            home._store.vocabulary.opposites(pair % len(PEOPLE.items))
        return RateOnly()(pairs)

    home.rule = consulting
    with pytest.raises(AssertionError, match="one consultation a proposition"):
        guard_consultations(home, Installation.mine)


def test_the_consultation_guard_fails_when_a_pass_forgets_its_look_ups(home, monkeypatch):
    snapshot = AssertionStore.snapshot

    def forgetful(store, _=None):
        for subject in store.subjects.names:
            store.claims(subject)
        return snapshot(store)

    monkeypatch.setattr(AssertionStore, "snapshot", forgetful)
    with pytest.raises(AssertionError, match="one consultation a proposition"):
        guard_consultations(home, Installation.run_pass)


def test_the_counters_count():
    store = AssertionStore(Vocabulary(["tea", "jam"]))
    store.append("a", [0, 1], [True, False])
    store.append("b", [0], [True])
    for _ in range(2):
        store.scan()
        store.vocabulary.opposites(0)
    assert (store.scans, store.reads, store.vocabulary.consultations) == (2, 6, 2)
