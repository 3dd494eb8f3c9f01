"""A deep, narrow network that separates three spirals, on the full batch."""

import argparse

import torch
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--depth", type=int, default=4)
parser.add_argument("--lr", type=float, default=0.05)
parser.add_argument("--seed", type=int, default=30)
args = parser.parse_args([])
torch.manual_seed(args.seed)

label = torch.arange(3).repeat_interleave(80)
radius = torch.linspace(0.15, 2, 80).repeat(3)
angle = 2.5 * radius + label * 2 * torch.pi / 3 + 0.15 * torch.randn(240)
points = torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1)

layers = []
for i in range(args.depth):
    linear = nn.Linear(24 if i else 2, 24)
    nn.init.xavier_uniform_(linear.weight)
    layers += [linear, nn.Tanh()]
net = nn.Sequential(*layers, nn.Linear(24, 3), nn.LogSoftmax(dim=1))
sgd = torch.optim.SGD(net.parameters(), lr=args.lr, momentum=0.9, nesterov=True)

for _ in range(300):
    sgd.zero_grad()
    log_probs = net(points)
    nll = nn.functional.nll_loss(log_probs, label)
    nll.backward()
    sgd.step()

print(f"nll={nll.item():.4f} acc={(log_probs.argmax(1) == label).float().mean():.3f}")
