"""Pretrains on digits 0 to 4, then fits a new head for 5 to 9 with the first block frozen."""

import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits
from torch import nn

torch.manual_seed(2)
x, y = (torch.as_tensor(a) for a in load_digits(return_X_y=True))
x = x.float() / 16


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Linear(64, 64), nn.BatchNorm1d(64), nn.ReLU())
        self.body = nn.Sequential(nn.Linear(64, 48), nn.ReLU(), nn.Dropout(0.1))
        self.head = nn.Linear(48, 5)

    def forward(self, inputs):
        return self.head(self.body(self.stem(inputs)))


def fit(optimizer, inputs, targets, steps):
    for _ in range(steps):
        pick = torch.randint(len(inputs), (40,))
        loss = F.cross_entropy(model(inputs[pick]), targets[pick])
        model.zero_grad()
        loss.backward()
        optimizer.step()


model = Model()
fit(torch.optim.Adam(model.parameters(), lr=3e-3), x[y < 5], y[y < 5], 80)

model.stem.requires_grad_(False)
model.stem.eval()  # keep the pretrained statistics
model.head = nn.Linear(48, 5)
groups = [{"params": model.body.parameters(), "lr": 1e-3}, {"params": model.head.parameters()}]
tuner = torch.optim.AdamW(groups, lr=5e-3)
fit(tuner, x[y >= 5], y[y >= 5] - 5, 260)

model.eval()
print("accuracy", round((model(x[y >= 5]).argmax(1) == y[y >= 5] - 5).float().mean().item(), 3))
