"""From any file of items or answers into a project, all or nothing."""

import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from anyof.answers import Question, Taxonomy
from anyof.data.files import uncompressed_name
from anyof.data.tables import Table
from anyof.errors import InputError, counted, listed, quoted, suggestion
from anyof.project import entries
from anyof.project.entries import Entry
from anyof.project.exchange.found import Context, Found, ImportOptions
from anyof.project.exchange.reading import read_any
from anyof.project.items import add_items
lazy from anyof.project.project import Project


def import_file(project: Project, path: Path, options: ImportOptions) -> list[str]:
    store, taxonomy = project.store, project.taxonomy
    found = read_any(path, Context(taxonomy, options, options.source or uncompressed_name(path).stem))
    with store.transaction():
        notes = (
            add_items(store, project.folder, found.items, taxonomy.labels, options.columns)
            if found.items is not None
            else []
        )
        notes += _add_labels(project, found, path, allowed=options.new_labels)
        positions = _positions(project, found, path, notes)
        log = list(_entries(found, positions, project.taxonomy))
        last = store.value("SELECT coalesce(max(id), 0) FROM answers")
        n_added = entries.append(store, log)
        # Questions that were planned or sent out on these items have been overtaken.
        store.rows(
            "UPDATE questions SET is_open = 0 WHERE is_open AND item IN (SELECT item FROM answers WHERE id > ?)", last
        )
    if log or found.items is None:
        notes.append(
            f"Added {counted(n_added, 'answer')}"
            + (f"; {len(log) - n_added:,} were there already." if n_added < len(log) else ".")
        )
    return [f"Read {path.name} as {found.format}.", *found.summary(), *notes]


def _add_labels(project: Project, found: Found, path: Path, *, allowed: bool) -> list[str]:
    taxonomy = project.taxonomy
    known, new = {name.casefold() for name in (*taxonomy.labels, *taxonomy.nodes)}, dict[str, str]()
    for names in dict.fromkeys(names for said in found.said for names in (said.shown or (), said.ticks)):
        new |= {name.casefold(): name for name in names if name.casefold() not in known}
    if new and not allowed:
        hint = suggestion(next(iter(new.values())), taxonomy.labels)
        raise InputError(
            f"{path} names {listed(new.values())}, which the project lacks.{hint} "
            "Correct the file, or pass --new-labels to add them."
        )
    return project.add_labels(Taxonomy(new.values())) if new else []


def _positions(project: Project, found: Found, path: Path, notes: list[str]) -> list[int]:
    """Each answer's item: by its id, or else by its text. A text that the project lacks becomes a new item."""
    rows = project.store.rows("SELECT position, id, text FROM items ORDER BY position DESC")
    by_id, by_text = {id_: at for at, id_, _ in rows}, {text: at for at, _, text in rows if text}
    new: dict[str, str] = {}
    positions = []
    for id_, text in [said[:2] for said in found.said] + found.unanswered:
        text = (text or "").strip()
        if (position := by_id.get(id_, by_text.get(text))) is None:
            if not text:
                raise InputError(
                    f"{path} speaks of the item {quoted(id_)}, which the project lacks. Import the items first."
                )
            id_ = id_ or hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
            position = by_id[id_] = by_text[text] = len(rows) + len(new)
            new[id_] = text
        positions.append(position)
    if new:
        table = Table(path, pd.DataFrame({"id": list(new), "text": list(new.values())}, dtype=str))
        notes += add_items(project.store, project.folder, table, (), None)
    return positions


def _entries(found: Found, positions: list[int], taxonomy: Taxonomy) -> Iterator[Entry]:
    spelling = {name.casefold(): name for name in (*taxonomy.labels, *taxonomy.nodes)}
    every = tuple(taxonomy.labels)

    @cache
    def leaves(names: tuple[str, ...]) -> tuple[str, ...]:
        spelled = (spelling[name.casefold()] for name in names)
        return tuple(dict.fromkeys(label for name in spelled for label in taxonomy.nodes.get(name, [name])))

    for said, item in zip(found.said, positions, strict=False):
        shown, kind = every if said.shown is None else leaves(said.shown), said.kind
        ticked = [spelling[name.casefold()] for name in said.ticks]
        ticks = sorted({name for name in ticked if name not in taxonomy.nodes})
        if kind != "any" and (parents := tuple(name for name in ticked if name in taxonomy.nodes)):
            found.count("Left the labels under a ticked parent unknown, in {} answers.")
            shown, kind = tuple(name for name in shown if name not in leaves(parents)), "tick"
        if kind == "find" and (len(ticks) > 1 or not set(ticks) <= set(shown)):
            # Whoever clicked several read at least as far as the last of them.
            shown, kind = shown[: 1 + max((shown.index(name) for name in ticks if name in shown), default=-1)], "tick"
        if kind == "tick" and said.shown is not None:
            shown = tuple(dict.fromkeys([*shown, *ticks]))
        if shown:
            reply = {"any": bool(said.ticks), "find": next(iter(ticks), None), "tick": ticks}[kind]
            question = Question(item, kind, shown, said.node, chosen_by=said.chosen_by)
            yield Entry(question, reply, said.source, said.time, said.seconds, said.shown is None)
