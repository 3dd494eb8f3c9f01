"""A residual network with stochastic depth, trained with mixup."""

import random

import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits
from torch import nn

import optiviz

random.seed(31)
torch.manual_seed(31)
SKIP, MIXUP = 0.25, 0.4
pixels, digits = load_digits(return_X_y=True)
x, y = torch.tensor(pixels, dtype=torch.float32) / 16, torch.tensor(digits)
train, val = torch.randperm(len(x)).split(1408)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.branch = nn.Sequential(nn.Linear(48, 48), nn.BatchNorm1d(48), nn.ReLU(), nn.Linear(48, 48))

    def forward(self, hidden):
        if not self.training:
            return hidden + (1 - SKIP) * self.branch(hidden)
        return hidden if random.random() < SKIP else hidden + self.branch(hidden)


def fit(optimizer, epochs):
    for _ in range(epochs):
        model.train()
        for rows in train[torch.randperm(len(train))].split(64):
            share = random.betavariate(MIXUP, MIXUP) if MIXUP else 1.0
            others = rows.roll(1)
            logits = model(share * x[rows] + (1 - share) * x[others])
            loss = share * F.cross_entropy(logits, y[rows]) + (1 - share) * F.cross_entropy(logits, y[others])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            optiviz.log(val_loss=F.cross_entropy(model(x[val]), y[val]).item())


model = nn.Sequential(nn.Linear(64, 48), Block(), Block(), Block(), nn.Linear(48, 10))
fit(torch.optim.SGD(model.parameters(), lr=0.03, momentum=0.9), epochs=12)
print(f"accuracy {(model(x[val]).argmax(1) == y[val]).float().mean():.2f}")
