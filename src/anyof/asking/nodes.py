"""Visits that ask about a taxonomy's nodes, each of which is read as one label."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from anyof.answers.parsing import label_table
from anyof.answers.taxonomy import Taxonomy
from anyof.asking.prospects import Prospects
from anyof.asking.visits import Ask, Rules

# After a yes, about this share of a node's labels is read to find the one, but no more than this many.
_SHARE_READ, _MOST_READ = 0.5, 12


class NodeVisits:
    """For each item, the nodes that gain most at this value a second, none of them inside another."""

    def __init__(
        self, prospects: Prospects, scale: Tensor, taxonomy: Taxonomy, labels: Sequence[str], rules: Rules, rate: float
    ) -> None:
        cost = self._cost = rules.cost
        self._names = sorted(taxonomy.nodes, key=lambda name: -len(taxonomy.ancestors(name)))
        self._members = label_table([taxonomy.nodes[name] for name in self._names], labels)
        by_node = sparse.csr_array(self._members, dtype=np.float32)
        yes, values, scale_of = prospects.yes.numpy(), prospects.values.numpy(), scale.numpy().T
        value, n_open = (by_node @ values.T) * scale_of, by_node @ (values.T > 0)
        chance = np.minimum(1, -np.expm1(by_node @ np.log1p(-yes.T.clip(max=0.999))) * scale_of)
        follow_up = cost.item + cost.question + cost.label * np.minimum(1 + _SHARE_READ * n_open, _MOST_READ)
        price = cost.question + cost.label + chance * follow_up
        # A node with a settled label is left out: its answer may be known, or may have been given before.
        is_open = (n_open == by_node.sum(axis=1)[:, None]) & (n_open > 1) & (chance < 0.9)
        gain = np.where(is_open, value - rate * price, 0)

        place = {name: index for index, name in enumerate(self._names)}
        parents = [place.get(taxonomy.parents.get(name, ""), -1) for name in self._names]
        below, covered = np.zeros((2, len(parents) + 1, len(yes)), np.float32)
        for node, parent in enumerate(parents):
            below[parent] += np.maximum(gain[node], below[node])
        self._chosen = np.zeros(gain.shape, bool)
        for node, parent in reversed(list(enumerate(parents))):
            self._chosen[node] = (gain[node] > below[node]) & (covered[parent] == 0)
            covered[node] = covered[parent] + self._chosen[node]

        self.values = torch.from_numpy((value * self._chosen).sum(axis=0)).float()
        self.prices = torch.from_numpy(cost.item + (price * self._chosen).sum(axis=0)).float()
        self.gains = torch.where(self.values > 0, self.values - rate * self.prices, -torch.inf)

    def asks(self, row: int) -> Iterator[Ask]:
        for node in np.flatnonzero(self._chosen[:, row]):
            labels = self._members[[node]].indices.tolist()
            yield Ask("any", labels, self._cost.question + self._cost.label, self._names[node])
