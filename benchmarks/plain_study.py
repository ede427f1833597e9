"""Figure 3's networks, one after another in a plain PyTorch loop: python benchmarks/plain_study.py TRAIN TEST SEEDS

It takes the data and the groups from anyof, keeps them in padded tensors, and measures the three errors
after every epoch, as the study does.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from anyof.data.loading import Reading
from anyof.study.published.data import read_study_data
from anyof.study.published.design import FIGURES
from anyof.study.simulators import published_records


def masks_of(Y, setting, seed):
    """(items, labels) for the negative group, and (items, groups, labels) for the positive ones."""
    records = published_records(Y, setting, np.random.default_rng([seed, 1]))
    masks = np.zeros((len(Y), 1 + setting.ng, Y.shape[1]), bool)
    masks[records.item, records.source] = records.groups.toarray()
    return torch.tensor(masks[:, 0], dtype=torch.float32), torch.tensor(masks[:, 1:])


def errors(outputs, truth):
    pairs = truth[:, :, None] & ~truth[:, None, :]
    misordered = (pairs & (outputs[:, :, None] <= outputs[:, None, :])).sum((1, 2)) / pairs.sum((1, 2))
    return ((outputs - truth.float()) ** 2).mean(), ((outputs >= 0.5) != truth).float().mean(), misordered.nanmean()


def train(X, negative, positive, X_test, truth, seed):
    torch.manual_seed(seed)
    layers = torch.nn.Linear(X.shape[1], 52), torch.nn.ReLU(), torch.nn.Linear(52, truth.shape[1])
    network = torch.nn.Sequential(*layers, torch.nn.Sigmoid())
    optimiser = torch.optim.SGD(network.parameters(), lr=0.05, momentum=0.9, weight_decay=0.003)
    outside, exists, curve = torch.where(positive, 0, 1e9), positive.any(2).float(), []
    for _ in range(100):
        for rows in torch.randperm(len(X)).split(100):
            outputs = network(X[rows])
            least = (((1 - outputs) ** 2)[:, None] + outside[rows]).min(2).values
            loss = ((least * exists[rows]).sum() + (outputs**2 * negative[rows]).sum()) / len(rows)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        with torch.no_grad():
            curve.append([float(error) for error in errors(network(X_test), truth)])
    return curve


if __name__ == "__main__":
    data = read_study_data(Path(sys.argv[1]), Path(sys.argv[2]), Reading(), "auto")
    X, X_test, truth = map(torch.tensor, (data.X_train, data.X_test, data.Y_test))
    curves = [
        train(X, *masks_of(data.Y_train, setting, seed), X_test, truth, seed)
        for setting in FIGURES[3].settings
        for seed in range(int(sys.argv[3]))
    ]
    print(np.mean(curves, axis=0)[-1].round(4))
