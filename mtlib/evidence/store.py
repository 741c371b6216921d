"""The append-only store of records and of the stable names that cite them."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from mtlib._errors import InputError
from mtlib._files import StrPath, append_lines, locked, read_lines, write_text
from mtlib.evidence.record import Evidence, Provenance, Subject, Uncertainty

FORMAT, VERSION = "mtlib-evidence", 1


class Store:
    """A JSON Lines file of records. Opening it rehashes each record and recomputes its trust.

    A store that does not exist yet is an error unless `create` is set; the first write makes it.
    """

    def __init__(self, path: StrPath, *, create: bool = False) -> None:
        self.path = Path(path)
        self._records: dict[str, Evidence] = {}
        self._names: dict[str, Evidence] = {}
        self._studies: dict[str, str | None] = {}
        self._lines = self._inode = self._size = 0
        if not create and not self.path.is_file():
            raise InputError(f"there is no evidence store at {self.path}")
        self._catch_up()

    @property
    def names(self) -> Mapping[str, Evidence]:
        """Each stable name, with the record that it was last given to."""
        return MappingProxyType(self._names)

    def study(self, name: str) -> str | None:
        """The notebook or command that gave a name."""
        return self._studies[name]

    def __iter__(self) -> Iterator[Evidence]:
        return iter(self._records.values())

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, key: str) -> Evidence:
        """Find a record by name, by id, or by six or more leading digits of its id."""
        if key in self._names:
            return self._names[key]
        found = [record for record in self if len(key) >= 6 and record.id.startswith(key)]
        if len(found) != 1:
            raise InputError(f"{self.path} has {'several records' if found else 'no record'} called {key!r}")
        return found[0]

    def add(self, *records: Evidence) -> None:
        """Append records, in order. If one rests on a record that the store lacks, none is written."""
        self._append(records, {}, None)

    def publish(self, named: Mapping[str, Evidence], *, study: str | None = None) -> None:
        """Append records with their whole lineage, and give each its stable name."""
        self._append(tuple(r for record in named.values() for r in record.lineage()), named, study)

    def _append(self, records: tuple[Evidence, ...], named: Mapping[str, Evidence], study: str | None) -> None:
        with locked(self.path):
            self._catch_up()
            new: dict[str, Evidence] = {}
            for record in records:
                for source in record.sources:
                    if source.id not in self._records and source.id not in new:
                        raise InputError(f"record {record.id} rests on {source.id}, which {self.path} lacks")
                if record.id not in self._records:
                    new.setdefault(record.id, record)
            entries: list[dict[str, Any]] = [{"record": record.to_dict()} for record in new.values()]
            entries += [
                {"name": name, "id": record.id, "study": study}
                for name, record in named.items()
                if self._names.get(name) != record
            ]
            append_lines(self.path, FORMAT, VERSION, entries)
            self._catch_up()

    def _catch_up(self) -> None:
        """Read whatever has been appended, by any process, since the last look."""
        inode, size = (self.path.stat().st_ino, self.path.stat().st_size) if self.path.exists() else (0, 0)
        if self._size and (inode != self._inode or size < self._size):
            raise InputError(f"{self.path} was replaced since it was opened: open it again")
        if size == self._size:
            return
        for number, entry in read_lines(self.path, FORMAT, VERSION, after=self._lines):
            try:
                if "name" in entry:
                    self._names[entry["name"]] = self._known(entry["id"], "named record")
                    self._studies[entry["name"]] = entry["study"]
                else:
                    record = self._rebuild(entry["record"])
                    self._records.setdefault(record.id, record)
            except InputError as error:
                raise InputError(f"{self.path}, line {number}: {error}") from None
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise InputError(f"{self.path}, line {number} is malformed: {error!r}") from None
            self._lines = number
        self._inode, self._size = inode, size

    def _known(self, id_: str, role: str) -> Evidence:
        if id_ not in self._records:
            raise InputError(f"the {role} {id_} is not in the store")
        return self._records[id_]

    def _rebuild(self, stored: dict[str, Any]) -> Evidence:
        fields = {name: part for name, part in stored.items() if name not in ("id", "trust")}
        for link, role in (("calibration", "scorecard"), ("seal", "seal"), ("opening", "opening")):
            fields[link] = None if stored[link] is None else self._known(stored[link], role)
        parents = tuple(self._known(id_, "parent") for id_ in stored["provenance"]["parents"])
        fields["provenance"] = Provenance(**stored["provenance"] | {"parents": parents})
        fields["subject"] = Subject(**stored["subject"])
        fields["uncertainty"] = Uncertainty(**stored["uncertainty"])
        record = Evidence(**fields)
        if record.id != stored["id"]:
            raise InputError(f"record {stored['id']} was edited: its content hashes to {record.id}")
        if str(record.trust) != stored["trust"]:
            raise InputError(f"record {record.id} claims trust {stored['trust']}, but earns {record.trust!s}")
        return record


def write_store(path: StrPath, named: Mapping[str, Evidence], studies: Mapping[str, str]) -> None:
    """Write a new store of named records, whole or not at all, in place of any file at `path`."""
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "store"), create=True)
        store.add()
        for study in dict.fromkeys(studies.values()):
            store.publish({name: record for name, record in named.items() if studies[name] == study}, study=study)
        write_text(path, store.path.read_text(encoding="utf-8"))
