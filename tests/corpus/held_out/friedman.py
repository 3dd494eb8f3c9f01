"""Tabular regression on Friedman's first problem."""

import numpy as np
import torch
from sklearn.datasets import make_friedman1
from torch import nn

import optiviz

N_TRAIN, EPOCHS, HIDDEN = 1280, 20, 64
torch.manual_seed(17)
rng = np.random.default_rng(17)

features, target = make_friedman1(N_TRAIN + 400, noise=0.5, random_state=17)
features = (features - features.mean(0)) / features.std(0)
target = (target - target.mean()) / target.std()
X = torch.from_numpy(features).float()
Y = torch.from_numpy(target).float().unsqueeze(1)

net = nn.Sequential(nn.Linear(X.shape[1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU())
net.append(nn.Linear(HIDDEN, 1))
mse = nn.MSELoss()
opt = torch.optim.SGD(net.parameters(), lr=0.03, momentum=0.9)
plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(opt, factor=0.5, patience=3)

for epoch in range(EPOCHS):
    order = rng.permutation(N_TRAIN)
    for start in range(0, N_TRAIN, 64):
        idx = order[start : start + 64]
        xb, yb = X[idx], Y[idx]
        loss = mse(net(xb), yb)
        loss.backward()
        opt.step()
        opt.zero_grad()
    with torch.no_grad():
        val = mse(net(X[N_TRAIN:]), Y[N_TRAIN:]).item()
    plateau.step(val)
    optiviz.log(val_loss=val)
    print(epoch, f"val mse {val:.4f}")
