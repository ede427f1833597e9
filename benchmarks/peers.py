"""What anyof is compared with. No peer uses any of anyof's code."""

import warnings

import numpy as np
import torch
from joblib import Parallel, delayed
from scipy import sparse
from sets import Groups
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import label_ranking_average_precision_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

THRESHOLDS = np.linspace(0.02, 0.9, 45)


def scaled(X_train, X_test):
    scaler = (TfidfTransformer() if sparse.issparse(X_train) else StandardScaler()).fit(X_train)
    return scaler.transform(X_train), scaler.transform(X_test)


def one_model_a_label(X, Y, X_new, C):
    warnings.filterwarnings("ignore", "The solver 'liblinear' was deprecated")
    scores = np.empty((X_new.shape[0], Y.shape[1]))
    for label, column in enumerate(Y.T):
        known = ~np.isnan(column)
        if len(np.unique(column[known])) < 2:
            scores[:, label] = column[known].mean() if known.any() else 0
        else:
            model = LogisticRegression(
                alpha=1 / C, solver="liblinear" if sparse.issparse(X) else "lbfgs", max_iter=1000
            )
            scores[:, label] = model.fit(X[known], column[known]).predict_proba(X_new)[:, 1]
    return scores


def logistic_out_of_fold(X_train, Y):
    """The C with the best LRAP in 3-fold validation, and its out-of-fold probabilities."""
    X, Y = scaled(X_train, X_train)[0], Y.astype(float)
    known, truth = ~np.isnan(Y), Y == 1
    rows = truth.any(axis=1)
    trials = []
    for C in (0.3, 1, 3, 10, 30, 100) if sparse.issparse(X) else (0.001, 0.003, 0.01, 0.03, 0.1, 1):
        scores = np.empty(Y.shape)
        for train, held in KFold(3, shuffle=True, random_state=0).split(Y):
            scores[held] = one_model_a_label(X[train], Y[train], X[held], C)
        lrap = label_ranking_average_precision_score(truth[rows], np.where(known, scores, -1)[rows])
        trials.append((lrap, C, scores))
    return max(trials, key=lambda trial: trial[0])[1:]


def tuned_logistic(X_train, Y, X_test):
    """Logistic regression on each label's known cells; C (by LRAP) and a threshold by 3-fold validation."""
    (X, X_test), Y = scaled(X_train, X_test), Y.astype(float)
    C, scores = logistic_out_of_fold(X_train, Y)
    truth, scores = Y[~np.isnan(Y)] == 1, scores[~np.isnan(Y)]
    f1 = [(truth & (scores >= t)).sum() / (truth.sum() + (scores >= t).sum()) for t in THRESHOLDS]
    return one_model_a_label(X, Y, X_test, C), THRESHOLDS[np.argmax(f1)]


def plst(X, Y, X_new, setting):
    """Principal label space transformation (Tai and Lin 2012): ridge regression onto Y's principal components."""
    rank, alpha = setting
    labels = PCA(min(rank, *Y.shape), random_state=0).fit(Y)
    return labels.inverse_transform(Ridge(alpha).fit(X, labels.transform(Y)).predict(X_new))


def picked_on_a_fifth(method, settings, X_train, Y, X_test):
    """Test scores with the setting that ranks a held-out fifth of the training items best."""
    X, X_test = scaled(X_train, X_test)
    train, held = next(KFold(5, shuffle=True, random_state=0).split(Y))
    held = held[Y[held].any(axis=1)]

    def lrap(setting):
        return label_ranking_average_precision_score(Y[held], method(X[train], Y[train], X[held], setting))

    values = Parallel(-1)(delayed(lrap)(setting) for setting in settings)
    return method(X, Y, X_test, settings[np.argmax(values)])


def plain_gsmll(X_train, groups: Groups, X_test, weight_decay):
    """GS-MLL with squared loss: 52 hidden units, 60 epochs of SGD with momentum, batches of 100."""
    X, X_test = (
        torch.tensor(part.toarray() if sparse.issparse(part) else part, dtype=torch.float32)
        for part in scaled(X_train, X_test)
    )
    members, says = torch.tensor(groups.members), torch.tensor(groups.says)
    torch.manual_seed(0)
    layers = torch.nn.Linear(X.shape[1], 52), torch.nn.ReLU(), torch.nn.Linear(52, groups.n_labels)
    network = torch.nn.Sequential(*layers, torch.nn.Sigmoid())
    optimiser = torch.optim.SGD(network.parameters(), lr=0.05, momentum=0.9, weight_decay=weight_decay)
    for _ in range(60):
        for rows in torch.randperm(len(X)).split(100):
            outputs = network(X[rows]).gather(1, members[rows].flatten(1)).view(members[rows].shape)
            loss = torch.where(says[rows], ((1 - outputs) ** 2).amin(2), (outputs**2).sum(2)).sum(1).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return network(X_test).detach().numpy(), 0.5
