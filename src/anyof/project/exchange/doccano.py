"""doccano's JSON Lines, with a file for each member."""

from typing import Any

from anyof.project.exchange.found import Context, Found, Said, names_of, text_of


def read_members(members: dict[str, list[dict[str, Any]]], context: Context) -> Found:
    found = Found("doccano")
    for member, rows in members.items():
        for row in rows:
            # Its `id` is doccano's own, unless the item's metadata overwrote it, and the two cannot be told apart.
            item = text_of(row.get("item_id")), text_of(row.get("text"))
            ticks = names_of(row.get("label", row.get("cats")))
            if ticks or context.options.empty == "none":
                found.add(Said(*item, member, None, ticks))
            else:
                found.drop("rows without a label, which may be unseen (if all are approved, pass --empty none)", *item)
    return found
