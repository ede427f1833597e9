"""PMLC with full covariances, in float64 and by exact solves: slow, and independent of anyof's version."""

import numpy as np


def planted_low_rank(n_items=600, n_features=10, n_labels=30, rank=3, noise=0.3, seed=0):
    """Features, labels drawn from the model, and the decoder that made them."""
    rng = np.random.default_rng(seed)
    X, decoder = rng.normal(size=(n_items, n_features)), 1.5 * rng.normal(size=(n_labels, rank))
    latent = X @ np.linalg.qr(rng.normal(size=(n_features, rank)))[0] + noise * rng.normal(size=(n_items, rank))
    logits = latent @ decoder.T - 3
    return X, (logits + rng.logistic(size=logits.shape) > 0).astype(int), decoder


def full_covariance_logits(features, Y, B, noise, items, labels, label_prior, n_sweeps):
    """Mean logits after sweeps from these means. Y has NaN for unknown; an item's last entry is a constant 1."""
    w = np.where(np.isnan(Y), 0, np.where(Y == 1, B, 1))
    kappa, rank = w * (np.nan_to_num(Y) - 0.5), items.shape[1] - 1
    items, (usual, precision) = items.copy(), label_prior
    smoother = features @ np.linalg.solve(features.T @ features + noise * np.eye(features.shape[1]), features.T)

    def moments(means, covariances):
        return means[:, :, None] * means[:, None, :] + covariances

    def omega():
        xi = np.sqrt(np.einsum("nab,kab->nk", moments(items, S), moments(labels, R)))
        return w * np.tanh(xi / 2) / (2 * xi)

    S, R = np.zeros((len(items), rank + 1, rank + 1)), np.zeros((len(labels), rank + 1, rank + 1))
    for _ in range(n_sweeps):
        R = np.linalg.inv(np.diag(precision) + np.einsum("nk,nab->kab", omega(), moments(items, S)))
        labels = np.einsum("kab,kb->ka", R, kappa.T @ items + precision * usual)
        curvature = np.einsum("nk,kab->nab", omega(), moments(labels, R))
        pull = kappa @ labels[:, :-1] - curvature[:, :-1, -1] + smoother @ items[:, :-1] / noise
        S[:, :-1, :-1] = np.linalg.inv(np.eye(rank) / noise + curvature[:, :-1, :-1])
        items[:, :-1] = np.einsum("nab,nb->na", S[:, :-1, :-1], pull)
    return smoother @ items[:, :-1] @ labels[:, :-1].T + labels[:, -1]
