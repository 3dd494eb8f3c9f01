"""Predicts the noise that was added to points on a ring."""

import math

import torch
from torch import nn

import optiviz

torch.manual_seed(27)
DTYPE = torch.float32
STEPS = 600
kept = torch.cumprod(1 - torch.linspace(1e-3, 0.1, 50), 0)


def noisy(count):
    angle = torch.rand(count, 1) * 2 * math.pi
    t, noise = torch.randint(50, (count, 1)), torch.randn(count, 2)
    points = kept[t].sqrt() * torch.cat([angle.cos(), angle.sin()], 1) + (1 - kept[t]).sqrt() * noise
    return points.to(DTYPE), t[:, 0], noise


class Denoiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.time = nn.Embedding(50, 32)
        self.lift = nn.Linear(2, 32)
        self.body = nn.Sequential(nn.SiLU(), nn.Linear(32, 32), nn.SiLU(), nn.Linear(32, 2))
        nn.init.normal_(self.time.weight, std=0.1)

    def forward(self, points, t):
        return self.body(self.lift(points) + self.time(t))


def error(points, t, noise):
    return (model(points, t).float() - noise).square().mean()


model = Denoiser().to(DTYPE)
opt = torch.optim.AdamW(model.parameters(), lr=5e-3)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(opt, STEPS)
held_out = noisy(1000)

for step in range(STEPS):
    error(*noisy(64)).backward()
    opt.step()
    opt.zero_grad()
    schedule.step()
    if step % 50 == 49:
        with torch.no_grad():
            optiviz.log(val_loss=error(*held_out).item())

print(f"held-out error {error(*held_out).item():.3f}")
