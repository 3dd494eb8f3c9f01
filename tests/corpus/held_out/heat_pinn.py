"""A physics-informed network for steady heat flow: u'' = -pi^2 sin(pi x), with u = 0 at both ends."""

import math

import torch

torch.manual_seed(40)
STEPS = 400

u = torch.nn.Sequential(
    torch.nn.Linear(1, 24),
    torch.nn.Tanh(),
    torch.nn.Linear(24, 24),
    torch.nn.Tanh(),
    torch.nn.Linear(24, 1),
)
adam = torch.optim.Adam(u.parameters(), lr=1e-2)
cosine = torch.optim.lr_scheduler.CosineAnnealingLR(adam, T_max=STEPS)
ends = torch.tensor([[0.0], [1.0]])


def derivative(y, x):
    return torch.autograd.grad(y.sum(), x, create_graph=True)[0]


for _ in range(STEPS):
    x = torch.rand(48, 1, requires_grad=True)
    residual = derivative(derivative(u(x), x), x) + math.pi**2 * torch.sin(math.pi * x)
    loss = residual.square().mean() + 10 * u(ends).square().mean()
    adam.zero_grad()
    loss.backward()
    adam.step()
    cosine.step()

grid = torch.linspace(0, 1, 101)[:, None]
print(f"largest error {(u(grid) - torch.sin(math.pi * grid)).abs().max().item():.4f}")
