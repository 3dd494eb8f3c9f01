"""Solves u'' = -pi^2 sin(pi x) with u(0) = u(1) = 0."""

import math

import torch
from torch import nn

torch.manual_seed(28)
DEPTH, STEPS = 2, 600
layers = [nn.Linear(1, 20), nn.Tanh()]
for _ in range(DEPTH - 1):
    layers += [nn.Linear(20, 20), nn.Tanh()]
net = nn.Sequential(*layers, nn.Linear(20, 1))
grid, ends = torch.linspace(0, 1, 40)[:, None], torch.tensor([[0.0], [1.0]])
optimizer = torch.optim.Adam(net.parameters(), lr=0.01)
decay = torch.optim.lr_scheduler.StepLR(optimizer, step_size=300, gamma=0.3)

for _ in range(STEPS):
    optimizer.zero_grad()
    x = grid.clone().requires_grad_()
    (du,) = torch.autograd.grad(net(x).sum(), x, create_graph=True)
    (ddu,) = torch.autograd.grad(du.sum(), x, create_graph=True)
    residual = ddu + math.pi**2 * torch.sin(math.pi * grid)
    loss = residual.square().mean() + 10 * net(ends).square().mean()
    loss.backward()
    optimizer.step()
    decay.step()

print(f"largest error {(net(grid) - torch.sin(math.pi * grid)).abs().max().item():.4f}")
