"""Time mtlib beside its peers, print each target as met or missed, and write the manual's figures."""

import argparse
import sys
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from threadpoolctl import threadpool_info

from benchmarks import memory, peers
from mtlib._files import replacing
from mtlib.beliefs.lookalikes import look_alikes
from mtlib.data import public
from mtlib.data.download import Unavailable
from mtlib.evidence import Evidence, Store, compare
from mtlib.experiments import scaling, slow
from mtlib.experiments.timing import TIMING, exponent, machine, on_this_machine, race

FASTER = {"rusket": 5, "pyfim": 15, "mlxtend": 50, "bitmasks": 3}
FASTER_PASS = 30
ENTITIES_MB, STREAM_MB = 1000, 400
LINEAR = 0.15  # how far from 1 an exponent may be, for time to count as linear


class Report:
    """The figures by name, and the targets that they missed."""

    def __init__(self) -> None:
        self.figures: dict[str, Evidence] = {}
        self.missed: list[str] = []

    def add(self, name: str, record: Evidence, target: str = "", met: bool = True) -> None:
        self.figures[f"speed.{name}"] = record
        verdict = "met" if met else "missed"
        if target:
            judged = on_this_machine(TIMING, "verdict", verdict, "exact", [record], target=target)
            self.figures[f"speed.{name}.verdict"] = judged
        self.missed += [] if met else [name]
        shown = record.value if isinstance(record.value, str) else f"{float(record):12.4f}"
        print(f"{name:<38}{shown}" + (f"  {target}: {verdict}" if target else ""), flush=True)

    def text(self, name: str, value: str) -> None:
        self.add(name, on_this_machine(TIMING, name, value, "exact"))

    def ratio(self, name: str, theirs: Evidence, ours: Evidence, least: int | None) -> None:
        ratio = compare(theirs, ours, by="ratio")
        self.add(f"{name}.seconds", theirs)
        self.add(f"{name}.ratio", ratio, f"at least {least}" if least else "", float(ratio) >= (least or 0))

    def peak(self, name: str, peak: Evidence, most: float) -> None:
        self.add(f"{name}.megabytes", peak, f"under {most:,.0f}", float(peak) < most)


def confirm(agreed: bool, what: str) -> None:
    if not agreed:
        sys.exit(f"{what} differ from ours, so no figure was written")


def mining(report: Report) -> None:
    cases = {"tall": scaling.mining_population(20_000, 80), "wide": scaling.mining_population(4000, 320)}
    try:
        cases = {"big5": public.load("big5")} | cases
    except Unavailable as error:
        print(f"Skipping the Big Five: {error}")
    for case, population in cases.items():
        field = peers.entrants(population)
        for name, entrant in field.items():
            confirm(entrant.agrees(entrant.run()), f"The counts of {name} on {case}")
        tasks = {name: entrant.run for name, entrant in field.items()}
        seconds = race(tasks, rounds=30, repeats=4, patience=2, parents=[population.record])
        report.add(f"{case}.mtlib.seconds", ours := seconds.pop("mtlib"))
        for name, theirs in seconds.items():
            report.ratio(f"{case}.{name}", theirs, ours, FASTER.get(name))


def belief_pass(report: Report) -> None:
    for case, size in (("dense", 2000), ("sparse", 8000)):
        population = scaling.belief_population(size, sparse=case == "sparse")
        installation = scaling.steady_state(population)
        store, plain = installation._store, slow.indexed_pass(installation)
        nearest, _ = look_alikes(store.snapshot().stances, store.subjects.names, np.arange(size))
        same = [row[row >= 0].tolist() for row in nearest] == plain.look_alikes
        confirm(same and not plain.undecided and not installation.run_pass(), "The plain pass's look-alikes")
        seconds = race(
            {"mtlib": installation.run_pass, "plain": partial(slow.indexed_pass, installation)},
            rounds=15,
            patience=5,
            parents=[population.record],
        )
        report.add(f"pass.{case}.mtlib.seconds", seconds["mtlib"])
        report.ratio(f"pass.{case}.plain", seconds["plain"], seconds["mtlib"], FASTER_PASS)


def footprints(report: Report) -> None:
    for case in ("dense", "sparse"):
        report.peak(f"entities.{case}", memory.measure(memory.entities, 50_000, case)[0], ENTITIES_MB)
    people, items = 100_000, 2000
    peak, seconds, _ = memory.measure(memory.sparse_mining, people, items)
    report.add("sparse.megabytes", peak)
    report.add("sparse.seconds", seconds)
    # The pair tables are the same size for any number of people, so only the growth can show a dense table.
    growth = compare(peak, memory.measure(memory.sparse_mining, people // 2, items)[0])
    report.peak("sparse.growth", growth, people // 2 * items / 1e6)


def streaming(report: Report) -> None:
    rng, group, times = np.random.default_rng(0), 250_000, {}
    answers = pa.table({f"Q{j + 1}": rng.integers(1, 6, group, np.int8) for j in range(50)})
    with tempfile.TemporaryDirectory() as folder:
        for rows in (2_500_000, 5_000_000, 10_000_000):
            with pq.ParquetWriter(path := Path(folder, "answers.parquet"), answers.schema) as writer:
                for _ in range(rows // group):
                    writer.write_table(answers)
            runs = [memory.measure(memory.parquet, path) for _ in range(2)]
            confirm(all(people == rows for *_, people in runs), "The file's rows")
            times[rows] = min((seconds for _, seconds, _ in runs), key=float)
    report.peak("stream", max((peak for peak, *_ in runs), key=float), STREAM_MB)
    report.add("stream.seconds", times[rows])
    slope = exponent(times)
    report.add("stream.exponent", slope, f"within {LINEAR} of 1", abs(float(slope) - 1) <= LINEAR)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "book/evidence/speed.jsonl")
    out, report = parser.parse_args().out, Report()
    report.text("machine", machine())
    packages = ("numpy", "scipy", "rusket", "pyfim", "mlxtend")
    report.text("versions", ", ".join(f"{name} {version(name)}" for name in packages))
    blas = [library for library in threadpool_info() if library["user_api"] == "blas"]
    report.text("blas", ", ".join({f"{b['internal_api']} ({b.get('architecture')})" for b in blas}) or "unknown")
    for part in (mining, belief_pass, footprints, streaming):
        part(report)
    if out.exists():  # a skipped case keeps its recorded figures, which the manual cites
        kept = {name: record for name, record in Store(out).names.items() if name.startswith("speed.big5.")}
        report.figures = kept | report.figures
    with tempfile.TemporaryDirectory() as folder, replacing(out) as scratch:
        store = Store(Path(folder, out.name), create=True)
        store.publish(report.figures, study="make bench")
        scratch.write_bytes(store.path.read_bytes())
    print("Every peer's counts equal ours.", f"Targets missed: {', '.join(report.missed) or 'none'}.")


if __name__ == "__main__":
    main()
