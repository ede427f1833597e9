"""Train your own PyTorch model on group answers, with AnswerLoss as the only part from anyof."""

import numpy as np
import torch

from anyof import Answers
from anyof.evaluation import evaluate
from anyof.nn import AnswerLoss

# Simulated items, and for each of the first 2,000 three answers to "does any of these two labels apply?".
rng = np.random.default_rng(0)
X = rng.normal(size=(3000, 10))
truth = X @ rng.normal(size=(10, 6)) > 2
items = np.repeat(np.arange(2000), 3)
groups = [rng.choice(6, size=2, replace=False) for _ in items]
replies = [truth[item, group].any() for item, group in zip(items, groups, strict=True)]
answers = Answers.from_groups(items, groups, replies, labels=list("abcdef"), n_items=2000)

torch.manual_seed(0)
features = torch.tensor(X, dtype=torch.float32)
model = torch.nn.Sequential(torch.nn.Linear(10, 32), torch.nn.ReLU(), torch.nn.Linear(32, 6))
optimiser = torch.optim.AdamW(model.parameters(), lr=0.01)
criterion = AnswerLoss()

for _ in range(10):
    for rows in torch.randperm(2000).split(128):
        loss = criterion(model(features[rows]), answers[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

with torch.no_grad():
    scores = evaluate(truth[2000:], model(features[2000:]).sigmoid()).overall
print(f"micro-F1 on new items: {scores['micro_f1']:.2f}")
