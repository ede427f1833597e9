"""How a project stands, as plain values."""

from typing import Any

from anyof.data.answer_tables import TRUSTED
from anyof.project import entries
from anyof.project.desk import Desk
from anyof.project.project import Project
from anyof.project.store import Store


def item_at(store: Store, position: int) -> dict[str, str | None]:
    id_, text, image = store.rows("SELECT id, text, image FROM items WHERE position = ?", position)[0]
    return {"id": id_, "text": text, "image": image and f"/api/images/{position}"}


def overview(project: Project) -> dict[str, Any]:
    """Counts are of this moment. Rates, the curve and the review queue are from the last refit that looked for them."""
    store = project.store
    with store.transaction(writes=False):
        findings = store.get("findings", {})
        rates = {row["source"]: row for row in findings.get("sources", ())}
        totals = store.rows("SELECT count(*), count(DISTINCT item), total(seconds) FROM standing")[0]
        by_source = store.rows("SELECT source, count(*), total(seconds) FROM standing GROUP BY source ORDER BY 2 DESC")
        checked = {
            (entry.question.item, *entry.question.labels) for entry in entries.standing(store, "source = ?", TRUSTED)
        }
        return {
            "name": project.folder.name,
            "items": project.n_items,
            **dict(zip(("answers", "answered_items", "seconds"), totals, strict=True)),
            "annotators": Desk(project).n_annotators(),
            "cost": vars(project.cost),
            "problem": store.get("problem"),
            "held_out": findings.get("held_out", 0),
            "curve": findings.get("curve", []),
            "sources": [
                rates.get(name, {}) | {"source": name, "answers": n, "seconds": spent} for name, n, spent in by_source
            ],
            "review": [
                row | {"item": item_at(store, row["item"])}
                for row in findings.get("review", ())
                if (row["item"], *row["labels"]) not in checked
            ],
        }
