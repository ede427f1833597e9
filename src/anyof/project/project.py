"""`Project`: the folder, its labels and sources, and its contents as the library takes them."""

import hashlib
import json
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from anyof.answers import Answers, Rates, Taxonomy
from anyof.answers.sources import ErrorsLike, parse_errors
from anyof.asking.cost import Cost
from anyof.data import Dataset
from anyof.data.answer_tables import errors_by_name
from anyof.data.files import PathLike, check_writable
from anyof.errors import InputError, counted, listed, quoted, suggestion
from anyof.project import entries
from anyof.project.exchange.found import ImportOptions
from anyof.project.importing import import_file
from anyof.project.items import read_items
from anyof.project.store import Store

TAGGER = "tagger.anyof"


class Project:
    """Open one with `Project(folder)`, or make one with `Project.create`. Close it, or use it in `with`."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        self.store = Store(Path(folder))

    @classmethod
    def create(
        cls,
        folder: PathLike,
        labels: Taxonomy | Sequence[str],
        items: PathLike | None = None,
        options: ImportOptions | None = None,
        *,
        features: str = "auto",
        cost: Cost | None = None,
    ) -> tuple[Project, list[str]]:
        """The new project, and notes on what was read. If anything fails, no folder is left."""
        folder = Path(folder).absolute()
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists and is not empty. Choose a new name, or add to it with `anyof import`.")
        check_writable(folder.with_name(f".{folder.name}"))
        with TemporaryDirectory(prefix=".anyof-", dir=folder.parent) as scratch:
            (draft := Path(scratch, "project")).mkdir()
            Store(draft, create=True).close()
            with cls(draft) as project:
                project.store.put("features", features)
                project.store.put("cost", vars(cost or Cost()))
                notes = project.add_labels(labels if isinstance(labels, Taxonomy) else Taxonomy(labels))
                notes += project.import_file(items, options) if items else []
            # An empty folder may be the one that the user's shell is in, so it is filled and not replaced.
            for part in sorted(draft.iterdir()) if folder.exists() else [draft]:
                part.rename(folder / part.relative_to(draft))
        return cls(folder), notes

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def import_file(self, path: PathLike, options: ImportOptions | None = None) -> list[str]:
        """Add a file's items and answers, all or nothing. Returns what was read, dropped and assumed."""
        return import_file(self, Path(path), options or ImportOptions())

    @property
    def taxonomy(self) -> Taxonomy:
        rows = self.store.rows("SELECT name, parent, description FROM labels ORDER BY position")
        parents, descriptions = ({row[0]: row[column] for row in rows if row[column]} for column in (1, 2))
        return Taxonomy([row[0] for row in rows], parents=parents, descriptions=descriptions)

    def add_labels(self, new: Taxonomy) -> list[str]:
        """Add the labels that are new, and take on any parents and descriptions given."""
        with self.store.transaction():
            old = self.taxonomy if self.store.value("SELECT count(*) FROM labels") else None
            names, spelling = [*new.labels, *new.nodes], dict[str, str]()
            for name in [*(old.labels + list(old.nodes) if old else ()), *names]:
                if (twin := spelling.setdefault(name.casefold(), name)) != name:
                    raise InputError(f"The labels {quoted(name)} and {quoted(twin)} differ only in letter case.")
            if old and (split := [name for name in old.labels if name in new.nodes]):
                raise InputError(f"{listed(split)} cannot become a parent, since answers may name it as a label.")
            self.store.each(
                "INSERT INTO labels (name, parent, description) VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE "
                "SET parent = coalesce(?2, parent), description = coalesce(?3, description)",
                [(name, new.parents.get(name), new.descriptions.get(name)) for name in names],
            )
            n_added = len(self.taxonomy.labels) - (len(old.labels) if old else 0)
        return [f"Added {counted(n_added, 'label')}."]

    @property
    def cost(self) -> Cost:
        """As refitted from the annotators' times, once there are any."""
        return Cost(**self.store.get("refitted cost", self.store.get("cost")))

    def declare(self, errors: Mapping[str, ErrorsLike]) -> None:
        """Keep how some sources err, for every later fit."""
        with self.store.transaction():
            for name, how in errors.items():
                known = json.dumps(parse_errors(how))
                if not self.store.each("UPDATE sources SET errors = ? WHERE folded = ?", [(known, name.casefold())]):
                    names = self.store.column("SELECT name FROM sources")
                    raise InputError(f"There is no source {quoted(name)}.{suggestion(name, names)}")

    def answers(self) -> Answers:
        """All that stand, on every item and on today's labels."""
        with self.store.transaction(writes=False):
            log, labels = entries.standing(self.store), self.taxonomy.labels
            n_items, sources = self.n_items, self.store.rows("SELECT name, errors FROM sources")
        questions, replies, names = ([entry[column] for entry in log] for column in range(3))
        answers = Answers.from_replies(questions, replies, source=names, labels=labels, n_items=n_items)  # type: ignore[arg-type]
        declared = {name: json.loads(how) if how else errors_by_name(name) for name, how in sources}
        return answers.with_errors(
            {name: Rates(*how) if isinstance(how := declared[name], list) else how for name in answers.errors}
        )

    @property
    def n_items(self) -> int:
        return int(self.store.value("SELECT coalesce(max(position) + 1, 0) FROM items"))

    def dataset(self) -> Dataset:
        """The items and answers, ready for `Tagger.fit`."""
        with self.store.transaction(writes=False):
            (ids, X), answers = read_items(self.store, self.folder), self.answers()
        note = (
            f"Read {counted(len(ids), 'item')} from {self.folder.name}, {int(answers.answered.sum()):,} with answers."
        )
        return Dataset(ids, X, answers, [note])

    def invite(self, name: str) -> str:
        """A new token for this source, which ends its earlier one. Only its hash is kept."""
        token = secrets.token_urlsafe(24)
        with self.store.transaction():
            source = entries.source_named(self.store, name)
            self.store.rows("UPDATE sources SET token = ? WHERE name = ?", _hashed(token), source)
        return token

    def holder_of(self, token: str) -> str | None:
        name: str | None = self.store.value("SELECT name FROM sources WHERE token = ?", _hashed(token))
        return name


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
