"""The built-in multi-layer perceptron, a user's own module, and their fitted form."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import Buffer, Module, Parameter

from anyof.errors import InputError
from anyof.learning.matrices import Features, Matrix, dropped, matrix, spread, tensor
from anyof.learning.task import chunks

State = dict[str, NDArray[Any]]

_HIDDEN_UNITS = 256
_INPUT_DROPOUT, _HIDDEN_DROPOUT = 0.3, 0.5
_GAIN = 4.0


class MLP(Module):
    """One hidden layer with dropout, and a linear bottleneck after it if the state has one."""

    def __init__(self, state: dict[str, Tensor]) -> None:
        super().__init__()
        self.gain = Buffer(state["gain"])
        self.inner, self.inner_biases = Parameter(state["inner"]), Parameter(state["inner_biases"])
        self.bottleneck = Parameter(state["bottleneck"]) if "bottleneck" in state else None
        self.outer, self.biases = Parameter(state["outer"]), Parameter(state["biases"])

    @classmethod
    def fresh(cls, X: Features, n_labels: int, rank: int | None) -> MLP:
        state = {
            # Adam moves all weights at one pace. The gain suits that pace to the scale of the features.
            "gain": torch.tensor([_GAIN / spread(X) ** 0.5]),
            "inner": 0.025 * torch.randn(X.shape[1], _HIDDEN_UNITS),
            "inner_biases": torch.zeros(_HIDDEN_UNITS),
            "outer": torch.zeros(rank or _HIDDEN_UNITS, n_labels),
            "biases": torch.zeros(n_labels),
        }
        return cls(state | ({"bottleneck": torch.randn(_HIDDEN_UNITS, rank) / rank**0.5} if rank else {}))

    def forward(self, X: Matrix) -> Tensor:
        hidden = (self.gain * X.times(self.inner, _INPUT_DROPOUT * self.training) + self.inner_biases).relu()
        hidden = dropped(hidden, _HIDDEN_DROPOUT * self.training)
        return torch.addmm(self.biases, hidden if self.bottleneck is None else hidden @ self.bottleneck, self.outer)


class Custom(Module):
    """A copy of the user's module, with biases that training can start at the base rates."""

    def __init__(self, module: Module, n_labels: int) -> None:
        super().__init__()
        self.module = deepcopy(module)
        self.biases = Parameter(torch.zeros(n_labels))

    def forward(self, X: Matrix) -> Tensor:
        features = X.dense()
        expected = (len(features), len(self.biases))
        wanted = f"It must turn float32 features of shape {tuple(features.shape)} into logits of shape {expected}."
        try:
            logits = self.module(features)
        except RuntimeError as error:
            raise InputError(f"The model failed: {error}. {wanted}") from error
        if tuple(logits.shape) != expected:
            raise InputError(f"The model returned shape {tuple(logits.shape)}. {wanted}")
        return logits + self.biases


@dataclass(frozen=True)
class Networks:
    """Trained copies of one network, whose logits are averaged. `module` is the user's, or None for the MLP."""

    states: list[State]
    module: Module | None = None

    @torch.no_grad()
    def logits(self, X: Features, device: torch.device) -> Tensor:
        parts = [
            matrix(X[rows], device)
            for rows in chunks(X.shape[0], X.shape[1] if self.module is not None else _HIDDEN_UNITS)
        ]
        networks = (self.restored(state, device) for state in self.states)
        return torch.stack([torch.cat([network(part) for part in parts]) for network in networks]).mean(dim=0)

    def restored(self, state: State, device: torch.device) -> Module:
        tensors = {name: tensor(array, device) for name, array in state.items()}
        if self.module is None:
            return MLP(tensors).eval()
        network = Custom(self.module, len(state["biases"]))
        network.load_state_dict(tensors)
        return network.to(device, torch.float32).eval()
