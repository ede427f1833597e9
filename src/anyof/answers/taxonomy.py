"""Labels with descriptions, under named nodes."""

from collections.abc import Iterable, Mapping

from anyof.answers.parsing import parse_labels
from anyof.errors import InputError, quoted

MOST_LEVELS = 30


class Taxonomy:
    """A tree of names. `labels` are its leaves, and `nodes` maps each other name to all the labels under it."""

    def __init__(
        self,
        names: Iterable[str] = (),
        *,
        parents: Mapping[str, str] | None = None,
        descriptions: Mapping[str, str] | None = None,
    ) -> None:
        self.parents, self.descriptions = dict(parents or {}), dict(descriptions or {})
        inner = set(self.parents.values())
        every = parse_labels(names) if names else ()
        every = parse_labels(dict.fromkeys([*every, *self.parents, *self.descriptions, *self.parents.values()]))
        paths = {name: self.ancestors(name) for name in every}
        self.labels = [name for name in every if name not in inner]
        self.nodes: dict[str, list[str]] = {name: [] for name in every if name in inner}
        for label in self.labels:
            for node in paths[label]:
                self.nodes[node].append(label)

    def ancestors(self, name: str) -> list[str]:
        """From its parent up."""
        path = [name]
        while path[-1] in self.parents:
            path.append(self.parents[path[-1]])
            if path[-1] == name or len(path) > MOST_LEVELS:
                raise InputError(
                    f"{quoted(name)} lies under itself, or over {MOST_LEVELS} levels deep. Check its parents."
                )
        return path[1:]
