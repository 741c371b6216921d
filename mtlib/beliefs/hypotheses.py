"""The book of hypotheses: which are live, how they are settled, and what verdicts have taught."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from mtlib.beliefs.confidence import house_rate
from mtlib.beliefs.expectation import Expectation, Status
from mtlib.beliefs.store import State

PATIENCE = 2  # undecided passes before a hypothesis becomes a question


class Hypotheses:
    """Every expectation formed, kept apart from the assertions. At most one is live for a claim."""

    def __init__(self, expectations: Iterable[Expectation] = ()) -> None:
        self.all: list[Expectation] = []
        self.live: dict[tuple[str, str], int] = {}
        self._records: dict[tuple[str, ...], tuple[float, float, int, int]] = {}
        self._formed: set[tuple[str, str, str, str]] = set()
        self._wins = self._losses = 0.0
        for expectation in expectations:
            self.add(expectation)

    @property
    def house(self) -> float:
        """The house rate over all verdicts so far."""
        # Verdicts weigh hundredths; rounding keeps the rate free of the order in which they were summed.
        return house_rate(round(self._wins, 9), round(self._losses, 9))

    def record(self, origin: str, source: str, proposition: str) -> tuple[float, float, int, int]:
        """The weighted wins and losses, then their plain counts, of the rule or look-alike behind a claim."""
        return self._records.get(_generator(origin, source, proposition), (0.0, 0.0, 0, 0))

    def is_new(self, subject: str, proposition: str, origin: str, source: str) -> bool:
        """Whether this claim has no live expectation, and never had one from this source."""
        return (subject, proposition) not in self.live and (subject, proposition, origin, source) not in self._formed

    def add(self, expectation: Expectation) -> Expectation:
        claim = expectation.subject, expectation.proposition
        self._formed.add((*claim, expectation.origin, expectation.source))
        if expectation.status in (Status.OPEN, Status.ASKING):
            self.live[claim] = len(self.all)
        self._learn(expectation)
        self.all.append(expectation)
        return expectation

    def settle(self, claims: Callable[[str], dict[str, State]], changed: set[str]) -> list[Expectation]:
        """Give verdicts, age the undecided, and return those whose status moved.

        Only an expectation whose subject or look-alike is in `changed` can have a verdict due.
        """
        moved = []
        for position in list(self.live.values()):
            before = self.all[position]
            due = before.subject in changed or before.source in changed
            if not due and before.status is Status.ASKING:
                continue
            verdict = _verdict(before, claims) if due else None
            if verdict:
                after = replace(before, status=verdict)
                del self.live[before.subject, before.proposition]
                self._learn(after)
            else:
                passes = min(before.passes + 1, PATIENCE)
                after = replace(before, passes=passes, status=Status.ASKING if passes == PATIENCE else Status.OPEN)
            self.all[position] = after
            if after.status is not before.status:
                moved.append(after)
        return moved

    def _learn(self, settled: Expectation) -> None:
        """A verdict weighs as much as it surprised: 1 − x for a win, x for a loss."""
        if settled.status in (Status.SUPPORTED, Status.REFUTED):
            won = settled.status is Status.SUPPORTED
            win, loss = (1 - settled.confidence, 0.0) if won else (0.0, settled.confidence)
            generator = settled.origin, settled.source, settled.proposition
            wins, losses, supported, refuted = self.record(*generator)
            self._records[_generator(*generator)] = (
                round(wins + win, 9),
                round(losses + loss, 9),
                supported + won,
                refuted + (not won),
            )
            self._wins, self._losses = self._wins + win, self._losses + loss


def _generator(origin: str, source: str, proposition: str) -> tuple[str, ...]:
    """A rule is an (antecedent, consequent) pair; a look-alike keeps one record for all it lends."""
    return (origin, source, proposition) if origin == "rule" else (origin, source)


def _verdict(expectation: Expectation, claims: Callable[[str], dict[str, State]]) -> Status | None:
    """Lapsed if its source has gone, whatever else happened; otherwise decided by the claim's state."""
    expected = State.TRUE if expectation.holds else State.FALSE
    if expectation.origin == "rule":
        source, needed = claims(expectation.subject).get(expectation.source), State.TRUE
    else:
        source, needed = claims(expectation.source).get(expectation.proposition), expected
    if source not in (needed, State.CONTRADICTED):
        return Status.LAPSED
    state = claims(expectation.subject).get(expectation.proposition)
    return None if state is None else Status.SUPPORTED if state is expected else Status.REFUTED
