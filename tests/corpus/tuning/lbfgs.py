"""Solve u' = cos(3t) - u, u(0) = 1 with a physics-informed network."""

import torch
from torch import nn

torch.manual_seed(13)
net = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 1))
t = torch.linspace(0, 3, 48).unsqueeze(1).requires_grad_()
optimizer = torch.optim.LBFGS(net.parameters(), max_iter=2, max_eval=8, history_size=8, line_search_fn="strong_wolfe")


def closure():
    optimizer.zero_grad()
    u = net(t)
    (du,) = torch.autograd.grad(u.sum(), t, create_graph=True)
    residual = du + u - torch.cos(3 * t)
    loss = residual.square().mean() + (u[0, 0] - 1) ** 2
    loss.backward()
    return loss


for i in range(150):
    loss = optimizer.step(closure)
    if i % 25 == 0:
        print(f"iteration {i}: {loss.item():.2e}")
