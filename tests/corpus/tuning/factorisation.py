"""Completes a matrix of low rank from some of its entries."""

import torch

import optiviz

torch.manual_seed(29)
RANK, SEEN, NOISE, STEPS = 3, 0.5, 0.02, 400
matrix = torch.randn(60, 3) @ torch.randn(3, 50) + NOISE * torch.randn(60, 50)
seen = torch.rand(60, 50) < SEEN

U = torch.nn.Parameter(0.3 * torch.randn(60, RANK))
V = torch.nn.Parameter(0.3 * torch.randn(50, RANK))
opt = torch.optim.Adam([U, V], lr=0.05)

for step in range(STEPS):
    squares = (U @ V.T - matrix) ** 2
    loss = squares[seen].mean()
    loss.backward()
    opt.step()
    opt.zero_grad()
    if step % 10 == 0:
        optiviz.log(val_loss=squares[~seen].mean().item())

print(f"unseen entries {squares[~seen].mean().item():.4f}")
