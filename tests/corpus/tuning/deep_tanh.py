"""Fit a smooth function of four variables with a deep, narrow network."""

import torch
from torch import nn

torch.manual_seed(2)
DEPTH, WIDTH = 8, 32
Activation = nn.Tanh


def target(x):
    return torch.sin(2 * x[:, :1]) + x[:, 1:2] * x[:, 2:3] + 0.5 * x[:, 3:]


def init(m):
    if isinstance(m, nn.Linear):
        nn.init.xavier_uniform_(m.weight)
        nn.init.zeros_(m.bias)


layers = [nn.Linear(4, WIDTH), Activation()]
for _ in range(DEPTH - 1):
    layers += [nn.Linear(WIDTH, WIDTH), Activation()]
model = nn.Sequential(*layers, nn.Linear(WIDTH, 1))
model.apply(init)
optimizer = torch.optim.SGD(model.parameters(), lr=0.03, momentum=0.9)

for step in range(500):
    x = torch.rand(64, 4) * 3 - 1.5
    loss = (model(x) - target(x)).pow(2).mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    if (step + 1) % 100 == 0:
        print(f"step {step + 1:4d}  mse {loss.item():.4f}")
