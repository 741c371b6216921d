"""The registry: one appended line for each full run, and for each opening of a confirmation lot."""

from functools import partial
from pathlib import Path
from typing import Any

from mtlib._errors import InputError
from mtlib._files import append_lines, locked, read_lines
from mtlib.bench.protocol import Protocol, text_hash
from mtlib.evidence import tool
from mtlib.evidence.record import now

FORMAT, VERSION = "mtlib-registry", 1
_JUDGE_CODE = (
    "bench/families.py bench/judge.py bench/lots.py bench/protocol.py bench/scoring.py data/hiding.py "
    "calibration/forecasts.py calibration/intervals.py calibration/reliability.py calibration/scores.py"
)


def judge_hash() -> str:
    """The hash of the code that builds cases and scores them."""
    return text_hash(b"".join((Path(__file__).parents[1] / name).read_bytes() for name in _JUDGE_CODE.split()))


def checkout(protocol: Protocol) -> dict[str, Any]:
    """The commit, branch and changed files of the protocol's repository, apart from the bench's own records."""
    git = partial(tool.git, "-C", str(protocol.path.parent))
    changed = [line[3:] for line in (git("status", "--porcelain", "--untracked-files=all") or "").splitlines()]
    ledgers = (".registry.jsonl", ".evidence.jsonl", ".jsonl.lock")
    return {
        "commit": git("rev-parse", "HEAD"),
        "branch": git("branch", "--show-current"),
        "uncommitted": [path for path in changed if not path.endswith(ledgers)],
    }


class Registry:
    """The lines beside a protocol, in NAME.registry.jsonl. Entries are numbered from 1."""

    def __init__(self, protocol: Protocol) -> None:
        self.path = protocol.path.with_suffix(".registry.jsonl")

    def entries(self) -> list[dict[str, Any]]:
        return [entry for _, entry in read_lines(self.path, FORMAT, VERSION)] if self.path.exists() else []

    def runs(self, lot: str | None = None) -> list[dict[str, Any]]:
        """The runs on a lot, or on any, oldest first."""
        return [entry for entry in self.entries() if entry["event"] == "run" and lot in (None, entry["lot"])]

    def append(self, entry: dict[str, Any]) -> dict[str, Any]:
        with locked(self.path):
            entry = {"entry": len(self.entries()) + 1, "time": now(), **entry}
            append_lines(self.path, FORMAT, VERSION, [entry])
        return entry


def compare(first: dict[str, Any], second: dict[str, Any]) -> dict[str, tuple[float | None, float | None]]:
    """Each score that two runs share, side by side. Refused unless judge and lots are the same."""
    for part in ("judge", "lots"):
        if first["hashes"][part] != second["hashes"][part]:
            raise InputError(f"these runs cannot be compared: the hash of the {part} differs")
    return {
        name: (value, second["scores"][name]) for name, value in first["scores"].items() if name in second["scores"]
    }
